"""Rows of the tables as plain values. What is not named here, such as an e-mail address, never leaves."""

import datetime
from typing import Any, TypeVar

import msgspec
from msgspec import Struct

from annotation.access import Visitor, is_curator
from annotation.models import predictions, reviews, runs
from annotation.results.loading import site_of
from learning.annotations import Site
from learning.localization.results import Localization

S = TypeVar("S", bound=Struct)


def copied(kind: type[S], source: object, **others: object) -> S:
    """Each field is the source's attribute of that name, unless it is given."""
    names = (name for name in kind.__struct_fields__ if name not in others)
    return kind(**{name: getattr(source, name) for name in names}, **others)


class Prediction(Struct, frozen=True):
    """A site that a run predicted. A decision on it names its `id` and the `version` of its review."""

    id: int
    run_id: int
    accession: str
    checksum: str
    organism: str
    family: str
    rule_id: int | None
    site: Site
    agreement: predictions.Prediction.Agreement
    verdict: str
    version: int


def prediction(row: predictions.Prediction) -> Prediction:
    """Of `with_reviews`, with its rule selected."""
    return copied(Prediction, row, accession=row.entry_id, site=site_of(row))


class LocationPrediction(Struct, frozen=True):
    """A subcellular location that a run predicted."""

    id: int
    run_id: int
    accession: str
    checksum: str
    result: Localization
    verdict: str
    version: int


def location(row: predictions.LocationPrediction) -> LocationPrediction:
    """Of `with_reviews`."""
    result = msgspec.convert(row.result, Localization)
    return copied(LocationPrediction, row, accession=row.entry_id, result=result)


class Claim(Struct, frozen=True):
    """That a sequence has a site. For a location, the feature is LOCATION and the positions are 0."""

    accession: str
    checksum: str
    feature: str
    start: int
    end: int
    description: str
    ligand: str
    ligand_id: str
    family: str
    score: float


class Ruling(Struct, frozen=True):
    """A verdict, with who gave it and why. `open` is the verdict after an undo."""

    version: int
    verdict: reviews.Verdict
    corrected_start: int | None
    corrected_end: int | None
    corrected_label: str
    decision_id: int
    curator: str
    reason: str
    decided: datetime.datetime


def ruling(row: reviews.Review | reviews.Revision) -> Ruling:
    """With its decision selected."""
    made = row.decision
    return copied(Ruling, row, curator=made.curator, reason=made.reason, decided=made.created)


class Review(Struct, frozen=True):
    """Where a claim stands. It is stale if the sequence has changed since."""

    id: int
    claim: Claim
    ruling: Ruling
    stale: bool


def review(row: reviews.Review, stale: bool) -> Review:
    return Review(row.pk, copied(Claim, row, accession=row.entry_id), ruling(row), stale)


class Decision(Struct, frozen=True):
    """One action of a curator, on `size` claims."""

    id: int
    curator: str
    verdict: reviews.Verdict
    reason: str
    subject: str
    size: int
    created: datetime.datetime
    undoes_id: int | None
    undone_by_id: int | None


def decision(row: reviews.Decision) -> Decision:
    undone_by = getattr(row, "undone_by", None)
    return copied(Decision, row, undone_by_id=undone_by and undone_by.pk)


class Feedback(Struct, frozen=True):
    """What a visitor said about a claim, and a curator's reply."""

    id: int
    claim: Claim
    kind: reviews.Feedback.Kind
    proposed_start: int | None
    proposed_end: int | None
    proposed_location: str
    comment: str
    pubmed_id: int | None
    name: str
    created: datetime.datetime
    state: reviews.Feedback.State
    reply: str
    moderated: datetime.datetime | None


def feedback(row: reviews.Feedback) -> Feedback:
    return copied(Feedback, row, claim=copied(Claim, row, accession=row.entry_id))


class RunState(Struct, frozen=True):
    """How far a run has come. The steps and the fraction are those of its present stage."""

    state: runs.State
    active: bool
    stage: str
    steps_total: int
    steps_ended: int
    fraction: float
    message: str


class Run(RunState, frozen=True):
    """Work in the background. It has ended once `active` is false."""

    id: int
    kind: runs.Run.Kind
    parameters: dict[str, Any]
    release: str
    code_version: str
    simulated: bool
    created: datetime.datetime
    ended: datetime.datetime | None


def run(row: runs.Run, reader: Visitor) -> Run:
    """Of `with_progress`."""
    return copied(Run, row, message=cause(row.message, reader))


def cause(text: str, reader: Visitor) -> str:
    """Why something failed. That can name the server's files and hosts, so a visitor is not told."""
    return text if is_curator(reader) or not text else "It failed. Curators and admins can see why."
