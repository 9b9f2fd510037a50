"""Cells that stay text when a spreadsheet opens them."""

import re
from collections.abc import Iterable

_CONTROLS = re.compile(r"[\x00-\x1f\x7f\x85\u2028\u2029]")


def text_cell(text: str) -> str:
    """On one line, and behind an apostrophe if it would be read as a formula."""
    if not text.isprintable():
        text = _CONTROLS.sub(" ", text)
    return "'" + text if text.lstrip().startswith(("=", "+", "-", "@")) else text


def tsv_cell(text: str) -> str:
    """A quotation mark has a meaning only at the start of a cell, so other cells are never quoted."""
    text = text_cell(text)
    return '"' + text.replace('"', '""') + '"' if text.startswith('"') else text


def tsv_line(cells: Iterable[object]) -> str:
    """One row, with its line end. None is an empty cell."""
    texts = (tsv_cell(cell) if isinstance(cell, str) else "" if cell is None else str(cell) for cell in cells)
    return "\t".join(texts) + "\n"
