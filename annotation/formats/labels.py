"""A table of proteins with their known subcellular location."""

import unicodedata
from collections.abc import Iterator

from msgspec import Struct

from annotation.formats.fasta import accession_of
from annotation.formats.headers import ACCESSION_COLUMNS, LABEL_COLUMNS, PROTEIN_COLUMNS
from annotation.formats.sequences import clean_sequence
from annotation.formats.sources import Report, Source
from annotation.formats.tables import Table
from annotation.formats.uniprot_table import interpro_entries
from learning.proteins import Protein


class Labelled(Struct, frozen=True, gc=False):
    protein: Protein  # with the sequence "" if the table gives none
    location: str


def read_labels(source: Source, report: Report, located: bool = True) -> Iterator[Labelled]:
    """Locations that differ only in letter case or spacing are one class, spelled as it first appears.

    Unless `located`, a row may lack its location.
    """
    table = Table(source, LABEL_COLUMNS)
    columns = [
        table.column(*names)
        for names in (ACCESSION_COLUMNS + PROTEIN_COLUMNS, LABEL_COLUMNS, ["sequence"], ["interpro"])
    ]
    spellings: dict[str, str] = {}
    for line, cells in table:
        name, location, typed, families = ("" if column is None else cells[column] for column in columns)
        try:
            table.check_width(cells)
            if not name or (located and not location):
                raise ValueError("the row lacks its protein or its location")
            protein = _protein(name, typed, None if columns[3] is None else families)
        except ValueError as error:
            report(source.broken_line(line, str(error), name))
        else:
            location = " ".join(unicodedata.normalize("NFKC", location).split()).rstrip(".")
            yield Labelled(protein, spellings.setdefault(location.casefold(), location))


def _protein(name: str, typed: str, families: str | None) -> Protein:
    sequence, note, usable = clean_sequence(typed) if typed else ("", "", True)
    if not usable:
        raise ValueError(note)
    interpro = None if families is None else interpro_entries(families)
    return Protein(accession_of(name), sequence, interpro=interpro, known_keys=(), note=note)
