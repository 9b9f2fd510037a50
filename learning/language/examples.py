"""The residues that the head learns from: every active site, and a sample of those that could be one."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np

from fsm.alphabet import LETTERS, encode
from fsm.compiled import Flags, Floats, Ints
from learning.language.embedding import Embedder
from learning.progress import Progress
from learning.proteins import Protein

MOST_PROTEINS = 8_000  # of those with an active site, and as many without: they fit the cache together
NEGATIVES = 200_000
LEAST_GROUPS = 3  # a role that fewer clusters have cannot be told from the look of their family
NO_SITE = -1


class Member(NamedTuple):
    sequence: str
    sites: dict[int, str]  # the role by 0-based position
    group: Hashable


class Examples(NamedTuple):
    vectors: Floats
    roles: Ints  # NO_SITE, or an index into `role_names`
    weights: Floats  # for how many residues an example stands, if each cluster counts as one protein
    role_names: tuple[str, ...]
    allowed: Flags  # [residue code, role]


def collect_examples(
    proteins: Sequence[Protein], groups: Sequence[Hashable], embedder: Embedder, seed: int, progress: Progress
) -> Examples:
    members = choose_members(proteins, groups)
    role_names = _common_roles(members)
    numbers = defaultdict(int, {name: number for number, name in enumerate(role_names)})

    starts = np.cumsum([0, *(len(member.sequence) for member in members)])
    codes = encode("".join(member.sequence for member in members))
    roles = np.full(len(codes), NO_SITE)
    for start, member in zip(starts, members, strict=False):
        for position, name in member.sites.items():
            roles[start + position] = numbers[name]
    is_site = roles != NO_SITE
    allowed = np.zeros((len(LETTERS), len(role_names)), bool)
    allowed[codes[is_site], roles[is_site]] = True
    if not is_site.any():
        return Examples(np.empty((0, embedder.width)), roles[:0], np.empty(0), role_names, allowed)

    sizes = Counter(member.group for member in members)
    weights = np.repeat([1 / sizes[member.group] for member in members], np.diff(starts))
    # The kinds of residue that are often catalytic are the hard negatives.
    shares = np.bincount(codes[is_site], minlength=len(LETTERS)) / np.maximum(
        np.bincount(codes, minlength=len(LETTERS)), 1
    )
    wanted = weights * np.sqrt(shares)[codes]
    chances = np.where(is_site, 1, np.minimum(1, wanted * NEGATIVES / wanted.sum()))
    taken = np.flatnonzero(np.random.default_rng(seed).random(len(codes)) < chances)

    vectors = np.empty((len(taken), embedder.width), np.float16)
    cuts = np.searchsorted(taken, starts)
    for number, residues in enumerate(embedder.residues([member.sequence for member in members], progress)):
        rows = slice(cuts[number], cuts[number + 1])
        vectors[rows] = residues[taken[rows] - starts[number]]
    return Examples(vectors, roles[taken], weights[taken] / chances[taken], role_names, allowed)


def choose_members(proteins: Sequence[Protein], groups: Sequence[Hashable]) -> list[Member]:
    """Each sequence once, in an order of their own. Past the limit, the largest clusters give way first."""
    known = [pair for pair in zip(proteins, groups, strict=True) if "ACT_SITE" in pair[0].known_keys]
    members: dict[str, Member] = {}
    for protein, group in sorted(known, key=lambda pair: (pair[0].checksum, pair[0].accession)):
        member = members.setdefault(protein.sequence, Member(protein.sequence, {}, group))
        for target, feature in protein.sites():
            if target.key == "ACT_SITE":
                member.sites.update(dict.fromkeys(range(feature.start - 1, feature.end), target.description))
    chosen = []
    for has_sites in (True, False):
        turns: Counter[Hashable] = Counter()
        ranked = []
        for member in members.values():
            if bool(member.sites) == has_sites:
                turns[member.group] += 1
                ranked.append((turns[member.group], member))
        chosen += [member for _, member in sorted(ranked, key=lambda pair: pair[0])[:MOST_PROTEINS]]
    return chosen


def _common_roles(members: list[Member]) -> tuple[str, ...]:
    pairs = {(role, member.group) for member in members for role in member.sites.values() if role}
    counts = Counter(role for role, _ in pairs)
    return ("", *sorted(role for role, count in counts.items() if count >= LEAST_GROUPS))
