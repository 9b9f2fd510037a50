"""The header row of a table, wherever and however a spreadsheet has saved it."""

import csv
import re
import unicodedata
from collections.abc import Collection, Sequence

from msgspec import Struct

SEPARATORS = "\t,;|"
HEADER_LINES = 50  # a title, notes and empty rows may come first

ACCESSION_COLUMNS = ("entry", "accession")
PROTEIN_COLUMNS = ("protein", "proteinid", "id", "name")
LABEL_COLUMNS = ("location", "localization", "localisation", "label")


class Header(Struct, frozen=True):
    index: int  # of its line
    separator: str
    names: tuple[str, ...]  # by `column_name`


def column_name(label: str) -> str:
    """Lower case, letters and digits only: "Active site" is "activesite"."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", label).casefold())


def find_header(lines: Sequence[str], wanted: Collection[str]) -> Header | None:
    """The widest of the first rows that have a wanted column. A note above the table may have one too."""
    headers = []
    for index, line in enumerate(lines[:HEADER_LINES]):
        for separator in SEPARATORS:
            cells = next(csv.reader([line[:50_000]], delimiter=separator, skipinitialspace=True), [])
            names = tuple(map(column_name, cells))
            if any(name in wanted for name in names):
                headers.append(Header(index, separator, names))
    return max(headers, key=lambda header: sum(map(bool, header.names)), default=None)
