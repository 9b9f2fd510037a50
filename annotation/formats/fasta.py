"""FASTA, as programs write it and as people paste it."""

import re
from collections.abc import Iterator

from annotation.formats import limits
from annotation.formats.entries import Record
from annotation.formats.sequences import clean_sequence
from annotation.formats.sources import Problem, Source
from learning.proteins import Protein

UNNAMED = "sequence"

_UNIPROT_ID = re.compile(r"(sp|tr)\|([A-Z0-9]{6,10}(?:-\d+)?)\|([^|]*)")
_FIELD = re.compile(r"(?:^| )(OS|OX|GN|PE|SV)=")
_COMMENT = re.compile(r"^[;#].*", re.MULTILINE)
_QUOTED_HEADER = re.compile(r'^"(>.*)"[ \t]*$', re.MULTILINE)  # as a spreadsheet saves one with a comma
_HEADER = re.compile(r"\n[ \t]*>")


def read_fasta(source: Source) -> Iterator[Record | Problem]:
    """One record for each header. A record that cannot be predicted is kept, marked as unusable."""
    line = 0
    for number, piece in enumerate(source.pieces("\n>")):
        if '">' in piece:
            piece = _QUOTED_HEADER.sub(r"\1", piece)
        before, *texts = _HEADER.split(piece if number else "\n" + piece)
        if _COMMENT.sub("", before).strip():
            protein = _protein(UNNAMED, before)
            if not texts or (protein.usable and before.strip().isupper()):
                yield Record(protein, 1)
            else:
                yield source.problem(1, "the text before the first '>' was left out")
        line += before.count("\n")
        for text in texts:
            line += 1
            header, _, body = text.partition("\n")
            yield Record(_protein(header.strip() or f"{UNNAMED}_at_line_{line}", body), line)
            line += text.count("\n")


def accession_of(name: str) -> str:
    """The accession inside UniProt's "sp|P06733|ENOA_HUMAN"; any other id as it is."""
    match = _UNIPROT_ID.fullmatch(name)
    return match[2] if match else name


def _protein(header: str, body: str) -> Protein:
    name, *rest = header.split(None, 1)
    sequence, note, usable = clean_sequence(_COMMENT.sub("", body) if ";" in body or "#" in body else body)
    if len(name) > limits.IDENTIFIER_LENGTH:
        name, note, usable = name[:80], f"the id is over {limits.IDENTIFIER_LENGTH:,} characters", False
    if not rest and "|" not in name:
        return Protein(name, sequence, known_keys=(), note=note, usable=usable)
    title, *parts = _FIELD.split(rest[0] if rest else "")
    fields = dict(zip(parts[::2], parts[1::2], strict=True))
    taxon = re.match(r"[0-9]{1,9}\b", fields.get("OX", ""))
    uniprot = _UNIPROT_ID.fullmatch(name)
    plain_title = title.removesuffix(" (Fragment)").removesuffix(" (Fragments)")
    return Protein(
        accession=uniprot[2] if uniprot else name,
        sequence=sequence,
        identifier=uniprot[3] if uniprot else "",
        name=plain_title,
        reviewed=bool(uniprot and uniprot[1] == "sp"),
        fragment=plain_title != title,
        organism=fields.get("OS", ""),
        taxon_id=int(taxon[0]) if taxon else None,
        known_keys=(),
        note=note,
        usable=usable,
    )
