"""The search box's results."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_safe

from annotation.browsing.paging import page_number
from annotation.browsing.search import Match, search
from learning.errors import Refusal


@require_safe
def results(request: HttpRequest) -> HttpResponse:
    query = request.GET.get("q", "").strip()
    try:
        found = search(query, page_number(request.GET.get("page")))
    except Refusal as refusal:
        return render(request, "pages/search.html", {"refusal": refusal}, status=400)
    if len(found.matches) == 1:
        return go_to(request, found.matches[0])
    unknown = [match.term for match in found.matches if not match.found]
    return render(request, "pages/search.html", {"query": query, "results": found, "unknown": unknown})


def go_to(request: HttpRequest, match: Match, missing_status: int = 200) -> HttpResponse:
    """The page of the one thing that a term names, or else one that says why there is none."""
    if match.found != 1:
        context = {"query": match.term, "single": match}
        return render(request, "pages/search.html", context, status=200 if match.found else missing_status)
    if match.family:
        return redirect("family", match.family.accession)
    entry = match.entries[0]
    as_asked = match.term.upper() in (entry.accession.upper(), entry.identifier)
    return redirect(reverse("entry", args=[entry.accession], query=None if as_asked else {"via": match.term}))
