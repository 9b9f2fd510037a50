"""The figures of a cross-validation, as plain values that are quick to load."""

from bisect import bisect_left
from typing import Any

import msgspec
from msgspec import Struct

from learning.proteins import Target

METHODS = {
    "tree": "Tree",
    "locator": "Locator",
    "rules": "Both (rules)",
    "combined": "Combined",
    "best_hit": "Best hit",
}
"""What is scored, with its title. The first two are the halves of the third."""

THRESHOLDS = tuple(percent / 100 for percent in range(101))
IDENTITY_BANDS = ("no homolog", "under 30%", "30-50%", "50-70%", "70-90%", "90-100%")
LARGE_FAMILY = 50  # members; the paper's experiment starts here


def ratio(part: float, whole: float) -> float | None:
    return part / whole if whole else None


class Counts(Struct, frozen=True, gc=False):
    """A confusion matrix. A figure whose denominator is zero is None."""

    tp: int = 0
    fp: int = 0
    fn: int = 0
    tn: int | None = None  # not counted by family, by identity or on experimental sites

    @property
    def precision(self) -> float | None:
        return ratio(self.tp, self.tp + self.fp)

    @property
    def recall(self) -> float | None:
        return ratio(self.tp, self.tp + self.fn)

    @property
    def f1(self) -> float | None:
        return ratio(2 * self.tp, 2 * self.tp + self.fp + self.fn)

    @property
    def false_positive_rate(self) -> float | None:
        return None if self.tn is None else ratio(self.fp, self.fp + self.tn)

    @property
    def curated(self) -> int:
        return self.tp + self.fn


class Curve(Struct, frozen=True):
    """The counts at each of THRESHOLDS."""

    tp: list[int]
    fp: list[int]
    fn: list[int]
    tn: list[int]

    def points(self) -> list[tuple[float, Counts]]:
        return list(zip(THRESHOLDS, map(Counts, self.tp, self.fp, self.fn, self.tn), strict=True))

    def at(self, threshold: float) -> Counts:
        step = bisect_left(THRESHOLDS, threshold)
        return Counts(self.tp[step], self.fp[step], self.fn[step], self.tn[step])


class Interval(Struct, frozen=True):
    """A figure with its 95% bootstrap interval."""

    value: float
    low: float
    high: float


class FamilyMean(Struct, frozen=True):
    """The unweighted mean over the large families that have the feature."""

    families: int
    precision: float | None
    recall: float | None
    f1: float | None


class MethodScore(Struct, frozen=True, omit_defaults=True):
    """One method on one feature, at the run's thresholds. Tree and locator have the first three only."""

    counts: Counts
    curve: Curve
    large_families: Counts  # on the proteins of InterPro entries with LARGE_FAMILY members or more
    family_mean: FamilyMean | None = None
    experimental: Counts | None = None
    by_identity: dict[str, Counts] = {}  # in the order of IDENTITY_BANDS
    label_accuracy: float | None = None
    intervals: dict[str, Interval] = {}  # "precision", "recall", "f1", and "f1_gain" over the best hit


class CalibrationBin(Struct, frozen=True):
    candidates: int
    score: float  # their mean
    right: float  # their share that is curated


class FeatureScore(Struct, frozen=True):
    feature: str
    threshold: float  # of the run's own method: the mean over its proteins, as each fold chooses its own
    methods: dict[str, MethodScore]  # in the order of METHODS
    calibration: list[CalibrationBin]  # of the run's own method; empty bins are left out
    calibration_error: float | None


class TargetScore(Struct, frozen=True, omit_defaults=True):
    target: Target
    methods: dict[str, Counts]
    curves: dict[str, Curve] = {}  # only on request: they would be most of a summary


class FamilyScore(Struct, frozen=True):
    family: str
    members: int
    feature: str
    methods: dict[str, Counts]  # without the tree and the locator


class Summary(Struct, frozen=True):
    method: str  # the run's own: "combined" or "rules"
    proteins: int  # scored so far
    unreviewed: int  # among them
    features: list[FeatureScore]
    targets: list[TargetScore]  # the commonest, most curated places first
    families: list[FamilyScore]  # the largest, most members first

    def feature(self, key: str) -> FeatureScore | None:
        return next((score for score in self.features if score.feature == key), None)


def with_figures(value: object) -> Any:
    """A value as plain JSON, in which all counts are followed by their precision, recall, F1 and so on."""
    if isinstance(value, Struct):
        names = value.__struct_fields__
        if isinstance(value, Counts):
            names += ("precision", "recall", "f1", "false_positive_rate")
        return {name: with_figures(getattr(value, name)) for name in names}
    if isinstance(value, dict):
        return {key: with_figures(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [with_figures(item) for item in value]
    return msgspec.to_builtins(value)
