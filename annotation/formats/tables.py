"""The rows of a table, as its maker or a spreadsheet wrote them."""

import csv
import re
from collections.abc import Collection, Iterable, Iterator
from itertools import chain, islice

from annotation.formats import limits
from annotation.formats.headers import HEADER_LINES, column_name, find_header
from annotation.formats.sources import Report, Source

csv.field_size_limit(limits.RECORD_SIZE)


class Table:
    """A table with a header that has one of the wanted columns."""

    def __init__(self, source: Source, wanted: Collection[str]) -> None:
        lines = source.lines()
        first = list(islice(lines, HEADER_LINES))
        header = find_header(first, wanted)
        if header is None:
            raise source.refusal(f"has no header row with a column named {' or '.join(wanted)}")
        self.names = header.names
        self._source = source
        self._rows = read_rows(
            source, chain(first[header.index + 1 :], lines), header.separator, header.index + 1
        )

    def column(self, *names: str) -> int | None:
        """The index of the first of these columns that the table has."""
        return next((self.names.index(name) for name in names if name in self.names), None)

    def check_width(self, cells: list[str]) -> None:
        """Raise ValueError for a row whose cells have shifted."""
        if any(cells[len(self.names) :]):
            raise ValueError(f"the row has {len(cells)} cells, but the header has {len(self.names)}")

    def __iter__(self) -> Iterator[tuple[int, list[str]]]:
        """Each row with its line number. A short row is filled up, as editors trim empty cells."""
        width = len(self.names)
        for line, cells in self._rows:
            if column_name(cells[0]) == self.names[0] and tuple(map(column_name, cells)) == self.names:
                continue  # pages of an export, joined with their headers
            if len(cells) < width:
                self._source.check_finished(line, f"only {len(cells)} of the {width} columns")
            yield line, cells + [""] * (width - len(cells))


def read_rows(
    source: Source, lines: Iterable[str], separator: str, lines_before: int = 0
) -> Iterator[tuple[int, list[str]]]:
    """The trimmed cells of each row that has any, with its line number. Comments begin with "#"."""
    reader = csv.reader((line + "\n" for line in lines), delimiter=separator, skipinitialspace=True)
    line = lines_before + 1
    try:
        for row in reader:
            cells = [cell.strip() for cell in row]
            if lines_before + reader.line_num > line and any(_holds_rows(cell, separator) for cell in row):
                raise source.refusal(f"has a quotation mark on line {line} that is not closed")
            if any(cells[1:]) or (any(cells) and not cells[0].startswith(("#", "```"))):
                yield line, cells
            line = lines_before + reader.line_num + 1
    except csv.Error as error:
        raise source.refusal(f"cannot be read as a table at line {line}: {error}") from error


def _holds_rows(cell: str, separator: str) -> bool:
    """A quoted cell may hold line breaks, but one that holds whole rows comes from a stray quote."""
    return cell.endswith("\n") or (separator == "\t" and "\t" in cell.partition("\n")[2])


def whole_number(cell: str) -> int:
    """A spreadsheet may have given it thousands separators or decimals. Raises ValueError."""
    match = re.fullmatch(r"(\d{1,9}|\d{1,3}(?:[,.'\s]\d{3})+)(?:[.,]00?)?", cell)
    if match is None:
        raise ValueError(f"{cell[:40]!r} is not a whole number")
    return int(re.sub(r"\D", "", match[1]))


def matching_lines(
    source: Source, pattern: re.Pattern[str], report: Report, expected: str
) -> Iterator[tuple[int, re.Match[str]]]:
    """For a file with a record on each line, and comments behind "!"."""
    for number, line in enumerate(map(str.strip, source.lines()), 1):
        if match := pattern.fullmatch(line):
            yield number, match
        elif line and not line.startswith("!"):
            report(source.broken_line(number, f"the line is not {expected}"))
