"""Learning the rules of one family, as the states of Kleen (2006), 4.2."""

import zlib
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from msgspec import Struct

from fsm.alphabet import encode
from fsm.compiled import Flags, Floats, Ints
from learning.annotations import RuleEvidence
from learning.c45 import Attribute, Leaf, Node, grow, wilson_score
from learning.progress import Progress, unwatched
from learning.proteins import Protein, Target
from learning.records import Records
from learning.sites.attributes import Traits, in_words, tabulate
from learning.sites.columns import Example, Group, align, find_marks
from learning.sites.folds import Folds, Part
from learning.sites.rules import FamilyRules, Rule, TargetRules
from learning.sites.settings import LOWEST_TREE_SCORE, RULES_THRESHOLD
from learning.sites.units import units_of
from learning.workflow import Workflow

REPRESENTATIVES = 64  # of a rule's examples, that are aligned


class Family(Struct, frozen=True):
    accessions: tuple[str, ...]
    members: tuple[int, ...]  # their numbers in the snapshot
    fold: int | None = None  # a cluster is found anew in each fold's training set


@dataclass
class Lesson:
    """What is learned from one part of the members."""

    part: Part
    training: Flags
    labels: dict[Target, tuple[Ints, Flags]] = field(default_factory=dict)  # the members that tell, and what
    trees: dict[Target, Node] = field(default_factory=dict)
    rules: FamilyRules | None = None


@dataclass
class Product:
    """What travels along the workflow: a job's plain inputs, and what each state has added."""

    family: Family
    snapshot: Records[Protein]
    folds: Folds
    parts: Sequence[Part]
    keys: tuple[str, ...]
    progress: Progress = unwatched
    # Overlapping families have the same examples, so the jobs of a batch share their alignments.
    alignments: dict[object, list[Group]] = field(default_factory=dict)

    members: dict[int, Protein] = field(default_factory=dict)
    lessons: list[Lesson] = field(default_factory=list)
    attributes: list[Attribute] = field(default_factory=list)
    table: Floats = field(default_factory=lambda: np.empty((0, 0)))
    examples: list[Example] = field(default_factory=list)
    verdicts: Counter[tuple[bool, bool]] = field(default_factory=Counter)  # by (expected, curated)


def load(product: Product) -> None:
    product.members = {number: product.snapshot[number] for number in product.family.members}


def leave_out_unsuitable(product: Product) -> None:
    product.members = {number: protein for number, protein in product.members.items() if protein.trainable}


def split(product: Product) -> None:
    numbers = np.array(list(product.members), np.int64)
    parts = (part for part in product.parts if product.family.fold in (None, part.fold))
    product.lessons = [Lesson(part, product.folds.in_training(part, numbers)) for part in parts]


def find_attributes(product: Product) -> None:
    product.attributes, product.table = tabulate(list(product.members.values()))


def select_targets(product: Product) -> None:
    """Those with enough examples to reach the lowest score. A source without a key says nothing of it."""
    proteins = product.members.values()
    product.examples = [
        Example(p.accession, encode(p.sequence), list(units_of(p, product.keys))) for p in proteins
    ]
    known = {key: np.array([key in protein.known_keys for protein in proteins], bool) for key in product.keys}
    holders: dict[Target, list[int]] = {}
    for row, example in enumerate(product.examples):
        for target in {unit.target for unit in example.units}:
            holders.setdefault(target, []).append(row)
    for target, rows in sorted(holders.items()):
        if wilson_score(len(rows), 0) < LOWEST_TREE_SCORE:
            continue
        has = np.bincount(rows, minlength=len(proteins)) > 0
        for lesson in product.lessons:
            telling = np.flatnonzero(lesson.training & (known[target.key] | has))
            if wilson_score(has[telling].sum(), 0) >= LOWEST_TREE_SCORE:
                lesson.labels[target] = telling, has[telling]


def grow_trees(product: Product) -> None:
    for done, lesson in enumerate(product.lessons):
        table = product.table[lesson.training]
        useful = np.flatnonzero(np.minimum((table == 0).sum(axis=0), (table == 1).sum(axis=0)) >= 2)
        attributes, table = (
            [product.attributes[column] for column in useful],
            product.table[:, useful].astype(np.float32),
        )
        for target, (rows, labels) in lesson.labels.items():
            product.progress(done, len(product.lessons))
            lesson.trees[target] = grow(table[rows], labels, attributes)


def build_machines(product: Product) -> None:
    """An inner fold's rules borrow the columns of their outer fold, and put only their own marks on them."""
    groups: list[Group] = []
    for done, lesson in enumerate(product.lessons):
        product.progress(done, len(product.lessons))
        leaves = {target: _expecting_leaves(lesson, target) for target in lesson.trees}
        if lesson.part.inner is None:
            groups = _align(product, leaves)
        targets = []
        for number, (target, expecting) in enumerate(leaves.items()):
            name = f"{lesson.part.fold}.{number}"
            if rules := tuple(_make_rule(product, name, target, *each, groups) for each in expecting):
                targets.append(TargetRules(target, lesson.trees[target].without_examples(), rules))
        if targets:
            members = tuple(product.examples[row].accession for row in np.flatnonzero(lesson.training))
            machines = tuple(group.machine for group in groups)
            lesson.rules = FamilyRules(product.family.accessions, members, machines, tuple(targets))


def _expecting_leaves(lesson: Lesson, target: Target) -> list[tuple[Leaf, list[int]]]:
    """Each with the rows of its positive examples."""
    rows, labels = lesson.labels[target]
    leaves = [leaf for leaf in lesson.trees[target].leaves() if leaf.node.score >= LOWEST_TREE_SCORE]
    return [(leaf, [rows.item(at) for at in leaf.node.examples if labels[at]]) for leaf in leaves]


def _align(product: Product, leaves: dict[Target, list[tuple[Leaf, list[int]]]]) -> list[Group]:
    wanted: defaultdict[int, set[Target]] = defaultdict(set)
    for target, expecting in leaves.items():
        for _, rows in expecting:
            for row in rows:
                wanted[row].add(target)
    # One random order serves all rules, so that they share their representatives.
    rank = {row: zlib.crc32(product.examples[row].accession.encode()) for row in wanted}
    chosen = {
        row
        for each in leaves.values()
        for _, rows in each
        for row in sorted(rows, key=rank.__getitem__)[:REPRESENTATIVES]
    }
    examples = [
        example._replace(units=[unit for unit in example.units if unit.target in wanted[row]])
        for row in sorted(chosen)
        for example in [product.examples[row]]
    ]
    key = tuple((example.accession, *(unit[1:3] for unit in example.units)) for example in examples)
    if key not in product.alignments:
        product.alignments[key] = align(examples)
    return product.alignments[key]


def _make_rule(
    product: Product, tree: str, target: Target, leaf: Leaf, rows: list[int], groups: list[Group]
) -> Rule:
    family, node = product.family.accessions[0], leaf.node
    counts = round(node.positives), round(node.negatives)
    evidence = RuleEvidence(
        f"{family}.{tree}.{node.number}", family, in_words(family, leaf.conditions), *counts, node.score
    )
    aligned = set[str]().union(*(group.positions for group in groups))
    examples = [product.examples[row] for row in rows if product.examples[row].accession in aligned]
    marks = tuple(find_marks(target, examples, groups))
    return Rule(evidence, node.number, tuple(example.accession for example in examples), marks)


def validate(product: Product) -> None:
    """Ask each fold's trees about its held-out members, for a first view of a run that is still going."""
    proteins = list(product.members.values())
    for lesson in product.lessons:
        if lesson.part.inner is not None:
            continue
        for row in np.flatnonzero(~lesson.training):
            protein = proteins[row]
            traits = Traits.of(protein.interpro, protein.signatures, protein.lineage)
            curated = {unit.target for unit in product.examples[row].units}
            for target, tree in lesson.trees.items():
                if target.key in protein.known_keys:
                    product.verdicts[traits.score(tree)[0] >= RULES_THRESHOLD, target in curated] += 1


WORKFLOW = Workflow.chain(
    load, leave_out_unsuitable, split, find_attributes, select_targets, grow_trees, build_machines, validate
)
