"""Weighted finite state machines on pynini (OpenFst), in the tropical semiring: costs add along a path.

This spells out the site model that `decoder` runs, to draw it, export it and check the decoder against it.
pynini has wheels for Linux x86-64 only, so it is imported where it is used; `arcs_around` does without.
"""

from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from functools import reduce
from importlib import import_module
from importlib.util import find_spec
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from msgspec import Struct

from fsm.alphabet import LETTERS, STANDARD, spell
from fsm.compiled import Codes, Ints
from fsm.profile import GAP_EXTEND, GAP_OPEN, Profile

Fst: TypeAlias = Any  # pynini.Fst

EPSILON = ""
MARK = "*"  # follows a residue that is read at a site's column
SKIP = "-"  # a column that reads no residue
ENTER = ">"  # is followed by the number of columns that the path leaves out before it begins
EXIT = "<"
ANY = "any"  # in a diagram, stands for one arc per residue

_SYMBOLS = (EPSILON, *LETTERS, *(letter + MARK for letter in LETTERS), SKIP, EXIT)
_LABELS = {symbol: label for label, symbol in enumerate(_SYMBOLS)}


class Arc(Struct, frozen=True, gc=False):
    source: Hashable
    target: Hashable
    reads: str
    writes: str
    cost: float = 0


class Path(NamedTuple):
    cost: float
    steps: list[tuple[str, str]]  # what each arc reads and writes


class Decoded(NamedTuple):
    cost: float
    positions: Ints  # by column, the 0-based position that it reads, or -1
    marked: list[int]  # the positions that were read at sites


def has_pynini() -> bool:
    return find_spec("pynini") is not None


def _pynini() -> Any:
    return import_module("pynini")


def transducer(arcs: Iterable[Arc], start: Hashable, finals: Iterable[Hashable]) -> Fst:
    pynini = _pynini()
    machine = pynini.Fst()
    numbers: dict[Hashable, int] = {}

    def state(name: Hashable) -> int:
        if name not in numbers:
            numbers[name] = machine.add_state()
        return numbers[name]

    machine.set_start(state(start))
    for arc in arcs:
        labels = _label(arc.reads), _label(arc.writes)
        machine.add_arc(state(arc.source), pynini.Arc(*labels, arc.cost, state(arc.target)))
    for name in finals:
        machine.set_final(state(name))
    return machine


def acceptor(columns: Sequence[Mapping[str, float]] | str) -> Fst:
    """A chain that takes one of each column's symbols, at its cost. A text accepts itself, for free."""
    costs = [{letter: 0} for letter in columns] if isinstance(columns, str) else columns
    return transducer(_chain(costs), 0, [len(columns)])


def compose(*machines: Fst) -> Fst:
    """Each machine reads what the one before it writes, and their costs add."""
    pynini = _pynini()
    return reduce(pynini.compose, machines)


def minimize(machine: Fst) -> Fst:
    """Merge the states that have the same future, taking an arc's symbols and cost as one label."""
    pynini = _pynini()
    labels = pynini.EncodeMapper(machine.arc_type(), encode_labels=True, encode_weights=True)
    return pynini.determinize(machine.copy().encode(labels)).minimize().decode(labels)


def prune(machine: Fst, highest_cost: float) -> Fst:
    """Drop the dearer arcs, and the states then left on no path. (OpenFst prunes by whole paths.)"""
    pruned = machine.copy()
    for state in machine.states():
        pruned.delete_arcs(state)
        for arc in machine.arcs(state):
            if float(arc.weight) <= highest_cost:
                pruned.add_arc(state, arc)
    return pruned.connect()


def shortest_path(machine: Fst) -> Path | None:
    """None if the machine accepts nothing."""
    pynini = _pynini()
    best = pynini.shortestpath(machine).topsort()
    if not best.num_states():
        return None
    arcs = [arc for state in best.states() for arc in best.arcs(state)]
    cost = sum(float(arc.weight) for arc in arcs) + float(best.final(best.num_states() - 1))
    return Path(
        cost, [(_symbol(arc.ilabel), _symbol(arc.olabel)) for arc in arcs if arc.ilabel or arc.olabel]
    )


def profile_acceptor(profile: Profile, sites: Collection[int]) -> Fst:
    """The columns in a row, to enter and leave anywhere. Those in `sites` take marked residues."""
    columns = [_column(profile, column, sites) | {SKIP: 0} for column in range(profile.columns)]
    stops = range(profile.columns + 1)
    entries = (Arc("start", stop, f"{ENTER}{stop}", f"{ENTER}{stop}") for stop in stops)
    exits = (Arc(stop, "end", EXIT, EXIT) for stop in stops)
    return transducer([*_chain(columns), *entries, *exits], "start", ["end"])


def edit_transducer(columns: int) -> Fst:
    """From a query to its local alignments with affine gaps. Any residue may come out marked as a site."""
    arcs = [Arc("before", "aligned", EPSILON, f"{ENTER}{stop}") for stop in range(columns + 1)]
    for letter in LETTERS:
        arcs += [
            Arc("before", "before", letter, EPSILON),
            Arc("aligned", "aligned", letter, letter),
            Arc("aligned", "aligned", letter, letter + MARK),
            Arc("aligned", "insertion", letter, EPSILON, GAP_OPEN + GAP_EXTEND),
            Arc("insertion", "insertion", letter, EPSILON, GAP_EXTEND),
            Arc("after", "after", letter, EPSILON),
        ]
    arcs += [
        Arc("insertion", "aligned", EPSILON, EPSILON),
        Arc("aligned", "deletion", EPSILON, SKIP, GAP_OPEN + GAP_EXTEND),
        Arc("deletion", "deletion", EPSILON, SKIP, GAP_EXTEND),
        Arc("deletion", "aligned", EPSILON, EPSILON),
        Arc("aligned", "after", EPSILON, EXIT),
    ]
    return transducer(arcs, "before", ["after"])


class SiteMachine:
    """The predictive model of Kleen (2006), 5.3. Sites are 0-based columns of the profile."""

    def __init__(self, profile: Profile, sites: Collection[int]) -> None:
        self._columns = profile.columns
        self.fst = compose(edit_transducer(profile.columns), profile_acceptor(profile, sites)).arcsort(
            "ilabel"
        )

    def decode(self, query: Codes) -> Decoded:
        """Time and memory go with residues times columns: about a second for 400 of each."""
        path = shortest_path(compose(acceptor(spell(query)), self.fst))
        assert path  # aligning nothing is always possible
        decoded = Decoded(path.cost, np.full(self._columns, -1), [])
        position = column = 0
        for reads, writes in path.steps:
            if writes.startswith(ENTER):
                column = int(writes.removeprefix(ENTER))
            elif writes == SKIP:
                column += 1
            elif reads and writes:
                decoded.positions[column] = position
                column += 1
            if writes.endswith(MARK):
                decoded.marked.append(position)
            position += bool(reads)
        return decoded

    def export(self) -> bytes:
        """An OpenFst binary file with its symbols, for fstprint, fstdraw or pynini.Fst.read."""
        pynini = _pynini()
        symbols = pynini.SymbolTable("sitepred")
        for label in range(len(_SYMBOLS) + self._columns + 1):
            symbols.add_symbol(_symbol(label) or "<epsilon>", label)
        return bytes(self.fst.copy().set_input_symbols(symbols).set_output_symbols(symbols).write_to_string())


def arcs_around(
    profile: Profile, sites: Collection[int], column: int, radius: int = 2, residues: int = 3
) -> list[Arc]:
    """The site machine near a 0-based column, for a diagram: only each column's cheapest standard residues.

    The states are ("aligned" | "insertion" | "deletion", the number of columns passed).
    """
    arcs = []
    first = max(0, column - radius)
    for passed in range(first, min(profile.columns, column + radius + 1)):
        here, there = ("aligned", passed), ("aligned", passed + 1)
        insertion, deletion = ("insertion", passed + 1), ("deletion", passed + 1)
        costs = list(_column(profile, passed, sites).items())[:STANDARD]
        cheapest = sorted(costs, key=lambda item: item[1])[:residues]
        arcs += [Arc(here, there, symbol.removesuffix(MARK), symbol, cost) for symbol, cost in cheapest]
        arcs += [
            Arc(there, insertion, ANY, EPSILON, GAP_OPEN + GAP_EXTEND),
            Arc(insertion, insertion, ANY, EPSILON, GAP_EXTEND),
            Arc(insertion, there, EPSILON, EPSILON),
            Arc(here, deletion, EPSILON, SKIP, GAP_OPEN + GAP_EXTEND),
            Arc(deletion, there, EPSILON, EPSILON),
        ]
        if passed > first:
            arcs.append(Arc(("deletion", passed), deletion, EPSILON, SKIP, GAP_EXTEND))
    return arcs


def _column(profile: Profile, column: int, sites: Collection[int]) -> dict[str, float]:
    mark = MARK if column in sites else ""
    return {letter + mark: -int(profile.scores[column, code]) for code, letter in enumerate(LETTERS)}


def _chain(columns: Sequence[Mapping[str, float]]) -> Iterator[Arc]:
    for column, costs in enumerate(columns):
        for symbol, cost in costs.items():
            yield Arc(column, column + 1, symbol, symbol, cost)


def _label(symbol: str) -> int:
    return len(_SYMBOLS) + int(symbol.removeprefix(ENTER)) if symbol.startswith(ENTER) else _LABELS[symbol]


def _symbol(label: int) -> str:
    return _SYMBOLS[label] if label < len(_SYMBOLS) else f"{ENTER}{label - len(_SYMBOLS)}"
