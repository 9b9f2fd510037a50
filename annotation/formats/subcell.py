"""UniProt's vocabulary of subcellular locations, subcell.txt."""

from collections import defaultdict
from collections.abc import Iterator

from msgspec import Struct

from annotation.formats.sources import Source


class Compartment(Struct, frozen=True, gc=False):
    accession: str
    name: str  # "Chloroplast"
    full_name: str  # as entries write it: "Plastid, chloroplast"
    parents: tuple[str, ...]  # the names of those that it is a kind or a part of
    go_terms: tuple[str, ...]


def read_subcell(source: Source) -> Iterator[Compartment]:
    """The locations, without the topologies and orientations."""
    values: dict[str, list[str]] = defaultdict(list)
    for line in source.lines():
        if line[:5] in ("ID   ", "AC   ", "SL   ", "HI   ", "HP   ", "GO   "):
            values[line[:2]].append(line[5:].strip().removesuffix("."))
        elif line.startswith("//"):
            if values["ID"] and values["AC"]:
                yield Compartment(
                    accession=values["AC"][0],
                    name=values["ID"][0],
                    full_name=" ".join(values["SL"]),
                    parents=tuple(values["HI"] + values["HP"]),
                    go_terms=tuple(value.partition(";")[0] for value in values["GO"]),
                )
            values.clear()
    if values:
        raise source.refusal("is truncated: its last entry does not end in '//'")
