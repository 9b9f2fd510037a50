"""The Gene Ontology: its terms (OBO) and annotations (GAF 2.1 and 2.2)."""

import re
from collections import defaultdict
from collections.abc import Iterator

from msgspec import Struct

from annotation.formats.sources import Report, Source

_GAF_COLUMNS = 15  # of 17: the last two are optional, and editors trim their tabs
_TAG = re.compile(
    r"^[ \t]*(id|name|namespace|is_a|relationship(?=: *part_of)|alt_id|is_obsolete|replaced_by):"
    r"(?: *part_of)?[ \t]*(.*)",
    re.MULTILINE,
)


class GoTerm(Struct, frozen=True, gc=False):
    id: str
    name: str
    namespace: str  # "cellular_component", "molecular_function" or "biological_process"
    parents: tuple[str, ...]  # by is_a and part_of, along which annotations propagate
    alt_ids: tuple[str, ...]
    obsolete: bool
    replaced_by: str  # "" if there is no replacement


def read_gaf(source: Source, report: Report) -> Iterator[tuple[str, str, str]]:
    """Each annotation as (accession, term, evidence code). Repeats are kept: term frequency counts them."""
    started = False
    for number, line in enumerate(source.lines(), 1):
        cells = line.split("\t", 7)
        if (
            len(cells) == 8
            and cells[7].count("\t") >= _GAF_COLUMNS - 8
            and len(term := cells[4].strip()) == 10
            and term.startswith("GO:")
            and (accession := cells[1].strip())
            and not line.startswith("!")
        ):
            started = True
            if "NOT" not in cells[3].upper():
                yield accession, term, cells[6].strip()
        elif line.strip() and not line.lstrip('"').startswith("!") and (started or "GO:" in line):
            report(source.broken_line(number, "the row is not 15 to 17 columns with a GO id in the fifth"))


def read_obo(source: Source) -> Iterator[GoTerm]:
    """The terms, in order. A file that names a parent and does not hold it was cut short, and is refused."""
    defined: set[str] = set()
    named: set[str] = set()
    for piece in source.pieces("\n["):
        for stanza in ("\n" + piece).split("\n["):
            if stanza.startswith("Term]"):
                term = _term(stanza, source)
                defined.add(term.id)
                named.update(parent for parent in term.parents if parent.startswith("GO:"))
                yield term
    if not defined:
        raise source.refusal("holds no terms")
    if missing := named - defined:
        raise source.refusal(f"is truncated: it lacks {len(missing):,} parent terms, such as {min(missing)}")


def _term(stanza: str, source: Source) -> GoTerm:
    values = defaultdict(list)
    for tag, value in _TAG.findall(stanza):
        if words := value.split():
            values[tag].append(value.strip() if tag == "name" else words[0])
    if not values["id"]:
        raise source.refusal("is damaged or truncated: a term has no id")
    return GoTerm(
        id=values["id"][0],
        name="".join(values["name"][:1]),
        namespace="".join(values["namespace"][:1]),
        parents=tuple(values["is_a"] + values["relationship"]),
        alt_ids=tuple(values["alt_id"]),
        obsolete="true" in values["is_obsolete"],
        replaced_by="".join(values["replaced_by"][:1]),
    )
