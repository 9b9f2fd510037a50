"""The weights of a machine, defined once for pynini and for the decoder.

A machine is a row of columns. Reading a residue at a column earns a score in half bits (an arc costs minus
that score), and a gap of k columns or residues costs GAP_OPEN + k * GAP_EXTEND.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fsm.alphabet import BACKGROUND, LETTERS, STANDARD, UNKNOWN
from fsm.compiled import Codes, Floats, kernel
from fsm.lanes import LANES

GAP_OPEN = 11
GAP_EXTEND = 1
GAP = LANES - 1  # the code of no residue: a gap in a row, or the padding of a lane

Scores = NDArray[np.int8]

# Henikoff and Henikoff (1992), in the order of LETTERS.
_STANDARD_SCORES = np.array([
    [ 4, -1, -2, -2,  0, -1, -1,  0, -2, -1, -1, -1, -1, -2, -1,  1,  0, -3, -2,  0],  # A
    [-1,  5,  0, -2, -3,  1,  0, -2,  0, -3, -2,  2, -1, -3, -2, -1, -1, -3, -2, -3],  # R
    [-2,  0,  6,  1, -3,  0,  0,  0,  1, -3, -3,  0, -2, -3, -2,  1,  0, -4, -2, -3],  # N
    [-2, -2,  1,  6, -3,  0,  2, -1, -1, -3, -4, -1, -3, -3, -1,  0, -1, -4, -3, -3],  # D
    [ 0, -3, -3, -3,  9, -3, -4, -3, -3, -1, -1, -3, -1, -2, -3, -1, -1, -2, -2, -1],  # C
    [-1,  1,  0,  0, -3,  5,  2, -2,  0, -3, -2,  1,  0, -3, -1,  0, -1, -2, -1, -2],  # Q
    [-1,  0,  0,  2, -4,  2,  5, -2,  0, -3, -3,  1, -2, -3, -1,  0, -1, -3, -2, -2],  # E
    [ 0, -2,  0, -1, -3, -2, -2,  6, -2, -4, -4, -2, -3, -3, -2,  0, -2, -2, -3, -3],  # G
    [-2,  0,  1, -1, -3,  0,  0, -2,  8, -3, -3, -1, -2, -1, -2, -1, -2, -2,  2, -3],  # H
    [-1, -3, -3, -3, -1, -3, -3, -4, -3,  4,  2, -3,  1,  0, -3, -2, -1, -3, -1,  3],  # I
    [-1, -2, -3, -4, -1, -2, -3, -4, -3,  2,  4, -2,  2,  0, -3, -2, -1, -2, -1,  1],  # L
    [-1,  2,  0, -1, -3,  1,  1, -2, -1, -3, -2,  5, -1, -3, -1,  0, -1, -3, -2, -2],  # K
    [-1, -1, -2, -3, -1,  0, -2, -3, -2,  1,  2, -1,  5,  0, -2, -1, -1, -1, -1,  1],  # M
    [-2, -3, -3, -3, -2, -3, -3, -3, -1,  0,  0, -3,  0,  6, -4, -2, -2,  1,  3, -1],  # F
    [-1, -2, -2, -1, -3, -1, -1, -2, -2, -3, -3, -1, -2, -4,  7, -1, -1, -4, -3, -2],  # P
    [ 1, -1,  1,  0, -1,  0,  0,  0, -1, -2, -2,  0, -1, -2, -1,  4,  1, -3, -2, -2],  # S
    [ 0, -1,  0, -1, -1, -1, -1, -2, -2, -1, -1, -1, -1, -2, -1,  1,  5, -2, -2,  0],  # T
    [-3, -3, -4, -4, -2, -2, -3, -2, -2, -3, -2, -3, -1,  1, -4, -3, -2, 11,  2, -3],  # W
    [-2, -2, -2, -3, -2, -1, -2, -3,  2, -1, -1, -2, -1,  3, -3, -2, -2,  2,  7, -1],  # Y
    [ 0, -3, -3, -3, -1, -2, -2, -3, -3,  3,  1, -2,  1, -1, -2, -2,  0, -3, -1,  4],  # V
])  # fmt: skip
_STANDS_FOR = {"B": "DN", "Z": "EQ", "J": "IL", "U": "C", "O": "K"}


def _extend_to_all_codes(standard: NDArray[np.int_]) -> Scores:
    shares = np.zeros((UNKNOWN, STANDARD))
    for code, letter in enumerate(LETTERS[:UNKNOWN]):
        meanings = [LETTERS.index(meaning) for meaning in _STANDS_FOR.get(letter, letter)]
        shares[code, meanings] = 1 / len(meanings)
    scores = np.full((LANES, LANES), -1, np.int8)
    scores[:UNKNOWN, :UNKNOWN] = np.rint(shares @ standard @ shares.T)
    scores[:, GAP] = -100
    return scores


BLOSUM62 = _extend_to_all_codes(_STANDARD_SCORES)
_ODDS = np.exp2(BLOSUM62[:STANDARD] / 2)


class Profile(NamedTuple):
    scores: Scores  # a row per column, indexed by residue code

    @classmethod
    def of_sequence(cls, codes: Codes) -> "Profile":
        return cls(BLOSUM62[codes])

    @classmethod
    def from_bytes(cls, scores: bytes) -> "Profile":
        return cls(np.frombuffer(bytearray(scores), np.int8).reshape(-1, LANES))

    @property
    def columns(self) -> int:
        return len(self.scores)


def estimate(rows: Codes) -> tuple[Profile, Floats]:
    """The profile and the residue frequencies of sequences laid on common columns.

    A column's score for a residue sums, in the log semiring, over the residues seen there: their frequency
    times the BLOSUM62 odds of the exchange. One sequence therefore gives plain BLOSUM62.
    """
    frequencies = _weighted_frequencies(rows)
    return Profile(np.rint(2 * np.log2(frequencies @ _ODDS)).astype(np.int8)), frequencies


@kernel
def _weighted_frequencies(rows: Codes) -> Floats:
    """Near-duplicates share their weight, by Henikoff and Henikoff's position-based weights (1994)."""
    columns = rows.shape[1]
    counts = np.zeros((columns, LANES))
    for row in rows:
        for column in range(columns):
            counts[column, row[column]] += 1
    shares = np.zeros((columns, LANES))
    for column in range(columns):
        kinds = np.count_nonzero(counts[column, :STANDARD])
        for code in range(STANDARD):
            if counts[column, code]:
                shares[column, code] = 1 / (kinds * counts[column, code])

    totals = np.zeros((columns, LANES))
    for row in rows:
        weight, residues = 0.0, 0
        for column in range(columns):
            weight += shares[column, row[column]]
            residues += row[column] < STANDARD
        for column in range(columns):
            totals[column, row[column]] += weight / max(residues, 1)

    frequencies = np.empty((columns, STANDARD))
    for column in range(columns):
        total = totals[column, :STANDARD].sum()
        for code in range(STANDARD):
            frequencies[column, code] = totals[column, code] / total if total else BACKGROUND[code]
    return frequencies
