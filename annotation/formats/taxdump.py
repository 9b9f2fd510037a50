"""NCBI's taxonomy, from the archive taxdump.tar.gz."""

import tarfile
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import PurePosixPath
from typing import IO

from msgspec import Struct

from annotation.formats import limits
from annotation.formats.sources import Source

_OTHER_NAMES = frozenset({"synonym", "equivalent name", "common name", "genbank common name"})


class TaxonNode(Struct, frozen=True, gc=False):
    id: int
    parent: int  # the root is its own parent
    rank: str
    name: str
    other_names: tuple[str, ...]  # synonyms and common names
    merged_ids: tuple[int, ...]  # older ids that now mean this taxon


def read_taxdump(source: Source) -> Iterator[TaxonNode]:
    """The archive's members come in any order, so they are all read before the first taxon is given."""
    nodes: dict[int, tuple[int, str]] = {}
    names: dict[int, str] = {}
    others, merged = defaultdict(list), defaultdict(list)
    ranks: dict[str, str] = {}
    try:
        for member, cells in _rows(source):
            taxon = int(cells[0])
            if member == "nodes.dmp":
                nodes[taxon] = (int(cells[1]), ranks.setdefault(cells[2], cells[2]))
            elif member == "merged.dmp":
                merged[int(cells[1])].append(taxon)
            elif cells[3] == "scientific name":
                names[taxon] = cells[1]
            elif cells[3] in _OTHER_NAMES:
                others[taxon].append(cells[1])
    except (tarfile.TarError, ValueError, IndexError) as error:
        raise source.refusal(f"is a truncated or damaged taxdump: {error}") from error
    if not nodes or nodes.keys() - names.keys():
        raise source.refusal("is a tar archive without the whole nodes.dmp and names.dmp of NCBI's taxdump")
    for taxon, (parent, rank) in nodes.items():
        yield TaxonNode(
            taxon, parent, rank, names[taxon], tuple(others.get(taxon, ())), tuple(merged.get(taxon, ()))
        )


def _rows(source: Source) -> Iterator[tuple[str, list[str]]]:
    with tarfile.open(fileobj=source.archive, mode="r|") as archive:
        for member in archive:
            name = PurePosixPath(member.name).name
            if member.isfile() and name in ("nodes.dmp", "names.dmp", "merged.dmp"):
                yield from ((name, cells) for cells in _cells(source, archive.extractfile(member)))
    while source.archive.read(1 << 16):  # a damaged download shows only at its end
        pass


def _cells(source: Source, file: IO[bytes] | None) -> Iterator[list[str]]:
    for line in iter(partial(file.readline, limits.RECORD_SIZE + 1), b"") if file else ():
        source.check_record_size(len(line))
        if text := line.decode(errors="replace").strip():
            yield text.removesuffix("\t|").split("\t|\t", 4)
