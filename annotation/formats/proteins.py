"""Proteins from any file that holds them."""

from collections.abc import Iterable, Iterator

from annotation.formats.entries import Record
from annotation.formats.fasta import read_fasta
from annotation.formats.kinds import PROTEIN_KINDS, Kind
from annotation.formats.sources import Input, Problem, Report, Source, open_source
from learning.proteins import Protein


def read_proteins(inputs: Iterable[Input], report: Report) -> Iterator[Protein]:
    """Stream the proteins of several files, and report each broken record."""
    for given in inputs:
        with open_source(given, *PROTEIN_KINDS) as source:
            for record in read_records(source):
                if isinstance(record, Problem):
                    report(record)
                else:
                    yield record.protein


def read_records(source: Source, keep_text: bool = False) -> Iterator[Record | Problem]:
    """Every record of a file, in order. A reader is imported only for its format: some load slowly."""
    match source.kind:
        case Kind.FASTA:
            return read_fasta(source)
        case Kind.FLAT_FILE:
            from annotation.formats.flatfile import read_flat_file

            return read_flat_file(source, keep_text)
        case Kind.UNIPROT_XML:
            from annotation.formats.uniprot_xml import read_xml

            return read_xml(source)
        case Kind.UNIPROT_JSON:
            from annotation.formats.uniprot_json import read_json

            return read_json(source)
        case Kind.UNIPROT_TABLE | Kind.LABELS:
            from annotation.formats.uniprot_table import read_table

            return read_table(source)
    raise source.refusal(f"is {source.kind}, and holds no proteins")
