"""The confusion matrix of a localization run, shaded for reading."""

import math

from msgspec import Struct

from learning.localization.results import ClassScores, Report

SHADES = 5


class Cell(Struct, frozen=True):
    count: int
    right: bool
    shade: int  # 0 to SHADES, by its share of the row


class Row(Struct, frozen=True):
    scores: ClassScores
    cells: list[Cell]  # one per class, and a last for unknown


def confusion_rows(report: Report) -> list[Row]:
    def cell(count: int, total: int, right: bool) -> Cell:
        # The root keeps the small counts off the diagonal, which are the point of the table, visible.
        return Cell(count, right, math.ceil(SHADES * math.sqrt(count / total)) if count else 0)

    return [
        Row(scores, [cell(count, sum(counts), row == column) for column, count in enumerate(counts)])
        for row, (scores, counts) in enumerate(zip(report.classes, report.confusion, strict=True))
    ]
