"""Whole numbers that add up, so that batches of proteins can be scored anywhere and in any order."""

import heapq
from collections import Counter
from collections.abc import Iterable, Mapping
from enum import IntEnum

from msgspec import Struct

from learning.evaluation.summary import LARGE_FAMILY, Counts
from learning.proteins import Protein, Target
from learning.sites.settings import Settings

LISTED = 100  # families and targets in a summary
REPLICATES = 1000  # of the bootstrap
MILLION = 1_000_000  # fractions are kept in millionths: a sum of floats would depend on its order
CALIBRATED_FROM, CALIBRATION_BINS = 0.1, 10
ALL_TARGETS = "*"

Key = tuple[str, str, str, str]
"""Measure, feature key, method, and the target's label, family or band that it is about, if any."""

FamilyKey = tuple[str, str, str]
"""Family, feature key, and a target's label or ALL_TARGETS."""


class Strand(IntEnum):
    """A curve is four histograms over the thresholds, side by side in one cell."""

    RIGHT = 0
    WRONG = 1000
    POSITIVES = 2000
    NEGATIVES = 3000


def is_scored(protein: Protein) -> bool:
    """Fragments are curated too thinly to tell a wrong prediction from a right one."""
    return protein.usable and not protein.fragment


class Scope(Struct, frozen=True):
    """What must be known of all the proteins before any is scored. It bounds the size of a tally."""

    settings: Settings
    proteins: int
    unreviewed: int  # among them
    families: dict[str, int]  # the large and the listed ones, with their members, largest first
    targets: frozenset[Target]  # the listed ones

    @classmethod
    def of(cls, proteins: Iterable[Protein], settings: Settings) -> "Scope":
        members: Counter[str] = Counter()
        examples: Counter[Target] = Counter()
        by_review: Counter[bool] = Counter()
        for protein in filter(is_scored, proteins):
            by_review[protein.reviewed] += 1
            members.update(protein.interpro or ())
            examples.update({target for target, _ in protein.sites() if target.key in settings.features})
        by_size = sorted(members.items(), key=lambda item: (item[0] not in settings.families, -item[1], item))
        families = {
            family: size
            for rank, (family, size) in enumerate(by_size)
            if rank < LISTED or size >= LARGE_FAMILY
        }
        targets = heapq.nsmallest(LISTED, examples, key=lambda target: (-examples[target], target))
        return cls(settings, by_review.total(), by_review[False], families, frozenset(targets))


class Tally(Struct):
    """Sparse vectors of counts, by name."""

    cells: dict[Key, dict[int, int]] = {}

    def add(self, key: Key, amounts: Iterable[tuple[int, int]]) -> None:
        cell = self.cells.setdefault(key, {})
        for index, amount in amounts:
            if amount:
                cell[index] = cell.get(index, 0) + amount

    def add_counts(self, key: Key, counts: Counts) -> None:
        self.add(key, enumerate((counts.tp, counts.fp, counts.fn, counts.tn or 0)))

    def merge(self, other: "Tally") -> None:
        for key, cell in other.cells.items():
            self.add(key, cell.items())

    def cell(self, *key: str) -> Mapping[int, int]:
        measure, feature, method, part = (*key, "", "", "")[:4]
        return self.cells.get((measure, feature, method, part), {})

    def vector(self, length: int, *key: str) -> list[int]:
        cell = self.cell(*key)
        return [cell.get(index, 0) for index in range(length)]
