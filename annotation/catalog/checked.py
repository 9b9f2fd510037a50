"""A folder of checked batches: what one step made of a file or of a piece of one, and what it found wrong."""

import datetime
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec
from msgspec import Struct

from annotation.catalog.batches import Batch
from annotation.formats.sources import Problem
from learning.folders import atomic_folder

PROBLEMS_KEPT = 1000


class Findings(Struct):
    kind: str = ""  # of the file, as in "This file is ..."
    records: int = 0  # that can be stored
    broken: int = 0
    inactive: int = 0
    problems: list[str] = []  # the first ones
    updated: datetime.date | None = None  # the newest entry's last change
    batches: list[str] = []  # names in the folder, in the order of writing
    pieces: list[str] = []  # names in the folder, for other steps to parse

    def absorb(self, piece: "Findings") -> None:
        self.records += piece.records
        self.broken += piece.broken
        self.inactive += piece.inactive
        self.problems += piece.problems[: PROBLEMS_KEPT - len(self.problems)]
        self.saw_change(piece.updated)

    def saw_change(self, date: datetime.date | None) -> None:
        if date and (self.updated is None or date > self.updated):
            self.updated = date


class Checked:
    """Such a folder while it is being filled."""

    def __init__(self, folder: Path, file: str) -> None:
        self.file = file
        self.findings = Findings()
        self._folder = folder

    def report(self, problem: Problem) -> None:
        if problem.inactive:
            self.findings.inactive += 1
        else:
            self.findings.broken += 1
        if len(self.findings.problems) < PROBLEMS_KEPT:
            self.findings.problems.append(str(problem))

    def add(self, batch: Batch) -> None:
        self.new_batch(type(batch).__name__).write_bytes(msgspec.json.encode(batch))

    def new_batch(self, suffix: str) -> Path:
        return self._new(self.findings.batches, suffix)

    def new_piece(self) -> Path:
        return self._new(self.findings.pieces, "piece.gz")

    def _new(self, names: list[str], suffix: str) -> Path:
        names.append(f"{len(names)}.{suffix}")
        return self._folder / names[-1]


@contextmanager
def filling(folder: Path, file: str) -> Iterator[Checked]:
    with atomic_folder(folder) as draft:
        checked = Checked(draft, file)
        yield checked
        (draft / "findings.json").write_bytes(msgspec.json.encode(checked.findings))


def findings_of(folder: Path) -> Findings:
    return msgspec.json.decode((folder / "findings.json").read_bytes(), type=Findings)
