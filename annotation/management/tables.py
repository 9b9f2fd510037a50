"""Tables for a terminal, and a cross-validation's figures laid out in them."""

from collections.abc import Iterable, Iterator, Sequence

from learning.evaluation.summary import (
    LARGE_FAMILY,
    METHODS,
    Counts,
    FeatureScore,
    Interval,
    MethodScore,
    Summary,
    TargetScore,
)

_COUNTS = ("TP", "FP", "FN", "TN", "Precision", "Recall", "F1", "FP rate")
_FIGURES = ("Precision", "Recall", "F1")
_SHOWN_THRESHOLDS = (0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95)
_TARGETS_SHOWN = 15
_LONGEST_TARGET = 50


def table(header: Sequence[str], rows: Iterable[Sequence[str]], left: int = 1) -> str:
    """The first `left` columns are words, and the others numbers."""
    lines = [header, *rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join(
        "  ".join(
            cell.ljust(width) if number < left else cell.rjust(width)
            for number, (cell, width) in enumerate(zip(line, widths, strict=True))
        ).rstrip()
        for line in lines
    )


def evaluation_tables(summary: Summary, details: bool) -> Iterator[str]:
    for feature in summary.features:
        yield _overview(feature, summary.method)
        if details:
            yield from _details(feature, summary.method)
    if details:
        yield target_table("The commonest targets", summary.targets[:_TARGETS_SHOWN], summary.method)


def target_table(title: str, scores: Iterable[TargetScore], method: str) -> str:
    rows = (
        (
            str(score.target)[:_LONGEST_TARGET],
            *_counts(score.methods[method])[:3],
            *_figures(score.methods[method]),
            _figure(score.methods["best_hit"].f1),
        )
        for score in scores
    )
    return table((title, *_COUNTS[:3], *_FIGURES, "Best hit F1"), rows)


def _overview(feature: FeatureScore, method: str) -> str:
    own = feature.methods[method]
    rows = ((METHODS[name], *_counts(score.counts)) for name, score in feature.methods.items())
    lines = [table((f"{feature.feature} at {feature.threshold:.2f}", *_COUNTS), rows)]
    if f1 := own.intervals.get("f1"):
        gain = own.intervals.get("f1_gain")
        over = f", {_interval(gain, '+')} against the best hit" if gain else ""
        lines.append(f"{METHODS[method]}: F1 {_interval(f1)}{over}; 95% intervals.")
    if mean := own.family_mean:
        large = own.large_families
        lines.append(
            f"In InterPro entries of {LARGE_FAMILY} or more members: precision {_figure(large.precision)}, "
            f"recall {_figure(large.recall)}; mean of the {mean.families} entries: "
            f"{_figure(mean.precision)}, {_figure(mean.recall)}."
        )
    if own.label_accuracy is not None:
        label = "ligand" if feature.feature == "BINDING" else "description"
        lines.append(f"Right {label}: {_figure(own.label_accuracy)} of the rightly placed sites.")
    if feature.calibration_error is not None and method == "combined":
        lines.append(f"Calibration error: {_figure(feature.calibration_error)}.")
    return "\n".join(lines)


def _details(feature: FeatureScore, method: str) -> Iterator[str]:
    curves = {name: score.curve for name, score in feature.methods.items() if name != "best_hit"}
    yield table(
        (f"{feature.feature} precision / recall", *(METHODS[name] for name in curves)),
        (
            (f"at {threshold:.2f}", *(" / ".join(_figures(c.at(threshold))[:2]) for c in curves.values()))
            for threshold in _SHOWN_THRESHOLDS
        ),
    )
    own, best_hit = (_subsets(feature.methods[name]) for name in (method, "best_hit"))
    yield table(
        (f"{feature.feature} by nearest training protein", "Sites", *_FIGURES, "Best hit F1"),
        (
            (name, f"{counts.curated:,}", *_figures(counts), _figure(best_hit[name].f1))
            for name, counts in own.items()
        ),
    )


def _subsets(score: MethodScore) -> dict[str, Counts]:
    return score.by_identity | {"any, experimental sites only": score.experimental or Counts()}


def _counts(counts: Counts) -> tuple[str, ...]:
    rate = counts.false_positive_rate
    numbers = (f"{number or 0:,}" for number in (counts.tp, counts.fp, counts.fn, counts.tn))
    return *numbers, *_figures(counts), "-" if rate is None else f"{rate:.2g}"


def _figures(counts: Counts) -> tuple[str, ...]:
    return _figure(counts.precision), _figure(counts.recall), _figure(counts.f1)


def _figure(value: float | None) -> str:
    return "-" if value is None else f"{value:.3f}"


def _interval(interval: Interval, sign: str = "") -> str:
    return f"{interval.value:{sign}.3f} ({interval.low:{sign}.3f} to {interval.high:{sign}.3f})"
