"""A finished decision tree: how it is read, and how it classifies."""

from collections.abc import Callable, Iterator, Mapping
from math import sqrt

from msgspec import Struct
from msgspec.structs import replace

YES_NO = ("no", "yes")
Z_95 = 1.96

Query = Callable[[str], float | None] | Mapping[str, float | None]
"""From an attribute's name to its value, coded as in the training table, or to None if that is unknown."""


def wilson_score(true_positives: float, false_positives: float) -> float:
    """The lower end of the 95% interval around a rule's precision (Wilson 1927).

    Unlike the precision it rewards support: a faultless rule needs nine examples to reach 0.70.
    """
    if not true_positives:
        return 0.0
    n = true_positives + false_positives
    precision = true_positives / n
    spread = Z_95 * sqrt(precision * (1 - precision) / n + Z_95**2 / (4 * n**2))
    return (precision + Z_95**2 / (2 * n) - spread) / (1 + Z_95**2 / n)


class Attribute(Struct, frozen=True, omit_defaults=True, gc=False):
    """A column of the table. A nominal one holds indexes into `values`; a continuous one has no `values`."""

    name: str
    values: tuple[str, ...] = YES_NO


class Condition(Struct, frozen=True, gc=False):
    """One branch of a test. Branch 0 of a continuous attribute takes the values up to the threshold."""

    attribute: Attribute
    branch: int
    threshold: float = 0.0

    def __str__(self) -> str:
        if self.attribute.values:
            return f"{self.attribute.name} = {self.attribute.values[self.branch]}"
        return f"{self.attribute.name} {'>' if self.branch else '<='} {self.threshold:g}"


class Confusion(Struct, frozen=True, gc=False):
    true_positives: float
    false_positives: float
    false_negatives: float
    true_negatives: float


class Node(Struct, frozen=True, omit_defaults=True):
    """A test with its children, or a leaf.

    Counts can be fractions: an example whose tested value is missing is shared among the branches.
    """

    positives: float
    negatives: float
    expects: bool = False  # the majority class; an empty leaf has its parent's
    attribute: Attribute | None = None
    threshold: float = 0.0
    children: tuple["Node", ...] = ()
    number: int = 0  # a leaf's place in the root's `leaves()`
    examples: tuple[int, ...] = ()  # a leaf's rows of the table, of both classes

    @property
    def total(self) -> float:
        return self.positives + self.negatives

    @property
    def score(self) -> float:
        """The Wilson score of saying yes here; 0 where the tree says no."""
        return wilson_score(self.positives, self.negatives) if self.expects else 0.0

    @property
    def confusion(self) -> Confusion:
        """How the leaves from here down classify the training examples that reach them."""
        yes, no = ([leaf.node for leaf in self.leaves() if leaf.node.expects is say] for say in (True, False))
        return Confusion(
            true_positives=sum(leaf.positives for leaf in yes),
            false_positives=sum(leaf.negatives for leaf in yes),
            false_negatives=sum(leaf.positives for leaf in no),
            true_negatives=sum(leaf.negatives for leaf in no),
        )

    def branches(self) -> Iterator[tuple[Condition, "Node"]]:
        if self.attribute:
            for branch, child in enumerate(self.children):
                yield Condition(self.attribute, branch, self.threshold), child

    def leaves(self, path: tuple[Condition, ...] = ()) -> list["Leaf"]:
        """From left to right, each with the conditions that lead to it."""
        if not self.children:
            return [Leaf(path, self)]
        return [leaf for condition, child in self.branches() for leaf in child.leaves((*path, condition))]

    def classify(self, query: Query) -> list[tuple["Node", float]]:
        """The leaves that the query reaches, from left to right, with weights that sum to 1.

        An unknown value goes down every branch, in the proportions of the training examples.
        """
        value_of = query if callable(query) else query.get
        reached = []
        pending = [(self, 1.0)]
        while pending:
            node, weight = pending.pop()
            if node.attribute is None:
                reached.append((node, weight))
            elif (value := value_of(node.attribute.name)) is None or value != value:  # NaN, as in the table
                pending += [
                    (child, weight * child.total / node.total) for child in node.children[::-1] if child.total
                ]
            else:
                branch = value if node.attribute.values else value > node.threshold
                pending.append((node.children[int(branch)], weight))
        return reached

    def without_examples(self) -> "Node":
        """The same tree, at a size that does not grow with the table."""
        return replace(self, examples=(), children=tuple(child.without_examples() for child in self.children))


class Leaf(Struct, frozen=True):
    conditions: tuple[Condition, ...]
    node: Node
