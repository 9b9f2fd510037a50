"""Admins launch, watch, cancel, resume and delete runs."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods, require_POST, require_safe
from msgspec import Struct

from annotation.access import admin_required
from annotation.browsing.paging import page_number, paginate
from annotation.catalog.counts import counts
from annotation.curation import run_forms
from annotation.jobs import control
from annotation.models.runs import Run
from annotation.views.staff.answers import back, reporting, signed_in
from learning.errors import Refusal


class Launcher(Struct, frozen=True):
    form: type[run_forms.RunForm]
    title: str
    purpose: str


LAUNCHERS = {
    Run.Kind.IMPORT: Launcher(
        run_forms.ImportForm,
        "Import files",
        "Files are checked whole before anything is written. Decisions and feedback outlive a re-import.",
    ),
    Run.Kind.DOWNLOAD: Launcher(
        run_forms.DownloadForm, "Download from UniProt", "Imports the entries that a query finds at UniProt."
    ),
    Run.Kind.CROSSVALIDATE: Launcher(
        run_forms.CrossValidationForm,
        "Cross-validate",
        "Measures accuracy on held-out proteins, and fills the curators' queue of disagreements.",
    ),
    Run.Kind.TRAIN: Launcher(
        run_forms.TrainingForm,
        "Train and publish",
        "Learns a site model from the imported entries, publishes it, and annotates the unreviewed ones.",
    ),
    Run.Kind.ANNOTATE: Launcher(
        run_forms.AnnotationForm,
        "Annotate unreviewed entries",
        "Applies the published site model again, as is needed after an import.",
    ),
    Run.Kind.LOCALIZE_EVALUATE: Launcher(
        run_forms.LocationEvaluationForm,
        "Evaluate localization",
        "Measures how often the predicted subcellular location is right.",
    ),
    Run.Kind.LOCALIZE_TRAIN: Launcher(
        run_forms.LocationTrainingForm, "Train localization", "Learns a localization model, and publishes it."
    ),
    Run.Kind.LOCALIZE: Launcher(
        run_forms.LocalizationForm,
        "Localize entries",
        "Applies the published localization model to the entries that have no curated location.",
    ),
}


@require_safe
@admin_required
def dashboard(request: HttpRequest) -> HttpResponse:
    runs = Run.objects.with_progress().exclude(kind=Run.Kind.SUBMISSION).select_related("owner")
    page = paginate(runs.defer("summary").order_by("-pk"), page_number(request.GET.get("page")), 20)
    context = {"page": page, "live": any(run.active for run in page.rows), "counts": counts()}
    return render(request, "staff/manage/runs.html", context)


@require_http_methods(["GET", "HEAD", "POST"])
@admin_required
def launch(request: HttpRequest, kind: Run.Kind) -> HttpResponse:
    launcher = LAUNCHERS[kind]
    form = launcher.form(request.POST, request.FILES) if request.method == "POST" else launcher.form()
    if form.is_valid():
        try:
            return redirect("run", form.launch(signed_in(request)).pk)
        except Refusal as refusal:
            form.add_error(None, str(refusal))
    return render(request, "staff/manage/launch.html", {"form": form, "launcher": launcher})


@require_POST
@admin_required
def cancel(request: HttpRequest, pk: int) -> HttpResponse:
    with reporting(request):
        control.cancel(get_object_or_404(Run, pk=pk))
        messages.success(
            request, f"Run {pk} is cancelled. Its finished steps are kept, so it can be resumed."
        )
    return back(request, "manage")


@require_POST
@admin_required
def resume(request: HttpRequest, pk: int) -> HttpResponse:
    with reporting(request):
        control.resume(get_object_or_404(Run, pk=pk))
        messages.success(request, f"Run {pk} is resumed.")
    return back(request, "manage")


@require_http_methods(["GET", "HEAD", "POST"])
@admin_required
def delete(request: HttpRequest, pk: int) -> HttpResponse:
    run = get_object_or_404(Run, pk=pk)
    if request.method != "POST":
        context = {
            "what": f"run {pk} ({run.get_kind_display().lower()})",
            "loss": "Its predictions and figures go with it. Entries, models, decisions and feedback stay.",
            "home": "manage",
        }
        return render(request, "staff/manage/delete.html", context)
    with reporting(request):
        control.delete(run)
        messages.success(request, f"Run {pk} is deleted.")
    return redirect("manage")
