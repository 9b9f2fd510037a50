"""InterPro's lists: the entries' names and types, their hierarchy, and their GO terms."""

import re
from collections.abc import Iterator

from msgspec import Struct

from annotation.formats.sources import Report, Source
from annotation.formats.tables import Table, matching_lines

_LIST_COLUMNS = ("entryac", "entrytype", "entryname")
_ENTRY = re.compile(r"IPR\d{6}")
_BRANCH = re.compile(r"((?:--)*)(IPR\d{6})::(.*?)::.*")
_MAPPING = re.compile(r"InterPro:(IPR\d{6}) .*; (GO:\d{7})")


class InterProName(Struct, frozen=True, gc=False):
    accession: str
    type: str  # as entry.list spells it: "Family", "Active_site"
    name: str


def read_entry_list(source: Source, report: Report) -> Iterator[InterProName]:
    table = Table(source, ["entryac"])
    columns = [table.names.index(name) for name in _LIST_COLUMNS if name in table.names]
    if len(columns) < len(_LIST_COLUMNS):
        raise source.refusal("lacks one of the columns ENTRY_AC, ENTRY_TYPE and ENTRY_NAME")
    for line, cells in table:
        accession, type_, name = (cells[column] for column in columns)
        if _ENTRY.fullmatch(accession) and type_ and name:
            yield InterProName(accession, type_, name)
        else:
            report(source.broken_line(line, "the row lacks its accession, type or name", accession))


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
