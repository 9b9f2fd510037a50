"""A decision tree, drawn from the top down with a confusion matrix in each node."""

from msgspec import Struct

from learning.c45 import Node

WIDTH, HEIGHT = 176, 84  # of a node, as templates/family/tree.html draws it
ACROSS, DOWN = WIDTH + 16, HEIGHT + 44


class Box(Struct, frozen=True):
    x: float
    y: float
    node: Node


class Branch(Struct, frozen=True):
    path: str
    label: str
    x: float
    y: float


class Drawing(Struct, frozen=True):
    width: int
    height: float
    boxes: list[Box]
    branches: list[Branch]


def draw_tree(tree: Node) -> Drawing:
    """Each leaf has a column of its own, and a test stands midway above its outermost children."""
    boxes: list[Box] = []
    branches: list[Branch] = []
    leaves = 0

    def place(node: Node, y: float) -> float:
        nonlocal leaves
        below = [(condition, place(child, y + DOWN)) for condition, child in node.branches()]
        x = (below[0][1] + below[-1][1]) / 2 if below else leaves * ACROSS
        leaves += not below
        boxes.append(Box(x, y, node))
        for condition, child_x in below:
            path = f"M{x + WIDTH / 2} {y + HEIGHT}v14H{child_x + WIDTH / 2}V{y + DOWN}"
            answer = str(condition).removeprefix(condition.attribute.name).lstrip(" =")
            branches.append(Branch(path, answer, child_x + WIDTH / 2 + 6, y + DOWN - 10))
        return x

    place(tree, 0)
    return Drawing((leaves - 1) * ACROSS + WIDTH, max(box.y for box in boxes) + HEIGHT, boxes, branches)
