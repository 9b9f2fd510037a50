"""All that a curator needs at hand to judge a page of claims, in a fixed number of queries."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from msgspec import Struct

from annotation.curation.claims import Claimant, claim_of, key_of
from annotation.models.predictions import LocationPrediction, Prediction, Rule
from annotation.models.proteins import CuratedFeature, Entry, InterProEntry
from annotation.models.reviews import Claim, Feedback, Review, Revision, Verdict, format_position

_NEAR = 15  # residues


class Case(Struct, frozen=True):
    """One row of a queue."""

    row: Claimant
    claim: Claim
    entry: Entry
    history: list[Revision]  # newest first, each with its decision
    feedback: list[Feedback]  # on the same claim, unless it was declined
    curated: list[tuple[str, str, list[str]]]  # the entry's features nearby: key, label and positions
    rule: Rule | None
    family: InterProEntry | None

    @property
    def ruling(self) -> Revision | None:
        return self.history[0] if self.history and self.history[0].verdict != Verdict.OPEN else None

    @property
    def seen(self) -> int | str:
        """What a decision on this row has to name."""
        if isinstance(self.row, Feedback):
            return self.row.state
        return self.history[0].version if self.history else 0

    @property
    def stale(self) -> bool:
        return self.claim.checksum != self.entry.checksum

    @property
    def template(self) -> dict[str, Any] | None:
        return self.row.template if isinstance(self.row, Prediction) else None

    @property
    def localization(self) -> dict[str, Any] | None:
        return self.row.result if isinstance(self.row, LocationPrediction) else None


def cases(rows: Sequence[Claimant]) -> list[Case]:
    accessions = {row.entry_id for row in rows}
    entries = Entry.objects.in_bulk(accessions)
    rules = Rule.objects.in_bulk({row.rule_id or 0 for row in rows if isinstance(row, Prediction)})
    families = InterProEntry.objects.in_bulk({rule.family for rule in rules.values()})
    history, feedback, features = defaultdict(list), defaultdict(list), defaultdict(list)
    revisions = Revision.objects.filter(review__entry__in=accessions).select_related("review", "decision")
    for revision in revisions.order_by("-version"):
        history[key_of(revision.review)].append(revision)
    for said in Feedback.objects.filter(entry__in=accessions).exclude(state=Feedback.State.DECLINED):
        feedback[key_of(said)].append(said)
    for feature in CuratedFeature.objects.filter(entry__in=accessions, inexact="").order_by("start", "pk"):
        features[feature.entry_id].append(feature)

    def case(row: Claimant) -> Case:
        claim = Review(**claim_of(row))
        return Case(
            row,
            claim,
            entries[row.entry_id],
            history[key_of(claim)],
            [said for said in feedback[key_of(claim)] if said != row],
            _nearby(features[row.entry_id], claim),
            rules.get(row.rule_id) if isinstance(row, Prediction) else None,
            families.get(claim.family),
        )

    return [case(row) for row in rows]


def _nearby(features: Sequence[CuratedFeature], claim: Claim) -> list[tuple[str, str, list[str]]]:
    positions: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
    for feature in features:
        if _bears_on(feature, claim):
            label = feature.ligand or feature.description
            positions[feature.key, label].append(format_position(feature.start, feature.end))
    return [(key, label, list(dict.fromkeys(found))) for (key, label), found in positions.items()]


def _bears_on(feature: CuratedFeature, claim: Claim) -> bool:
    if not claim.start:
        return False
    if {feature.start, feature.end} & {claim.start, claim.end}:
        return True
    near = feature.start - _NEAR <= claim.end and claim.start <= feature.end + _NEAR
    return feature.key == claim.feature and (near or feature.key == "ACT_SITE")
