"""Residue codes, BLOSUM62, and many sequences packed into one array."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from fsm.compiled import Codes, Ints

LETTERS = "ARNDCQEGHILKMFPSTWYVBZJUOX"
STANDARD = 20  # the first codes are the twenty standard amino acids
UNKNOWN = LETTERS.index("X")

# Robinson and Robinson (1991), as in BLAST.
BACKGROUND = np.array([
    7.805, 5.129, 4.487, 5.364, 1.925, 4.264, 6.295, 7.377, 2.199, 5.142,
    9.019, 5.744, 2.243, 3.856, 5.203, 7.120, 5.841, 1.330, 3.216, 6.441,
]) / 100  # fmt: skip

_CODE_OF_BYTE = bytes(LETTERS.find(chr(byte).upper()) % len(LETTERS) for byte in range(128)).ljust(256)


def encode(sequence: str) -> Codes:
    """One code per character; whatever is no residue becomes X."""
    return np.frombuffer(bytearray(sequence, "ascii", "replace").translate(_CODE_OF_BYTE), np.uint8)


def spell(codes: Codes) -> str:
    return "".join(LETTERS[code] for code in codes)


class Sequences(NamedTuple):
    """Sequence i is `codes[starts[i]:starts[i + 1]]`."""

    codes: Codes
    starts: Ints

    @classmethod
    def pack(cls, sequences: Iterable[str]) -> "Sequences":
        texts = list(sequences)
        return cls(encode("".join(texts)), np.cumsum([0, *map(len, texts)], dtype=np.int64))

    @classmethod
    def of(cls, sequences: Sequence[Codes]) -> "Sequences":
        starts = np.cumsum([0, *map(len, sequences)], dtype=np.int64)
        return cls(np.concatenate([np.empty(0, np.uint8), *sequences]), starts)

    @property
    def size(self) -> int:
        return len(self.starts) - 1

    @property
    def lengths(self) -> Ints:
        return np.diff(self.starts)

    def get(self, number: int) -> Codes:
        return self.codes[self.starts[number] : self.starts[number + 1]]

    def take(self, numbers: Ints) -> "Sequences":
        return Sequences.of([self.get(number) for number in numbers])

    def cut(self, residues: int) -> list[tuple[int, "Sequences"]]:
        """At least one piece, of about equal sizes near or below `residues`, each with its first number."""
        marks = np.linspace(0, len(self.codes), len(self.codes) // residues + 2)[1:-1]
        edges = [0, *np.unique(np.searchsorted(self.starts[:-1], marks)).tolist(), self.size]
        return [
            (
                low,
                Sequences(
                    self.codes[self.starts[low] : self.starts[high]],
                    self.starts[low : high + 1] - self.starts[low],
                ),
            )
            for low, high in pairwise(edges)
        ]
