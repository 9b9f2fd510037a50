"""The prefilter: pairs of places, in queries and references, that share a seed and look alike around it.

Both sides are indexed by spaced seeds over a reduced alphabet (Murphy et al. 2000) and joined seed by seed,
as in DIAMOND (Buchfink et al. 2015), so that a window of 64 residues is fetched once and then compared in a
single vector operation with each of its partners.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fsm.alphabet import LETTERS, Sequences
from fsm.compiled import Codes, Flags, Ints, kernel, wide
from fsm.lanes import LANES, count_bits, equal, load, splat, store, where_greater

_CLASSES = ("LVIMJ", "CU", "A", "G", "ST", "P", "FYW", "EDNQBZ", "KRO", "H")
_BASE = len(_CLASSES)
BLANK = 15  # X, low complexity, and the space between sequences
_CLASS_OF = np.array(
    [next((n for n, members in enumerate(_CLASSES) if letter in members), BLANK) for letter in LETTERS],
    np.uint8,
)

WINDOW = 2 * LANES
_LEAST_MATCHES = 23  # of a window; unrelated ones have 14 +- 3
_CROWD = 24  # a stretch of a query asks for one more match each time it has taken this many pairs
_COMPLEXITY_SPAN, _MOST_EQUAL_PAIRS = 16, 25  # of a span's 120 pairs of residues, 7 are equal by chance


def shapes(*patterns: str) -> Ints:
    """Spaced seeds of one weight, as the offsets of their 1s."""
    return np.array([[at for at, sign in enumerate(pattern) if sign == "1"] for pattern in patterns])


class SeedIndex(NamedTuple):
    shapes: Ints
    letters: Codes  # reduced; each sequence starts at a multiple of WINDOW, after half a window of blanks
    starts: Ints  # of each sequence in `letters`
    owners: Ints  # the sequence of each WINDOW letters
    seeds: Ints  # those that occur, ascending
    bounds: Ints  # seed i occurs at `places[bounds[i]:bounds[i + 1]]`
    places: NDArray[np.uint32]

    @classmethod
    def build(
        cls, sequences: Sequences, shapes: Ints, step: int = 1, among: Ints | None = None
    ) -> "SeedIndex":
        """Index every `step`th place, and only the seeds `among` those given, if any are."""
        rooms = (sequences.lengths + LANES + WINDOW - 1) // WINDOW
        starts = WINDOW * np.cumsum([1, *rooms], dtype=np.int64)
        letters = _reduce(sequences, starts)
        wanted = np.zeros(0 if among is None else len(shapes) * _BASE ** shapes.shape[1], np.bool_)
        if among is not None:
            wanted[among] = True
        keys = _seed_keys(letters, shapes, step, wanted)
        keys.sort()
        owners = np.repeat(np.arange(-1, sequences.size, dtype=np.int32), [1, *rooms])
        return cls(shapes, letters, starts, owners, *_split_keys(keys))


@kernel
def _reduce(sequences: Sequences, starts: Ints) -> Codes:
    letters = np.full(starts[-1] + WINDOW, BLANK, np.uint8)
    counts = np.zeros(LANES, np.int64)
    for number in range(len(starts) - 1):
        codes = sequences.codes[sequences.starts[number] : sequences.starts[number + 1]]
        reduced = letters[starts[number] :]
        counts[:] = equal_pairs = 0
        for at, code in enumerate(codes):
            reduced[at] = _CLASS_OF[code]
            if at >= _COMPLEXITY_SPAN:
                counts[codes[at - _COMPLEXITY_SPAN]] -= 1
                equal_pairs -= counts[codes[at - _COMPLEXITY_SPAN]]
            equal_pairs += counts[code]
            counts[code] += 1
            if equal_pairs > _MOST_EQUAL_PAIRS:
                reduced[max(0, at - _COMPLEXITY_SPAN + 4) : max(0, at - 2)] = BLANK
    return letters


@kernel
def _seed_keys(letters: Codes, shapes: Ints, step: int, wanted: Flags) -> Ints:
    """The seed in the high half of each key, and its place in the low half."""
    keys = np.empty(len(shapes) * (len(letters) // step + 1), np.int64)
    count, chunk = 0, 1024 * step
    seeds, highest = np.empty(chunk, np.int32), np.empty(chunk, np.uint8)
    for first in range(0, len(letters) - WINDOW, chunk):
        size = min(chunk, len(letters) - WINDOW - first)
        for number, shape in enumerate(shapes):
            seeds[:], highest[:] = number, 0
            for offset in shape:
                shifted = letters[first + offset :]
                for at in range(size):
                    seeds[at] = seeds[at] * _BASE + shifted[at]
                    highest[at] = max(highest[at], shifted[at])
            for at in range(0, size, step):
                seed, valid = seeds[np.uintp(at)], highest[np.uintp(at)] < _BASE
                keys[np.uintp(count)] = np.int64(seed) << 32 | first + at
                count += valid & (len(wanted) == 0 or wanted[np.uintp(seed * valid)])
    return keys[:count]


@kernel
def _split_keys(keys: Ints) -> tuple[Ints, Ints, NDArray[np.uint32]]:
    distinct = 0
    for at in range(len(keys)):
        distinct += at == 0 or keys[at] >> 32 != keys[at - 1] >> 32
    seeds, bounds = np.empty(distinct + 1, np.int32), np.empty(distinct + 1, np.int32)
    count, last = 0, -1
    for at, key in enumerate(keys):
        seeds[np.uintp(count)], bounds[np.uintp(count)] = key >> 32, at
        count += key >> 32 != last
        last = key >> 32
    bounds[distinct] = len(keys)
    return seeds[:distinct], bounds, keys.astype(np.uint32)


@kernel
def join(queries: SeedIndex, references: SeedIndex, query_labels: Ints, reference_labels: Ints) -> Ints:
    """Rows of (query's place, reference's place). A query never meets a reference with its own label.

    Close homologs would pair at every place, and a large family would bury a query under its members. So the
    more alike two windows are, the fewer of them are kept, and a crowded stretch of a query grows choosy.
    """
    pairs, count = np.empty((1 << 16, 2), np.int64), 0
    taken = np.zeros(len(queries.owners), np.int32)
    windows, alike = np.empty((0, WINDOW), np.uint8), np.empty(0, np.int64)
    slot = 0
    for number, seed in enumerate(queries.seeds):
        slot = _advance(references.seeds, slot, seed)
        if slot == len(references.seeds) or references.seeds[slot] != seed:
            continue
        places = references.places[references.bounds[slot] : references.bounds[slot + 1]]
        if len(places) > len(windows):
            windows, alike = (
                np.empty((2 * len(places), WINDOW), np.uint8),
                np.empty(2 * len(places), np.int64),
            )
        _fetch_windows(references.letters, places, windows)
        for at in range(queries.bounds[number], queries.bounds[number + 1]):
            place = wide(queries.places[np.uintp(at)])
            stretch = np.uintp(place // WINDOW)
            least = _LEAST_MATCHES + taken[stretch] // _CROWD
            found = _find_alike(queries.letters, place, windows, len(places), least, alike)
            if count + found > len(pairs):
                pairs = np.concatenate((pairs, np.empty((len(pairs) + found, 2), np.int64)))
            for row in range(found):
                partner, matches = places[alike[row] >> 8], alike[row] & 255
                if place % (1 << max(0, matches - 28) // 7):
                    continue
                if (
                    query_labels[queries.owners[stretch]]
                    != reference_labels[references.owners[partner // WINDOW]]
                ):
                    pairs[count, 0], pairs[count, 1] = place, partner
                    count += 1
                    taken[stretch] += 1
    return pairs[:count]


@kernel
def _advance(seeds: Ints, slot: int, seed: int) -> int:
    """The first slot from this one on whose seed is not lower, by galloping."""
    while slot < len(seeds) and seeds[slot] < seed:
        stride = 1
        while slot + 2 * stride < len(seeds) and seeds[slot + 2 * stride] < seed:
            stride *= 2
        slot += stride
    return slot


@kernel
def _fetch_windows(letters: Codes, places: NDArray[np.uint32], windows: Codes) -> None:
    blank, other = splat(letters, BLANK), splat(letters, BLANK + 1)  # a blank must match no other blank
    for row, place in enumerate(places):
        for half in range(2):
            window = load(letters, place + (half - 1) * LANES)
            store(windows, (2 * row + half) * LANES, where_greater(blank, window, window, other))


@kernel
def _find_alike(letters: Codes, place: int, windows: Codes, size: int, least: int, alike: Ints) -> int:
    """Write `row << 8 | matches` for each window that has enough matches, and return how many do."""
    left, right = load(letters, place - LANES), load(letters, place)
    found = 0
    for row in range(size):
        matches = count_bits(equal(left, load(windows, row * WINDOW)))
        matches += count_bits(equal(right, load(windows, row * WINDOW + LANES)))
        if matches >= least:
            alike[np.uintp(found)] = row << 8 | matches
            found += 1
    return found
