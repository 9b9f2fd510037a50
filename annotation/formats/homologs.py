"""The homolog searches that users have run themselves: tabular hits, and PSI-BLAST's profiles."""

import math
import re
from collections.abc import Iterator

from msgspec import Struct

from annotation.formats.fasta import accession_of
from annotation.formats.kinds import HIT_ROW
from annotation.formats.sources import Report, Source
from annotation.formats.tables import read_rows, whole_number

# BLAST and DIAMOND name the columns in different words. These are the ones that are read.
_STANDARD_FIELDS = re.compile(
    r"# Fields: query[^,]*, subject[^,]*, (% |percentage of )ident[^,]*, alignment length,([^,]*,){6}"
    r" (evalue|expected value), bit score",
    re.IGNORECASE,
)
_AMINO_ACIDS = 20
_NUMBER = re.compile(r"-?[0-9]{1,3}")  # columns of three characters run together, as in "-9-10"
_PSSM_ROW = re.compile(r"\s*([0-9]{1,9}) +([A-Z*]) (.*)")


class Hit(Struct, frozen=True, gc=False):
    query: str
    subject: str  # the accession
    identity: float  # a fraction
    length: int
    evalue: float
    bits: float


class Pssm(Struct, frozen=True):
    sequence: str
    letters: str  # the order of the columns
    scores: tuple[tuple[int, ...], ...]  # a row for each residue
    percentages: tuple[tuple[int, ...], ...]


def read_hits(source: Source, report: Report) -> Iterator[Hit]:
    """BLAST's and DIAMOND's output formats 6 and 7, which begin with the twelve standard columns."""
    if "# Fields:" in source.head and not _STANDARD_FIELDS.search(source.head):
        raise source.refusal("does not begin with the twelve standard columns: use -outfmt 6")
    first = HIT_ROW.search(source.head)
    lines = ("" if line.startswith("# ") else line for line in source.lines())
    started = False
    for line, cells in read_rows(source, lines, first[1] if first else "\t"):
        try:
            hit = _hit(cells)
        except (ValueError, IndexError):
            if started or any(map(str.isdigit, cells)):  # users add a header
                report(source.broken_line(line, "the row lacks the twelve standard columns", cells[0]))
        else:
            started = True
            yield hit


def _hit(cells: list[str]) -> Hit:
    identity, evalue = (float(cells[column].replace(",", ".")) for column in (2, 10))
    # A bit score has one decimal at most, so three digits after a separator are thousands.
    bits = float(re.sub(r"[,. ](?=\d{3}(?![\de]))", "", cells[11].lower()).replace(",", "."))
    if not (0 <= identity <= 100 and 0 <= evalue < math.inf and math.isfinite(bits)):
        raise ValueError
    # NCBI's copy of Swiss-Prot adds a version to the accession.
    subject = re.sub(r"^((?:sp|tr)\|\w+)\.\d+\|", r"\1|", cells[1])
    return Hit(
        accession_of(cells[0]), accession_of(subject), identity / 100, whole_number(cells[3]), evalue, bits
    )


def read_pssm(source: Source) -> Pssm:
    """The file that `psiblast -out_ascii_pssm` writes."""
    letters, residues, finished = "", [], False
    rows: list[tuple[int, ...]] = []
    for number, line in enumerate(source.lines(), 1):
        words = line.split()
        if len(words) == 2 * _AMINO_ACIDS and all(len(word) == 1 and word.isalpha() for word in words):
            if letters:
                raise source.refusal("holds several matrices: give one file for each protein")
            letters = "".join(words[:_AMINO_ACIDS])
        elif letters and (match := _PSSM_ROW.match(line)):
            numbers = tuple(map(int, _NUMBER.findall(match[3])))
            if len(numbers) < 2 * _AMINO_ACIDS or int(match[1]) != len(rows) + 1:
                raise source.refusal(f"is damaged or truncated: line {number} is not the matrix's next row")
            residues.append(match[2].replace("*", "X"))
            rows.append(numbers)
        finished = finished or "Lambda" in words
    if not (rows and finished):
        raise source.refusal("is truncated: the lines on K and Lambda do not follow its matrix")
    return Pssm(
        sequence="".join(residues),
        letters=letters,
        scores=tuple(row[:_AMINO_ACIDS] for row in rows),
        percentages=tuple(row[_AMINO_ACIDS : 2 * _AMINO_ACIDS] for row in rows),
    )
