"""A sequence logo (Schneider and Stephens 1990) of the columns around a site."""

import math
from collections.abc import Collection, Iterable, Sequence

from msgspec import Struct

from fsm.alphabet import LETTERS, STANDARD

COLUMN = 22  # pixels
HEIGHT = 92
FLANK = 7  # columns
MOST_BITS = math.log2(STANDARD)
CAPITAL = 71.6  # the height of a capital at size 100, in Arial and its likes

_CLASSES = {"acidic": "DE", "basic": "HKR", "polar": "CGSTY", "neutral": "NQ"}
_CLASS_OF = {letter: name for name, letters in _CLASSES.items() for letter in letters}


class Letter(Struct, frozen=True):
    residue: str
    chemistry: str
    frequency: float
    baseline: float
    stretch: float


class Stack(Struct, frozen=True):
    x: int
    column: int  # 1-based
    site: bool
    letters: list[Letter]


class Logo(Struct, frozen=True):
    width: int
    stacks: list[Stack]
    breaks: list[int]  # where columns are left out


def information(frequencies: Iterable[float]) -> float:
    """In bits, with no correction for a small sample."""
    return MOST_BITS + sum(share * math.log2(share) for share in frequencies if share)


def draw_logo(frequencies: Sequence[Sequence[float]], first: int, last: int, sites: Collection[int]) -> Logo:
    """The columns within FLANK of the 0-based `first` and `last`."""
    near = {column for end in (first, last) for column in range(end - FLANK, end + FLANK + 1)}
    stacks: list[Stack] = []
    breaks: list[int] = []
    for column in sorted(column for column in near if 0 <= column < len(frequencies)):
        x = (len(stacks) + len(breaks)) * COLUMN
        if stacks and stacks[-1].column != column:
            breaks.append(x)
            x += COLUMN
        stacks.append(Stack(x, column + 1, column in sites, _letters(frequencies[column])))
    return Logo(stacks[-1].x + COLUMN, stacks, breaks)


def _letters(rounded: Sequence[float]) -> list[Letter]:
    """From the rarest, at the foot, to the commonest."""
    total = sum(rounded)
    frequencies = [float(share / total) for share in rounded]
    pixels = HEIGHT * information(frequencies) / MOST_BITS
    letters, baseline = [], float(HEIGHT)
    for share, residue in sorted(zip(frequencies, LETTERS[:STANDARD], strict=True)):
        if (height := share * pixels) >= 0.5:
            chemistry = _CLASS_OF.get(residue, "hydrophobic")
            letters.append(Letter(residue, chemistry, share, round(baseline, 1), round(height / CAPITAL, 3)))
        baseline -= height
    return letters
