"""A family's examples laid on common columns: one machine for each group of similar sequences."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from fsm.alphabet import UNKNOWN, Sequences, spell
from fsm.compiled import Codes, Ints
from fsm.decoder import decode
from fsm.profile import GAP, Profile, estimate
from learning.proteins import Target
from learning.sites.rules import Machine, Mark
from learning.sites.units import Unit, needs_its_residue

LEAST_SCORE = 70  # of a path through a machine; chance gives about 35
_LEAST_DENSITY = 0.6  # the score per aligned column that a member needs: about 27% identity
_FLANK = 60  # columns kept on either side of the outermost sites
_MOST_COLUMNS = 1500
_MOST_MACHINES = 48


class Example(NamedTuple):
    accession: str
    codes: Codes
    units: Sequence[Unit]


class Group(NamedTuple):
    machine: Machine
    positions: dict[str, Ints]  # of each member, by column


def align(examples: Sequence[Example]) -> list[Group]:
    """Start a machine from the most typical example, let the similar ones join, and repeat with the rest."""
    groups: list[Group] = []
    while examples and len(groups) < _MOST_MACHINES:
        groups.append(_gather(examples))
        examples = [example for example in examples if example.accession not in groups[-1].positions]
    return groups


def _gather(examples: Sequence[Example]) -> Group:
    length = np.median([len(example.codes) for example in examples])
    sites = np.median([len(example.units) for example in examples])
    centre = min(
        range(len(examples)),
        key=lambda n: (len(examples[n].units) < sites, abs(len(examples[n].codes) - length)),
    )
    units, codes = examples[centre].units, examples[centre].codes
    first = max(0, min(unit.first for unit in units) - _FLANK)
    end = min(len(codes), max(unit.last for unit in units) + 1 + _FLANK, first + _MOST_COLUMNS)

    sequences = Sequences.of([example.codes for example in examples])
    middles = np.array([example.units[len(example.units) // 2].first for example in examples])
    profile = Profile.of_sequence(codes[first:end])
    for _ in range(2):
        paths = decode(profile, sequences)
        starts, ends = paths.stretches()
        joined = paths.scores >= np.maximum(LEAST_SCORE, _LEAST_DENSITY * (ends - starts))
        joined &= (starts <= middles) & (middles < ends)
        joined[centre], paths.positions[centre] = True, np.arange(first, end)
        positions = paths.positions[joined]
        rows = np.where(positions >= 0, sequences.codes[sequences.starts[:-1][joined, None] + positions], GAP)
        profile, frequencies = estimate(rows.astype(np.uint8))
        if len(rows) == 1:
            break
    members = tuple(examples[number].accession for number in np.flatnonzero(joined))
    machine = Machine(
        members, profile.scores.tobytes(), np.rint(100 * frequencies).astype(np.uint8).tobytes()
    )
    return Group(machine, dict(zip(members, positions, strict=True)))


def find_marks(target: Target, examples: Sequence[Example], groups: Sequence[Group]) -> Iterator[Mark]:
    """The columns at which at least half of the examples that reach them have the target."""
    for number, group in enumerate(groups):
        members = [example for example in examples if example.accession in group.positions]
        if not members:
            continue
        positions = np.array([group.positions[member.accession] for member in members])
        seen: defaultdict[tuple[int, int], list[tuple[int, int]]] = defaultdict(list)
        continuing: Counter[tuple[int, int]] = Counter()
        for member, row in zip(members, positions, strict=True):
            own = {(unit.first, unit.last): unit for unit in member.units if unit.target == target}
            columns = np.full(len(member.codes) + 1, -1)
            columns[row] = np.arange(len(row))
            for (first, last), unit in own.items():
                if min(place := (columns.item(first), columns.item(last))) >= 0:
                    seen[place].append((member.codes[first], member.codes[last]))
                    continuing[place] += unit.continues
        for (first, last), residues in sorted(seen.items()):
            support = len(residues) / np.count_nonzero((positions[:, first] >= 0) & (positions[:, last] >= 0))
            allowed = spell(np.setdiff1d(residues, UNKNOWN)) if needs_its_residue(target) else ""
            if support >= 0.5 and (allowed or not needs_its_residue(target)):
                yield Mark(
                    number, first, last, allowed, float(support), 2 * continuing[first, last] > len(residues)
                )
