"""Accepting, rejecting and correcting claims, and undoing that.

A decision names the version of each review that its curator saw. If one has moved on, nothing is written.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from django.contrib.auth.models import User
from django.db import IntegrityError, transaction
from django.db.models import F, OuterRef, QuerySet, Subquery
from msgspec import Struct

from annotation.curation.claims import Claimant, Conflict, claim_of, key_of, with_reviews
from annotation.curation.positions import check_position
from annotation.curation.queues import open_sites_of
from annotation.models.predictions import Rule
from annotation.models.proteins import Entry
from annotation.models.reviews import LOCATION, Decision, Review, Revision, Ruling, Verdict
from learning.errors import Refusal

_RULING = ("verdict", "corrected_start", "corrected_end", "corrected_label")
_BATCH = 500


class Correction(Struct, frozen=True):
    """What is left out stays as predicted, but a new start alone moves the end along."""

    start: int | None = None
    end: int | None = None
    label: str | None = None  # a ligand, a description or a location


def find_seen(rows: QuerySet[Any], versions: Mapping[int, int]) -> list[tuple[Claimant, int]]:
    """Pair predictions, predicted locations or reviews, given by id, with the versions seen."""
    found = rows.in_bulk(versions)
    if len(found) < len(versions):
        raise Conflict("A prediction is gone, with its run. Nothing was changed: load the queue again.")
    return [(found[pk], version) for pk, version in versions.items()]


def decide(
    curator: User,
    seen: Iterable[tuple[Claimant, int]],
    verdict: str,
    reason: str = "",
    correction: Correction | None = None,
    subject: str = "",
) -> Decision:
    """Rule on all of these claims, each with the version of its review that was seen, or on none."""
    claims = (Review(**claim_of(row), version=version, verdict=Verdict(verdict)) for row, version in seen)
    reviews = list({key_of(review): review for review in claims}.values())
    if not reviews:
        raise Refusal("Choose at least one prediction.")
    if verdict == Verdict.CORRECTED:
        if len(reviews) > 1:
            raise Refusal("A correction is for one prediction at a time.")
        _correct(reviews[0], correction or Correction())
    decision = Decision(
        curator=curator.username,
        verdict=verdict,
        reason=reason,
        subject=subject or (str(reviews[0]) if len(reviews) == 1 else f"{len(reviews):,} predictions"),
        size=len(reviews),
    )
    try:
        with transaction.atomic():
            for first in range(0, len(reviews), _BATCH):
                _check_unchanged(reviews[first : first + _BATCH])
            decision.save()
            for review in reviews:
                review.decision = decision
            _record(decision, reviews)
    except IntegrityError:  # there was no review to lock, and two curators each made one
        raise Conflict("Another curator decided this at the same moment. Nothing was changed.") from None
    return decision


def decide_rule(curator: User, rule: Rule, verdict: str, reason: str = "") -> Decision:
    """Accept or reject all that a rule has in a queue. What is already decided stays as it is."""
    if verdict not in (Verdict.ACCEPTED, Verdict.REJECTED):
        raise Refusal("A whole rule can only be accepted or rejected.")
    sites = with_reviews(open_sites_of(rule)).defer("template")
    seen = [(site, site.version) for site in sites]
    if not seen:
        raise Refusal("This rule has no open predictions.")
    subject = f"{len(seen):,} by a rule of {rule.family}: {rule.text}"
    return decide(curator, seen, verdict, reason, subject=subject)


def last_decision(curator: User) -> Decision | None:
    """The next one that this curator would undo."""
    standing = Decision.objects.filter(curator=curator.username, undoes__isnull=True, undone_by=None)
    return standing.order_by("-pk").first()


@transaction.atomic
def undo(curator: User, decision: Decision, reason: str = "") -> Decision:
    """Put each claim back where it stood before the decision, unless one has been decided anew since."""
    reviews = list(Review.objects.select_for_update(of=["self"]).filter(revisions__decision=decision))
    if decision.undoes_id:
        raise Refusal("An undo cannot be undone. Decide again instead.")
    if Decision.objects.filter(undoes=decision).exists():
        raise Conflict("That decision has already been undone.")
    # A later decision that was itself undone does not stand in the way.
    standing = Revision.objects.filter(decision__undoes__isnull=True, decision__undone_by=None)
    of_review = standing.filter(review=OuterRef("review")).order_by("-version")
    later = standing.filter(review__revisions__decision=decision, version__gt=F("review__revisions__version"))
    if newer := later.select_related("review", "decision").first():
        raise Conflict(
            f"{newer.decision.curator} has since {newer.verdict} {newer.review}. Undo that decision first."
        )
    previous = of_review.filter(version__lt=OuterRef("version")).values("pk")[:1]
    before = decision.revisions.annotate(previous=Subquery(previous)).values("previous")
    rulings = {revision.review_id: revision for revision in Revision.objects.filter(pk__in=before)}
    reversal = Decision.objects.create(
        curator=curator.username,
        verdict=Verdict.OPEN,
        reason=reason,
        subject=decision.subject,
        size=decision.size,
        undoes=decision,
    )
    for review in reviews:
        restored = rulings.get(review.pk) or Revision(verdict=Verdict.OPEN, decision=reversal)
        for field in (*_RULING, "decision_id"):
            setattr(review, field, getattr(restored, field))
    _record(reversal, reviews)
    return reversal


def _correct(review: Review, correction: Correction) -> None:
    predicted = (review.start, review.end, review.label)
    start = correction.start or review.start
    end = correction.end or start + review.end - review.start
    label = review.label if correction.label is None else correction.label
    if review.feature == LOCATION:
        start = end = 0
    elif entry := Entry.objects.filter(pk=review.entry_id, checksum=review.checksum).first():
        check_position(review.feature, start, end, entry.sequence)
    if not label and review.feature in (LOCATION, "BINDING"):
        raise Refusal("Name the location." if review.feature == LOCATION else "Name the ligand.")
    if (start, end, label) == predicted:
        raise Refusal("The correction is the same as the prediction. Change something, or accept it.")
    review.corrected_start, review.corrected_end, review.corrected_label = start, end, label


def _check_unchanged(reviews: Sequence[Review]) -> None:
    """Lock the stored reviews of these claims, and give each claim its id."""
    accessions = {review.entry_id for review in reviews}
    checksums = dict(Entry.objects.filter(pk__in=accessions).values_list("pk", "checksum"))
    locked = Review.objects.select_for_update().filter(entry__in=accessions).order_by("pk")
    stored = {key_of(review): review for review in locked}
    for review in reviews:
        if checksums.get(review.entry_id) != review.checksum:
            raise Conflict(f"The sequence of {review.entry_id} has changed since this was predicted.")
        now = stored.get(key_of(review))
        if now and now.version != review.version:
            done = "reopened" if now.verdict == Verdict.OPEN else now.verdict
            because = f" ({now.decision.reason})" if now.decision.reason else ""
            raise Conflict(
                f"{now} was {done} by {now.decision.curator} in the meantime{because}. Nothing was changed."
            )
        if not now and review.version:
            raise Conflict(f"{review} has no review yet: its version is 0.")
        review.pk = now.pk if now else None


def _record(decision: Decision, reviews: Sequence[Review]) -> None:
    for review in reviews:
        review.version += 1
    Review.objects.bulk_create(
        reviews,
        _BATCH,
        update_conflicts=True,
        unique_fields=["pk"],
        update_fields=[*_RULING, "version", "decision"],
    )
    Revision.objects.bulk_create(
        (Revision(review=each, decision=decision, version=each.version, **_ruling(each)) for each in reviews),
        _BATCH,
    )


def _ruling(ruling: Ruling) -> dict[str, Any]:
    return {field: getattr(ruling, field) for field in _RULING}
