"""From pairs of seeds to the few diagonals of each query that are worth decoding."""

import numpy as np

from fsm.alphabet import Sequences
from fsm.compiled import Codes, Flags, Ints, kernel
from fsm.lanes import LANES
from fsm.profile import BLOSUM62
from fsm.seeds import WINDOW, SeedIndex

BAND = 128  # decoded around each diagonal

# The columns of a table of candidates. START and END bound the stretch of the query.
QUERY, REFERENCE, DIAGONAL, SCORE, START, END = range(6)

_X_DROP = 18
_LEAST_SEGMENT = 32  # the score of an ungapped segment that counts
_ANCHOR_BONUS = 12  # there are far fewer anchors than places, so chance has fewer tries
_JOINING_COST = 24  # of each further segment: a gap, and the freedom to put it anywhere
# The scores that a chain needs: to start decoding a query, to start on more lanes, and to get a spare lane.
_LEAST_FIRST = 48
_LEAST_SURE = 70
_LEAST_FILLER = 38
_MOST_CELLS = 8_000_000  # candidates times positions: a giant of tandem repeats would ask for gigabytes
_WIDEST_CHAIN = BAND * 5 // 8


def find_candidates(
    seeded: Ints,
    anchored: Ints,
    queries: Sequences,
    query_index: SeedIndex,
    references: Sequences,
    reference_index: SeedIndex,
) -> Ints:
    """Extend pairs of places without gaps, and chain the segments on nearby diagonals of one reference."""
    pairs = np.concatenate([anchored, seeded])
    query = query_index.owners[pairs[:, 0] // WINDOW]
    reference = reference_index.owners[pairs[:, 1] // WINDOW]
    position = pairs[:, 0] - query_index.starts[query]
    diagonal = pairs[:, 1] - reference_index.starts[reference] - position
    order = np.argsort(
        ((query.astype(np.int64) * references.size + reference) << 20) + diagonal, kind="stable"
    )
    bonus = np.where(order < len(anchored), _ANCHOR_BONUS, 0)
    return _chain(
        query[order], reference[order], diagonal[order], position[order], bonus, queries, references
    )


@kernel
def _chain(
    query: Ints,
    reference: Ints,
    diagonal: Ints,
    position: Ints,
    bonus: Ints,
    queries: Sequences,
    references: Sequences,
) -> Ints:
    table = np.empty((len(query), 6), np.int32)
    count = lowest = start = end = top = 0
    for at in range(len(query)):
        q, r, d = query[at], reference[at], diagonal[at]
        same_diagonal = at > 0 and (q, r, d) == (query[at - 1], reference[at - 1], diagonal[at - 1])
        if same_diagonal and start - WINDOW // 4 <= position[at] < end + WINDOW // 4:
            continue
        score, start, end = _extend(queries, q, references, r, position[at], d)
        score += bonus[at]
        if score < _LEAST_SEGMENT:
            continue
        last = count - 1
        if count and table[last, QUERY] == q and table[last, REFERENCE] == r and d - lowest <= _WIDEST_CHAIN:
            # Only the part of a segment that lies beyond the chain, or that beats its best, adds to it.
            overlap = max(0, min(end, table[last, END]) - max(start, table[last, START]))
            beyond = score * (end - start - overlap) // (end - start)
            table[last, SCORE] += max(0, beyond - _JOINING_COST, score - top)
            table[last, DIAGONAL] = (lowest + d) // 2
            table[last, START], table[last, END] = min(start, table[last, START]), max(end, table[last, END])
            top = max(top, score)
        else:
            for column, value in enumerate((np.int64(q), np.int64(r), d, score, start, end)):
                table[count, column] = value
            count, lowest, top = count + 1, d, score
    return table[:count].copy()


@kernel
def _extend(
    queries: Sequences, query: int, references: Sequences, reference: int, position: int, diagonal: int
) -> tuple[int, int, int]:
    """The score, start and end of the best ungapped segment through a position."""
    here, there = queries.starts[query] + position, references.starts[reference] + position + diagonal
    room = min(queries.starts[query + 1] - here, references.starts[reference + 1] - there)
    right_score, right = _walk(queries.codes, here, references.codes, there, room, 1)
    left_score, left = _walk(
        queries.codes, here - 1, references.codes, there - 1, position + min(diagonal, 0), -1
    )
    return left_score + right_score, position - left, position + right


@kernel
def _walk(
    query: Codes, here: int, reference: Codes, there: int, room: int, direction: int
) -> tuple[int, int]:
    score = best = reach = 0
    for step in range(room):
        score += BLOSUM62[
            query[np.uintp(here + step * direction)], reference[np.uintp(there + step * direction)]
        ]
        reach = step + 1 if score > best else reach
        best = max(best, score)
        if score < best - _X_DROP:
            break
    return best, reach


def choose(candidates: Ints, depth: int) -> Ints:
    """Each query's best candidates, in order: `depth` of them over each stretch, so no domain hides another.

    Doubtful ones only fill the lanes that are left over.
    """
    scores = candidates[:, SCORE].astype(np.int64)
    candidates = candidates[np.argsort((candidates[:, QUERY].astype(np.int64) << 32) - scores, kind="stable")]
    return candidates[_is_chosen(candidates, depth)]


@kernel
def _is_chosen(candidates: Ints, depth: int) -> Flags:
    keep = np.zeros(len(candidates), np.bool_)
    first = 0
    while first < len(candidates):
        last, reach = first, 0
        while last < len(candidates) and candidates[last, QUERY] == candidates[first, QUERY]:
            last, reach = last + 1, max(reach, candidates[last, END])
        covers, taken = np.zeros(reach // WINDOW + 1, np.int64), 0
        for at in range(first, last):
            least = _LEAST_FILLER if taken % LANES else _LEAST_SURE if taken else _LEAST_FIRST
            if candidates[at, SCORE] < least or taken * reach > _MOST_CELLS:
                break
            # Its alignment will be longer than a chain, so that claims half a window more each way.
            middle = (candidates[at, START] + candidates[at, END]) // 2
            low, high = max(0, candidates[at, START] - WINDOW // 2), candidates[at, END] + WINDOW // 2
            if covers[middle // WINDOW] < depth:
                keep[at], taken = True, taken + 1
                covers[low // WINDOW : high // WINDOW + 1] += 1
        first = last
    return keep
