"""InterPro's lists: the entries' names and types, their hierarchy, and their GO terms."""

import re
from collections.abc import Iterator

from msgspec import Struct

from annotation.formats.sources import Report, Source
from annotation.formats.tables import matching_lines, read_rows

_ENTRY = re.compile(r"IPR\d{6}")
_FIRST_ENTRY = re.compile(r'IPR\d{6}"? *([\t,;|])')
_BRANCH = re.compile(r"((?:--)*)(IPR\d{6})::(.*?)::.*")
_MAPPING = re.compile(r"InterPro:(IPR\d{6}) .*; (GO:\d{7})")


class InterProName(Struct, frozen=True, gc=False):
    accession: str
    type: str  # as entry.list spells it: "Family", "Active_site"
    name: str


def read_entry_list(source: Source, report: Report) -> Iterator[InterProName]:
    first = _FIRST_ENTRY.search(source.head)
    started = False
    for line, cells in read_rows(source, source.lines(), first[1] if first else "\t"):
        if _ENTRY.fullmatch(cells[0]) and len(cells) >= 3 and all(cells[:3]):
            started = True
            yield InterProName(*cells[:3])
        elif started:
            report(source.broken_line(line, "the row is not an accession, a type and a name"))


def read_hierarchy(source: Source, report: Report) -> Iterator[tuple[str, str, str]]:
    """Each entry of ParentChildTreeFile.txt, with its parent ("" for a root) and its name."""
    path: list[str] = []
    for line, match in matching_lines(source, _BRANCH, report, "like 'IPR000008::C2 domain::'"):
        depth, accession = len(match[1]) // 2, match[2]
        if depth > len(path):
            report(source.problem(line, "the entry's parent is missing", accession))
            continue
        path[depth:] = [accession]
        yield accession, path[depth - 1] if depth else "", match[3]


def read_interpro2go(source: Source, report: Report) -> Iterator[tuple[str, str]]:
    """Pairs of an InterPro entry and a GO term."""
    for _, match in matching_lines(source, _MAPPING, report, "a mapping of an InterPro entry to a GO term"):
        yield match[1], match[2]
