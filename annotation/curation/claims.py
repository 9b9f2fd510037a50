"""From a run's rows to the claims that they make, and to what curators have said of those."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, TypeVar

from django.db.models import Exists, OuterRef, QuerySet, Subquery, Value
from django.db.models.functions import Coalesce
from msgspec.structs import replace

from annotation.models.predictions import LocationPrediction, Prediction
from annotation.models.reviews import CLAIM_KEY, LOCATION, Claim, Feedback, Review, Verdict
from learning.annotations import Annotation
from learning.errors import Refusal
from learning.proteins import Protein

Claimant = Prediction | LocationPrediction | Review | Feedback
C = TypeVar("C", bound=Claimant)

OVERRULED = (Verdict.REJECTED, Verdict.CORRECTED)
_A_LOCATION = {"feature": LOCATION, "ligand": "", "start": 0, "end": 0}
_BATCH = 500


class Conflict(Refusal):
    """What the curator saw is no longer so."""


def claim_of(row: Claimant) -> dict[str, Any]:
    """The fields of a `Claim`."""
    if isinstance(row, LocationPrediction):
        named = {"entry_id": row.entry_id, "checksum": row.checksum, "description": row.location}
        return named | _A_LOCATION | {"score": row.score}
    kept = ("ligand_id", "family", "score", "language_model_only")
    return {field: getattr(row, field) for field in (*CLAIM_KEY, *kept)}


def key_of(claim: Claim) -> tuple[Any, ...]:
    return tuple(getattr(claim, field) for field in CLAIM_KEY)


def standing_review(claim: Claim) -> Review | None:
    reviews = Review.objects.filter(**{field: getattr(claim, field) for field in CLAIM_KEY})
    return reviews.exclude(verdict=Verdict.OPEN).select_related("decision").first()


def same_claim(rows: QuerySet[Any]) -> dict[str, Any]:
    """The filter of a subquery for the claim that each of these rows makes."""
    outer: dict[str, Any] = {field: OuterRef(field) for field in CLAIM_KEY}
    if rows.model is LocationPrediction:
        outer |= _A_LOCATION | {"description": OuterRef("location")}
    return outer


def with_reviews(rows: QuerySet[Any]) -> QuerySet[Any]:
    """Adds `verdict`, empty if there is none, and `version`, which a decision has to name."""
    review = Review.objects.filter(**same_claim(rows))
    reviewed: QuerySet[Any] = rows.annotate(
        verdict=Coalesce(Subquery(review.exclude(verdict=Verdict.OPEN).values("verdict")), Value("")),
        version=Coalesce(Subquery(review.values("version")), 0),
    )
    return reviewed


def without_rejected(rows: QuerySet[C]) -> QuerySet[C]:
    """What may be offered and exported: less what a curator rejected, or replaced by a correction."""
    return rows.filter(~Exists(Review.objects.filter(**same_claim(rows), verdict__in=OVERRULED)))


def undecided(rows: QuerySet[C]) -> QuerySet[C]:
    return rows.filter(~Exists(Review.objects.filter(**same_claim(rows)).exclude(verdict=Verdict.OPEN)))


class Overruled:
    """What curators have overruled of some proteins, whose accessions may be typed in lower case."""

    def __init__(self, proteins: Iterable[Protein]) -> None:
        spellings = {name for protein in proteins for name in (protein.accession, protein.accession.upper())}
        reviews = Review.objects.filter(entry__in=spellings).values_list("verdict", *CLAIM_KEY)
        self._keys = {(entry.upper(), *key) for verdict, entry, *key in reviews if verdict in OVERRULED}

    def has_location(self, protein: Protein, location: str) -> bool:
        return (protein.accession.upper(), protein.checksum, LOCATION, location, "", 0, 0) in self._keys

    def taken_from(self, protein: Protein, annotation: Annotation) -> Annotation:
        if not self._keys:
            return annotation
        named = (protein.accession.upper(), protein.checksum)
        kept = tuple(
            site
            for site in annotation.sites
            if (*named, site.feature, site.description, site.ligand, site.start, site.end) not in self._keys
        )
        if len(kept) == len(annotation.sites):
            return annotation
        note = f"{len(annotation.sites) - len(kept)} site(s) that a curator overruled are left out"
        return replace(annotation, sites=kept, note="; ".join(filter(None, [annotation.note, note])))


def drop_overruled(results: Iterable[tuple[Protein, Annotation]]) -> Iterator[tuple[Protein, Annotation]]:
    """`without_rejected` for a stream of results that are not stored."""
    stream = iter(results)
    while batch := list(islice(stream, _BATCH)):
        overruled = Overruled(protein for protein, _ in batch)
        for protein, annotation in batch:
            yield protein, overruled.taken_from(protein, annotation)
