"""A family: its members, the accuracy on each of its targets, and what the published model learned."""

from typing import TYPE_CHECKING

from msgspec import Struct

from annotation import publishing
from annotation.browsing.paging import Page, paginate
from annotation.browsing.search import Listed, listed
from annotation.models.proteins import InterProEntry, Membership
from annotation.models.runs import TrainedModel
from annotation.results.current import current_cross_validation
from annotation.results.summaries import family_scores
from learning.errors import Refusal
from learning.evaluation.summary import Counts
from learning.proteins import FEATURE_KEYS, Target

if TYPE_CHECKING:
    from learning.sites.rules import FamilyRules, TargetRules

COUNTED = 1000  # members; a larger family is said to have more than this
MEMBERS_SHOWN = 25


class TargetRow(Struct, frozen=True):
    target: Target
    number: int | None  # its place among the family's learned targets, if it is one
    rules: int
    counts: Counts | None  # in the current cross-validation
    best_hit: Counts | None


class FamilyReport(Struct, frozen=True):
    accession: str
    name: str
    type: str
    parent: str
    members: int  # imported ones, up to COUNTED + 1
    targets: list[TargetRow]
    run: int | None  # the cross-validation that the targets' counts are from
    learned: "FamilyRules | None"
    simulated: bool

    def target(self, number: int | None) -> "TargetRules | None":
        """By its number or, failing that, the first in the table that was learned."""
        numbers = [row.number for row in self.targets if row.number is not None]
        if not self.learned or not numbers:
            return None
        return self.learned.targets[number if number is not None and number in numbers else numbers[0]]


def family_report(accession: str) -> FamilyReport | None:
    """None if neither the imported data nor the published model knows the family."""
    stored = InterProEntry.objects.filter(pk=accession).first()
    learned, simulated = learned_family(accession)
    if not stored and not learned:
        return None
    stored = stored or InterProEntry(accession=accession)
    run = current_cross_validation()
    scored = {score.target: score.methods for score in family_scores(run, accession)} if run else {}
    taught = {one.target: number for number, one in enumerate(learned.targets)} if learned else {}
    rules = {one.target: len(one.rules) for one in learned.targets} if learned else {}
    targets = []
    for target in scored | taught:
        counts = scored.get(target, {})
        targets.append(
            TargetRow(
                target, taught.get(target), rules.get(target, 0), counts.get("run"), counts.get("best_hit")
            )
        )
    typical = _typical(learned) if learned else set()
    targets.sort(
        key=lambda row: (row.target not in typical, not row.rules, FEATURE_KEYS.index(row.target.key))
    )
    return FamilyReport(
        accession=accession,
        name=stored.name or stored.short_name,
        type=stored.type,
        parent=stored.parent,
        members=Membership.objects.filter(family=accession).values("entry")[: COUNTED + 1].count(),
        targets=targets,
        run=run.pk if run else None,
        learned=learned,
        simulated=simulated or bool(run and run.simulated),
    )


def _typical(family: "FamilyRules") -> set[Target]:
    """The targets that its rules find in most members, unlike those of a domain that a few have besides."""
    return {
        one.target
        for one in family.targets
        if 2 * sum(rule.evidence.true_positives for rule in one.rules) >= len(family.members)
    }


def learned_family(accession: str) -> "tuple[FamilyRules | None, bool]":
    """From the published model, and whether that was trained on simulated proteins."""
    trained = publishing.published(TrainedModel.Task.SITES)
    if not trained:
        return None, False
    try:
        model = publishing.site_model(trained.name)
    except Refusal:  # its folder is gone or of another format; the members can still be shown
        return None, False
    return model.family(accession), model.description.simulated


def members(accession: str, page: int) -> Page[Listed]:
    rows = Membership.objects.filter(family=accession).order_by("entry_id").values_list("entry", flat=True)
    return listed(paginate(rows, page, MEMBERS_SHOWN))
