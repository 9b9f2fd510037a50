"""GO vectors: the four constructions and three post-processings of Wan and Mak (2015, 4.1.3 and 4.2.1.1)."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, diags_array

from fsm.compiled import Flags, Floats, Ints
from learning.localization.settings import Vector

Terms = NDArray[np.str_]


class TermCounts(NamedTuple):
    """How often each GO term is annotated to each protein."""

    terms: Terms  # ascending
    counts: csr_array  # a row per protein, a column per term

    @classmethod
    def of(cls, proteins: Iterable[Sequence[str]]) -> "TermCounts":
        met: dict[str, int] = {}
        columns: list[int] = []
        starts = [0]
        for terms in proteins:
            columns += (met.setdefault(term, len(met)) for term in terms)
            starts.append(len(columns))
        ascending, places = np.unique(np.array(list(met), np.str_), return_inverse=True)
        counts = csr_array(
            (np.ones(len(columns)), places[columns].astype(np.int32), np.array(starts, np.int32)),
            shape=(len(starts) - 1, len(met)),
        )
        counts.sum_duplicates()
        return cls(ascending, counts)

    @property
    def annotated(self) -> Flags:
        return np.asarray(np.diff(self.counts.indptr) > 0)

    def take(self, rows: Ints) -> "TermCounts":
        return TermCounts(self.terms, self.counts[rows])

    def over(self, terms: Terms) -> csr_array:
        """The counts with a column for each of these terms. Any other term is dropped."""
        _, ours, theirs = np.intersect1d(self.terms, terms, assume_unique=True, return_indices=True)
        moves = csr_array(
            (np.ones(len(ours)), (ours.astype(np.int32), theirs.astype(np.int32))),
            shape=(len(self.terms), len(terms)),
        )
        return self.counts @ moves


def construct(counts: csr_array, vector: Vector, isf: Floats) -> csr_array:
    """A term counts once or as often as it occurs, and perhaps times its inverse sequence frequency."""
    values = counts if vector in ("tf", "tf-isf") else counts.sign()
    return values @ diags_array(isf) if vector in ("isf", "tf-isf") else values


def inverse_sequence_frequency(training: csr_array) -> Floats:
    """log(N / n) for a term that n of N training proteins have; 0 for one that none has."""
    having = (training > 0).sum(axis=0)
    return np.where(having > 0, np.log(training.shape[0] / np.maximum(having, 1)), 0.0)


def vector_norm(vectors: csr_array) -> csr_array:
    """Each row at unit length. A row of zeros stays one."""
    lengths = np.sqrt(vectors.power(2).sum(axis=1))
    return (diags_array(1 / np.where(lengths > 0, lengths, 1)) @ vectors).tocsr()


def geometric_mean(scores: Floats, own_rows: Floats, own_columns: Floats) -> Floats:
    """Pairwise scores, each over the geometric mean of its two proteins' scores against themselves."""
    means = np.sqrt(np.outer(own_rows, own_columns))
    return np.asarray(np.divide(scores, means, out=np.zeros_like(means), where=means > 0))
