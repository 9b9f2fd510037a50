"""The state diagram of a site machine near one column: insertions above the chain, deletions below."""

import math
from collections import defaultdict
from collections.abc import Hashable, Sequence
from typing import cast

from msgspec import Struct

from fsm.machines import MARK, Arc

ACROSS = 132  # pixels between columns
RADIUS = 16
LINE = 13
ROWS = {"insertion": 56, "aligned": 140, "deletion": 220}
HEIGHT = 258


class State(Struct, frozen=True):
    x: int
    y: int
    kind: str
    name: str


class Label(Struct, frozen=True):
    x: float
    y: float
    text: str
    anchor: str = "middle"


class Arrow(Struct, frozen=True):
    """All the arcs from one state to another."""

    path: str
    labels: list[Label]
    kind: str  # "site", "aligned" or "gap"


class Diagram(Struct, frozen=True):
    width: int
    height: int
    states: list[State]
    arrows: list[Arrow]


def draw_states(arcs: Sequence[Arc]) -> Diagram:
    parallel: dict[tuple[Hashable, Hashable], list[Arc]] = defaultdict(list)
    for arc in arcs:
        parallel[arc.source, arc.target].append(arc)
    names = [cast(tuple[str, int], name) for pair in parallel for name in pair]
    first = min(passed for _, passed in names)
    states: dict[Hashable, State] = {
        (kind, passed): State(RADIUS + 4 + (passed - first) * ACROSS, ROWS[kind], kind, str(passed))
        for kind, passed in names
    }
    arrows = [_arrow(states[source], states[target], some) for (source, target), some in parallel.items()]
    return Diagram(
        max(state.x for state in states.values()) + 3 * RADIUS, HEIGHT, list(states.values()), arrows
    )


def _arrow(source: State, target: State, arcs: list[Arc]) -> Arrow:
    x, y = (source.x + target.x) / 2, (source.y + target.y) / 2
    texts = [f"{arc.reads or 'ε'}:{arc.writes or 'ε'}/{arc.cost:g}" for arc in arcs]
    if source.kind == target.kind == "aligned":
        labels = [Label(x, y + 6 - LINE * (len(texts) - line), text) for line, text in enumerate(texts)]
        return Arrow(_line(source, target), labels, "site" if arcs[0].writes.endswith(MARK) else "aligned")
    if source == target:
        loop = f"M{x - 8} {y - RADIUS + 2}c-14 -30 30 -30 16 0"
        return Arrow(loop, [Label(x, y - RADIUS - 26, texts[0])], "gap")
    if not arcs[0].cost:  # back to the chain, for nothing
        return Arrow(_line(source, target, aside=5 if source.kind == "insertion" else 0), [], "gap")
    if target.kind == "insertion":
        return Arrow(_line(source, target, aside=-5), [Label(x - 9, y - 14, texts[0], "end")], "gap")
    label = Label(x, y + 15, texts[0]) if source.kind == "deletion" else Label(x - 6, y + 12, texts[0], "end")
    return Arrow(_line(source, target), [label], "gap")


def _line(source: State, target: State, aside: int = 0) -> str:
    """From rim to rim."""
    angle = math.atan2(target.y - source.y, target.x - source.x)
    across, down = RADIUS * math.cos(angle), RADIUS * math.sin(angle)
    start = f"{source.x + across + aside:.1f} {source.y + down:.1f}"
    return f"M{start}L{target.x - across + aside:.1f} {target.y - down:.1f}"
