"""Localizations as TSV, and an evaluation as text."""

from collections.abc import Sequence

from msgspec.structs import astuple

from annotation.formats.spreadsheet import tsv_line
from annotation.management.tables import table
from learning.localization.results import UNKNOWN, Localization, Report
from learning.localization.settings import METHOD_NAMES

_COLUMNS = (
    "protein", "location", "score", "method", "homolog", "identity", "evalue", "go_terms", "lookup", "note",
)  # fmt: skip


def tsv_header(locations: Sequence[str]) -> str:
    return tsv_line([*_COLUMNS, *(f"p({location})" for location in locations)])


def tsv_row(result: Localization, locations: Sequence[str]) -> str:
    nearest = astuple(result.homologs[0]) if result.homologs else (None,) * 3
    terms = "; ".join(f"{each.term} {each.name}".strip() for each in result.terms)
    evidence = (result.method, *nearest, terms, "yes" if result.lookup else "no", result.note)
    probabilities = map(result.probabilities.get, locations)
    return tsv_line([result.protein, result.location, result.score, *evidence, *probabilities])


def describe_report(report: Report) -> str:
    source = "By accession: a look-up of known annotation, not a prediction." if report.lookup else ""
    if not report.lookup:
        above = f", or homologs above {report.max_identity:.0%} identity" if report.max_identity else ""
        source = f"No protein was given the GO terms of its own entry or of an identical sequence{above}."
    low, high = report.interval
    lines = [
        f"{METHOD_NAMES[report.method]}, {report.protocol}: {report.proteins:,} "
        f"{'simulated ' * report.simulated}proteins.",
        source,
        f"Accuracy {report.accuracy:.1%} (95% interval {low:.1%} to {high:.1%}). "
        f"Left unknown, and counted as wrong: {report.unknown:.1%}.",
        f"Calibration error: {report.calibration_error:.3f}.",
    ]
    names = [f"{number} {each.location}" for number, each in enumerate(report.classes, 1)]
    figures = (
        (name, f"{each.proteins:,}", *(f"{figure:.3f}" for figure in (each.precision, each.recall, each.mcc)))
        for name, each in zip(names, report.classes, strict=True)
    )
    matrix = ((name, *map(str, row)) for name, row in zip(names, report.confusion, strict=True))
    return "\n\n".join(
        [
            "\n".join(lines),
            table(("Location", "Proteins", "Precision", "Recall", "MCC"), figures),
            table(("True \\ predicted", *map(str, range(1, len(names) + 1)), UNKNOWN), matrix),
        ]
    )
