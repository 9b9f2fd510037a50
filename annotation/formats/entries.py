"""What the readers of UniProtKB's formats share, so that an entry is the same protein in each."""

import datetime
import re
from collections.abc import Collection, Iterable
from functools import lru_cache

from msgspec import Struct

from annotation.formats import limits
from learning.proteins import EXPERIMENTAL, Location, Protein

SIGNATURE_DATABASES = (
    "CDD", "FunFam", "Gene3D", "HAMAP", "NCBIfam", "PANTHER", "Pfam", "PIRSF", "PRINTS", "ProDom",
    "PROSITE", "SFLD", "SMART", "SUPFAM", "TIGRFAMs",
)  # fmt: skip

# What reading a malformed record raises, in Biopython and in the readers here.
RECORD_ERRORS = (ValueError, LookupError, TypeError, AttributeError, AssertionError, OverflowError)

_ACCESSION = re.compile(r"[^\s\x00-\x1f/]{1,64}")
_SIGNATURE = re.compile(
    r"(?:G3DSA:)?(?P<cath>\d+\.\d+\.\d+\.\d+(?::FF:\d+)?)"
    r"|(?P<other>(?:PF|PS|PR|PD|SM|SSF|PIRSF|TIGR|NF|SFLD[FGS]|cd|sd)\d+|PTHR\d+(?::SF\d+)?|MF_\d+(?:_[AB])?)"
    r"(?:\.\d+)?"
)
_EVIDENCE = re.compile(r" ?\{[^{}]*\}")
_HEDGE = re.compile(r" ?\((?:By similarity|Probable|Potential)\)")
_MOLECULE = re.compile(r"\[(.+?)\]: |([^.;{}=]+): ")


class Record(Struct, frozen=True, gc=False):
    """A protein, with what else its file says."""

    protein: Protein
    line: int = 0
    interpro_names: dict[str, str] = {}  # short names, by accession
    updated: datetime.date | None = None  # files name no release, so the newest of these stands for it
    text: str = ""  # the lines of a flat-file entry, where they are asked for
    lacking: frozenset[str] = frozenset()  # the protein's fields that a partial export leaves out


class CrossReferences(Struct, frozen=True, gc=False):
    interpro: tuple[str, ...] | None
    signatures: tuple[str, ...] | None
    go_terms: tuple[str, ...]
    interpro_names: dict[str, str]


def sort_references(references: Iterable[tuple[str, str, str]], known: bool) -> CrossReferences:
    """From (database, id, name). An entry without any cross-reference says nothing about its families.

    An InterPro entry is reached through a signature, so a record with the one and not the other is partial.
    """
    names, signatures, go_terms = {}, set(), set()
    for database, accession, name in references:
        if database == "GO":
            go_terms.add(accession)
        elif database == "InterPro":
            names[accession] = name.removesuffix(".")
        elif database in SIGNATURE_DATABASES and (signature := signature_accession(accession)):
            signatures.add(signature)
    return CrossReferences(
        interpro=tuple(sorted(names)) if known else None,
        signatures=tuple(sorted(signatures)) if known and (signatures or not names) else None,
        go_terms=tuple(sorted(go_terms)),
        interpro_names={accession: name for accession, name in names.items() if name not in ("", "-")},
    )


@lru_cache(maxsize=100_000)
def signature_accession(written: str) -> str:
    """A member database's accession as InterPro spells it; "" for others, such as Coil or mobidb-lite."""
    match = _SIGNATURE.fullmatch(written)
    return "" if match is None else match["other"] or f"G3DSA:{match['cath']}"


def check_entry(accession: str, sequence: str, length: int | None) -> None:
    """Raise ValueError unless the entry has a proper accession and a whole sequence of the stated length."""
    if not _ACCESSION.fullmatch(accession):
        raise ValueError(f"{accession[:80]!r} is no accession: one has up to 64 characters, no space or '/'")
    if not sequence:
        raise ValueError("the entry has no sequence")
    if not (sequence.isascii() and sequence.isalpha()):
        raise ValueError("the sequence holds characters that are not amino acids")
    if length is not None and length != len(sequence):
        raise ValueError(f"the sequence has {len(sequence)} residues, but the entry says {length}")
    if len(sequence) > limits.SEQUENCE_LENGTH:
        raise ValueError(f"the sequence is past the limit of {limits.SEQUENCE_LENGTH:,} residues")


def taxon_id(written: object) -> int:
    if not re.fullmatch(r"[0-9]{1,10}", str(written)) or int(str(written)) > limits.LARGEST_NUMBER:
        raise ValueError(f"{str(written)[:40]!r} is not an NCBI taxon id")
    return int(str(written))


def cause_of(error: Exception) -> str:
    """Why a record is broken, in words for its owner."""
    if isinstance(error, ValueError) and str(error):
        return str(error)[:200]
    return f"the entry lacks {error}" if isinstance(error, KeyError) else "the entry is malformed"


def without_evidence(text: str) -> str:
    return _EVIDENCE.sub("", text) if "{" in text else text


def organism_name(scientific: str, *others: str | None) -> str:
    """As on an OS line: "Homo sapiens (Human)"."""
    return (scientific + "".join(f" ({name})" for name in others if name)).rstrip(".")


def location(name: str, evidence: Iterable[str]) -> Location:
    return Location(name, any(EXPERIMENTAL in code for code in evidence))


def merge_locations(locations: Iterable[Location]) -> tuple[Location, ...]:
    """Each location once: a membrane is listed again for each topology."""
    experimental: dict[str, bool] = {}
    for each in locations:
        experimental[each.name] = each.experimental or experimental.get(each.name, False)
    return tuple(Location(*item) for item in experimental.items())


def is_canonical(molecule: str | None, displayed: Collection[str]) -> bool:
    """Whether a comment is about the entry's own sequence, and not another isoform or a cleaved chain."""
    return not molecule or molecule.removeprefix("Isoform ") in displayed


def displayed_isoforms(alternative_products: str) -> list[str]:
    """The name of the isoform that the entry shows, from the text of its ALTERNATIVE PRODUCTS."""
    isoforms = without_evidence(alternative_products).split("Name=")[1:]
    return [isoform.partition(";")[0] for isoform in isoforms if "Sequence=Displayed" in isoform]


def parse_locations(comments: Iterable[str], displayed: Collection[str]) -> tuple[Location, ...]:
    """From comments such as "Cell membrane {ECO:0000269}; Lipid-anchor. Nucleus. Note=..."."""
    found = []
    for comment in comments:
        text = comment.partition("Note=")[0].strip()
        if molecule := _MOLECULE.match(text):
            if not is_canonical(molecule[1] or molecule[2], displayed):
                continue
            text = text[molecule.end() :]
        for sentence in text.split(". "):
            place = sentence.partition(";")[0]
            if name := _HEDGE.sub("", without_evidence(place)).strip(" ."):
                found.append(location(name, [place]))
    return merge_locations(found)
