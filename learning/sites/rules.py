"""What is learned from one family: a tree for each target, and machines that carry the targets' marks."""

import numpy as np
from msgspec import Struct

from fsm.alphabet import STANDARD
from fsm.compiled import Floats
from fsm.profile import Profile
from learning.annotations import RuleEvidence
from learning.c45 import Node
from learning.proteins import Target


class Machine(Struct, frozen=True):
    """A group of similar members, laid on common columns."""

    members: tuple[str, ...]
    scores: bytes  # int8, a row per column
    percentages: bytes  # uint8, a row of the standard residues per column

    @property
    def profile(self) -> Profile:
        return Profile.from_bytes(self.scores)

    @property
    def frequencies(self) -> Floats:
        return np.frombuffer(self.percentages, np.uint8).reshape(-1, STANDARD) / 100


class Mark(Struct, frozen=True, gc=False):
    """Where a rule's examples have their site, in 0-based columns of one of the family's machines."""

    machine: int
    first: int
    last: int
    residues: str  # those allowed at the first and last column; any, if empty
    support: float  # the share of the examples on this machine that have the site here
    continues: bool = False  # the range that the column before it is part of


class Rule(Struct, frozen=True):
    """A leaf that expects the target."""

    evidence: RuleEvidence
    leaf: int  # its place among the tree's leaves
    examples: tuple[str, ...]
    marks: tuple[Mark, ...]


class TargetRules(Struct, frozen=True):
    target: Target
    tree: Node
    rules: tuple[Rule, ...]


class FamilyRules(Struct, frozen=True):
    accessions: tuple[str, ...]  # entries with the same members are one family; the first names it
    members: tuple[str, ...]
    machines: tuple[Machine, ...]
    targets: tuple[TargetRules, ...]
