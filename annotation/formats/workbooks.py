"""An Excel workbook as tab-separated text, so that every table can come as one."""

import csv
import datetime
import shutil
import tempfile
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, islice
from typing import IO

import openpyxl

from annotation.formats import limits
from annotation.formats.headers import HEADER_LINES
from annotation.formats.kinds import Kind, tell_kind
from learning.errors import Refusal

_CELL_LENGTH = 32_767  # Excel cuts longer text off
_ROWS = 1_048_576  # Excel's last row


@contextmanager
def workbook_as_text(name: str, stream: IO[bytes]) -> Iterator[IO[str]]:
    """The first sheet that holds a known table; a cover sheet may come before it."""
    with tempfile.TemporaryFile() as archive, tempfile.TemporaryFile("w+", encoding="utf-8") as text:
        shutil.copyfileobj(stream, archive)  # a zip archive is read from its end
        try:
            allowed = min(
                limits.WORKBOOK_SIZE, limits.UNPACKING_ALLOWANCE + limits.UNPACKING_RATIO * archive.tell()
            )
            _check_size(name, _unpacked_size(name, archive), allowed)
            with warnings.catch_warnings(action="ignore"):  # about styles, which are of no use here
                _write_table(name, archive, text, allowed)
        except Refusal:
            raise
        except Exception as error:  # openpyxl passes on whatever its zip and XML parsers raise
            raise Refusal(f"{name} is a truncated or damaged workbook: {error}.") from error
        text.seek(0)
        yield text


def _unpacked_size(name: str, archive: IO[bytes]) -> int:
    with zipfile.ZipFile(archive) as members:
        if "xl/workbook.xml" not in members.namelist():
            raise Refusal(f"{name} is a zip archive or a document, but no .xlsx workbook: give a text file.")
        return sum(member.file_size for member in members.infolist())


def _check_size(name: str, size: int, allowed: int) -> None:
    if size > allowed:
        raise Refusal(f"{name} unpacks to more than {allowed:,} bytes, the limit for a workbook of its size.")


def _write_table(name: str, archive: IO[bytes], text: IO[str], allowed: int) -> None:
    writer = csv.writer(text, delimiter="\t", lineterminator="\n")
    for sheet in openpyxl.load_workbook(archive, read_only=True, data_only=True).worksheets:
        sheet.reset_dimensions()  # some programs write wrong ones
        rows = ([_cell(name, value) for value in row] for row in islice(sheet.values, _ROWS))
        first = list(islice(rows, HEADER_LINES))
        if isinstance(tell_kind("".join("\t".join(row) + "\n" for row in first)), Kind):
            size = 0
            for row in chain(first, rows):  # empty cells and repeated strings take no room in the archive
                size += writer.writerow(row)
                _check_size(name, size, allowed)
            return
    raise Refusal(f"{name} has no sheet with a table that sitepred reads.")


def _cell(name: str, value: object) -> str:
    if isinstance(value, datetime.datetime):
        return value.date().isoformat()
    text = "" if value is None else str(value)
    if len(text) == _CELL_LENGTH and text.isalpha():
        raise Refusal(f"{name} has a sequence that Excel cut off at {_CELL_LENGTH:,} residues: use TSV.")
    return text
