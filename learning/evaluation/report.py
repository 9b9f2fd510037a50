"""From a tally to the figures that people read."""

from collections.abc import Iterable, Mapping
from itertools import accumulate, islice
from statistics import fmean, quantiles

from learning.annotations import HeldOut
from learning.evaluation.judgement import label_of
from learning.evaluation.scoring import Scorer
from learning.evaluation.summary import (
    IDENTITY_BANDS,
    LARGE_FAMILY,
    METHODS,
    THRESHOLDS,
    CalibrationBin,
    Counts,
    Curve,
    FamilyMean,
    FamilyScore,
    FeatureScore,
    Interval,
    MethodScore,
    Summary,
    TargetScore,
    ratio,
)
from learning.evaluation.tally import CALIBRATION_BINS, LISTED, MILLION, REPLICATES, Scope, Strand, Tally
from learning.proteins import Target
from learning.sites.settings import Settings

_HALVES = ("tree", "locator")


def evaluate(held_out: Iterable[HeldOut], settings: Settings) -> Summary:
    """Score a whole cross-validation in one process."""
    batch = list(held_out)
    scope = Scope.of((one.protein for one in batch), settings)
    return summarise(Scorer(scope).score(batch), scope)


def summarise(tally: Tally, scope: Scope, target_curves: bool = False) -> Summary:
    own = scope.settings.method
    methods = [method for method in METHODS if method != "combined" or own == "combined"]
    features = [_feature(tally, scope, key, methods) for key in scope.settings.features]
    features = [score for score in features if any(map(_counts_anything, score.methods.values()))]
    targets = [_target(tally, target, methods, target_curves) for target in sorted(scope.targets)]
    targets = [score for score in targets if score.methods[own].curated]
    families = [
        FamilyScore(family, members, key, _by_method(tally, "family", key, family, methods[len(_HALVES) :]))
        for family, members in islice(scope.families.items(), LISTED)
        for key in scope.settings.features
        if tally.cell("family", key, own, family)
    ]
    proteins, unreviewed = tally.vector(2, "proteins")
    targets.sort(key=lambda score: -score.methods[own].curated)
    return Summary(own, proteins, unreviewed, features, targets, families)


def _counts_anything(score: MethodScore) -> bool:
    return bool(score.counts.curated or score.counts.fp)


def _feature(tally: Tally, scope: Scope, key: str, methods: list[str]) -> FeatureScore:
    proteins, thresholds = tally.vector(2, "threshold", key)
    rows = (tally.vector(3, "calibration", key, "", str(number)) for number in range(CALIBRATION_BINS))
    bins = [CalibrationBin(n, scores / MILLION / n, right / n) for n, scores, right in rows if n]
    gaps = sum(one.candidates * abs(one.score - one.right) for one in bins)
    return FeatureScore(
        feature=key,
        threshold=round((ratio(thresholds, proteins) or 0) / MILLION, 4),
        methods={method: _method(tally, scope, key, method) for method in methods},
        calibration=bins,
        calibration_error=ratio(gaps, sum(one.candidates for one in bins)),
    )


def _method(tally: Tally, scope: Scope, key: str, method: str) -> MethodScore:
    counts = Counts(*tally.vector(4, "counts", key, method))
    curve = _curve(tally.cell("curve", key, method))
    large = Counts(*tally.vector(4, "large", key, method))
    if method in _HALVES:
        return MethodScore(counts, curve, large)
    labelled, agreeing = tally.vector(2, "label", key, method)
    return MethodScore(
        counts,
        curve,
        large,
        family_mean=_family_mean(tally, scope, key, method),
        experimental=Counts(*tally.vector(3, "experimental", key, method)),
        by_identity={
            band: Counts(*tally.vector(3, "identity", key, method, band)) for band in IDENTITY_BANDS
        },
        label_accuracy=None if key == "DISULFID" else ratio(agreeing / MILLION, labelled),
        intervals=_intervals(tally, key, method),
    )


def _curve(cell: Mapping[int, int]) -> Curve:
    def at_or_above(strand: Strand) -> list[int]:
        return list(accumulate(cell.get(strand + step, 0) for step in reversed(range(len(THRESHOLDS)))))[::-1]

    right, wrong, positives, negatives = map(at_or_above, Strand)
    return Curve(right, wrong, _less(positives, right), _less(negatives, wrong))


def _less(these: list[int], those: list[int]) -> list[int]:
    return [this - that for this, that in zip(these, those, strict=True)]


def _by_method(tally: Tally, measure: str, key: str, part: str, methods: list[str]) -> dict[str, Counts]:
    return {method: Counts(*tally.vector(3, measure, key, method, part)) for method in methods}


def _target(tally: Tally, target: Target, methods: list[str], with_curves: bool) -> TargetScore:
    counts, curves = {}, {}
    for method in methods:
        name = (target.key, method, label_of(target))
        tp, fp, fn, tn = tally.vector(4, "target", *name)
        # A protein in which a target is neither curated nor a candidate was not tallied: it is all negatives.
        untallied = 0
        if method not in _HALVES:
            untallied = sum(tally.vector(4, "counts", target.key, method)) - (tp + fp + fn + tn)
        counts[method] = Counts(tp, fp, fn, tn + untallied)
        if with_curves:
            curve = _curve(tally.cell("target curve", *name))
            curves[method] = Curve(curve.tp, curve.fp, curve.fn, [tn + untallied for tn in curve.tn])
    return TargetScore(target, counts, curves)


def _family_mean(tally: Tally, scope: Scope, key: str, method: str) -> FamilyMean | None:
    cells = (
        tally.cells.get(("family", key, method, family))
        for family, members in scope.families.items()
        if members >= LARGE_FAMILY
    )
    families = [Counts(cell.get(0, 0), cell.get(1, 0), cell.get(2, 0)) for cell in cells if cell]
    families = [counts for counts in families if counts.curated]
    if not families:
        return None
    return FamilyMean(
        len(families),
        _mean(counts.precision for counts in families),
        _mean(counts.recall for counts in families),
        _mean(counts.f1 for counts in families),
    )


def _mean(figures: Iterable[float | None]) -> float | None:
    defined = [figure for figure in figures if figure is not None]
    return fmean(defined) if defined else None


def _intervals(tally: Tally, key: str, method: str) -> dict[str, Interval]:
    samples = _samples(tally, key, method)
    if not all(counts.curated for counts in samples):
        return {}  # so few clusters have the feature that a replicate missed them all
    figures: dict[str, list[float | None]] = {
        "precision": [counts.precision for counts in samples],
        "recall": [counts.recall for counts in samples],
        "f1": [counts.f1 for counts in samples],
    }
    if method != "best_hit":
        pairs = zip(figures["f1"], (counts.f1 for counts in _samples(tally, key, "best_hit")), strict=True)
        figures["f1_gain"] = [None if ours is None or base is None else ours - base for ours, base in pairs]

    intervals = {}
    for name, (value, *replicates) in figures.items():
        defined = [figure for figure in replicates if figure is not None]
        if value is not None and len(defined) > 1:
            low, *_, high = quantiles(defined, n=40, method="inclusive")
            intervals[name] = Interval(value, low, high)
    return intervals


def _samples(tally: Tally, key: str, method: str) -> list[Counts]:
    """The counts as observed, then those of each replicate."""
    flat = tally.vector(3 * REPLICATES, "bootstrap", key, method)
    replicates = (Counts(*flat[number::REPLICATES]) for number in range(REPLICATES))
    return [Counts(*tally.vector(3, "counts", key, method)), *replicates]
