"""The page of an imported entry."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from annotation.browsing.paging import whole_number
from annotation.browsing.reports import entry_report
from annotation.browsing.search import explain_alias, look_up
from annotation.curation.panel import entry_panel
from annotation.models.proteins import Entry
from annotation.views.search import go_to


@require_safe
def entry(request: HttpRequest, accession: str) -> HttpResponse:
    found = Entry.objects.filter(pk=accession).first()
    if not found:
        return go_to(request, look_up([accession])[0], missing_status=404)
    context = {
        "entry": found,
        "report": entry_report(found, whole_number(request.GET.get("run"))),
        "curation": entry_panel(found),
        "alias": explain_alias(request.GET.get("via", ""), found),
    }
    return render(request, "pages/entry.html", context)
