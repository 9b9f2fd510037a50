"""What the trees may ask about a protein: its InterPro entries, its signatures and its lineage."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from fsm.compiled import Floats
from learning.c45 import Attribute, Condition, Node
from learning.proteins import Protein

_TAXON = "taxon "


class Traits(Struct, frozen=True, gc=False):
    """A protein's attributes. None means unknown."""

    signatures: frozenset[str] | None  # with its InterPro entries
    lineage: frozenset[str] | None

    @classmethod
    def of(
        cls, interpro: Sequence[str] | None, signatures: Sequence[str] | None, lineage: Sequence[str] | None
    ) -> "Traits":
        return cls(
            None
            if interpro is None and signatures is None
            else frozenset((*(interpro or ()), *(signatures or ()))),
            frozenset(_TAXON + name for name in lineage) if lineage else None,
        )

    def has(self, attribute: str) -> bool | None:
        known = self.lineage if attribute.startswith(_TAXON) else self.signatures
        return None if known is None else attribute in known

    def score(self, tree: Node) -> tuple[float, int]:
        """The tree's score, weighted over the leaves that unknown values lead to, and the leaf that gives most."""
        shares = [(weight * leaf.score, leaf.number) for leaf, weight in tree.classify(self.has)]
        return sum(share for share, _ in shares), max(shares)[1]


def tabulate(proteins: Sequence[Protein]) -> tuple[list[Attribute], Floats]:
    """A row per protein. Signatures come first and so win ties: a query often has no taxon."""
    traits = [Traits.of(protein.interpro, protein.signatures, protein.lineage) for protein in proteins]
    names: list[str] = []
    blocks = []
    for sets in ([each.signatures for each in traits], [each.lineage for each in traits]):
        columns = {name: column for column, name in enumerate(sorted(set().union(*filter(None, sets))))}
        block = np.zeros((len(proteins), len(columns)), np.float16)
        for row, known in zip(block, sets, strict=True):
            row[slice(None) if known is None else [columns[name] for name in known]] = (
                np.nan if known is None else 1
            )
        names += columns
        blocks.append(block)
    return [Attribute(name) for name in names], np.hstack(blocks)


def in_words(family: str, conditions: Sequence[Condition]) -> str:
    """Such as "in IPR000719, with PS00108, not in Bacteria"."""
    parts = [f"in {family}"]
    for condition in conditions:
        name = condition.attribute.name
        no, yes = ("not in", "in") if name.startswith(_TAXON) else ("without", "with")
        parts.append(f"{yes if condition.branch else no} {name.removeprefix(_TAXON)}")
    return ", ".join(parts)
