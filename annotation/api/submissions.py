"""Visitors' own sequences."""

import datetime

from django import forms
from django.http import FileResponse
from django.urls import reverse
from msgspec import Struct
from rest_framework.exceptions import NotFound
from rest_framework.request import Request

from annotation.access import SUBMISSIONS, spend
from annotation.api import rows
from annotation.api.endpoints import Located, endpoint
from annotation.api.inputs import read
from annotation.api.paging import PageForm
from annotation.browsing.paging import PAGE_SIZE
from annotation.curation.claims import Conflict
from annotation.results import submissions
from annotation.views import predict as pages


class SubmissionForm(pages.PredictForm):
    locate = forms.BooleanField(
        required=False, help_text="Also predict the subcellular location. It is slower."
    )


class Submission(Struct, frozen=True):
    """`count` sequences and, once they are `ready`, a page of their results in the order of the input.

    `run` is null if they were answered at once. `notes` tells of records that were changed or left out.
    """

    token: str
    address: str
    expires: datetime.datetime
    model: str
    simulated: bool
    count: int
    notes: list[str]
    ready: bool
    run: rows.RunState | None
    downloads: dict[str, str]
    results: list[submissions.Result]
    next: str | None


@endpoint(None, SubmissionForm, statuses=(201, 202), example={"sequences": ">query\nMKTAYIAKQRQISFVKSHFSRQ"})
def submit_sequences(request: Request) -> Located[Submission]:
    """Predict the sites of your own sequences.

    Give `sequences` or `file`. A few short ones are answered at once, with 201. More get 202: ask at
    `address` until `ready` is true, or until `run.active` is false.
    """
    form = read(request, SubmissionForm)
    spend(SUBMISSIONS, request)
    submission = _submission(request, form.submit(request, form.cleaned_data["locate"]), 1)
    return Located(submission, submission.address, 202 if submission.run else 201)


@endpoint(None, PageForm)
def get_submission(request: Request, token: str) -> Submission:
    """Follow a submission, and read its results."""
    return _submission(request, token, read(request, PageForm).number)


@endpoint(None)
def download_submission(request: Request, token: str, format: str) -> FileResponse:
    """Download all results of a submission. 409 until they are ready."""
    if not _find(token).ready:
        raise Conflict("The results are not ready.")
    return pages.download(request, token, format)


def _find(token: str) -> submissions.Submission:
    if found := submissions.find_submission(token):
        return found
    raise NotFound(f"There is no such submission. Results are kept for {submissions.DAYS_KEPT} days.")


def _submission(request: Request, token: str, page: int) -> Submission:
    found = _find(token)
    # The run is read first: if it has finished, the results are then sure to be ready.
    run = rows.copied(rows.RunState, rows.run(found.run, request.user)) if found.run else None
    address = request.build_absolute_uri(reverse("api-submission", args=[token]))
    stop = page * PAGE_SIZE
    return rows.copied(
        Submission,
        found,
        address=address,
        run=run,
        downloads={format: f"{address}{format}/" for format in pages.DOWNLOADS if found.ready},
        results=found.page(stop - PAGE_SIZE, stop) if found.ready else [],
        next=f"{address}?page={page + 1}" if found.ready and stop < found.count else None,
    )
