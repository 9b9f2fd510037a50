"""The chapter's one-vs-rest linear SVMs: on GO vectors, and on profile alignment scores.

Each is kept as a weight per feature and location. Its scores are NaN for a protein that gives it nothing.
"""

import warnings
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from fsm.compiled import Floats, Ints
from learning.localization.features import Examples, Features
from learning.localization.settings import Settings
from learning.localization.vectors import (
    TermCounts,
    Terms,
    construct,
    inverse_sequence_frequency,
    vector_norm,
)

LANDMARKS = 2000  # with more training proteins than this, a protein is compared with a sample of them

# The SVM's C, for vectors whose mean squared length is 1.
_TERM_COST = 0.3
_PAIRWISE_COST = 3.0
_PROFILE_COST = 0.3


class GoSvm(NamedTuple):
    terms: Terms
    isf: Floats
    weights: Floats  # [term, location]
    bias: Floats

    @classmethod
    def fit(cls, examples: Examples, settings: Settings) -> "GoSvm":
        found = examples.features.go_terms(settings)
        rows = np.flatnonzero(found.annotated)
        terms = found.terms[np.unique(found.counts[rows].indices)]
        counts = found.take(rows).over(terms)
        isf = inverse_sequence_frequency(counts)
        vectors, labels = _vectors(counts, isf, settings), examples.labels[rows]
        if settings.postprocessing != "geometric-mean":
            return cls(terms, isf, *one_vs_rest(vectors, labels, len(examples.locations), _TERM_COST))
        # A dot product over the geometric mean is the dot product of two unit vectors. An SVM on a protein's
        # products with the training vectors is therefore linear in its own unit vector, and is kept as such.
        others = vectors[np.random.default_rng(settings.seed).permutation(len(rows))[:LANDMARKS]]
        products = (vectors @ others.T).toarray()
        weights, bias = _pairwise_svm(products, labels, len(examples.locations), _PAIRWISE_COST)
        return cls(terms, isf, others.T @ weights, bias)

    def vectors(self, found: TermCounts, settings: Settings) -> csr_array:
        return _vectors(found.over(self.terms), self.isf, settings)

    def scores(self, features: Features, settings: Settings) -> Floats:
        vectors = self.vectors(features.go_terms(settings), settings)
        return np.where((vectors.sum(axis=1) > 0)[:, None], vectors @ self.weights + self.bias, np.nan)


class ProfileSvm(NamedTuple):
    weights: Floats  # [landmark, stretch, location]
    bias: Floats

    @classmethod
    def fit(cls, examples: Examples, settings: Settings) -> "ProfileSvm":
        """A landmark that is no training protein, as in cross-validation, gets no weight."""
        similarities, count = examples.features.similarities, len(examples.locations)
        rows, columns = ~np.isnan(similarities[:, 0, 0]), examples.landmarks[examples.landmarks >= 0]
        vectors = _logarithms(similarities[np.ix_(rows, columns)])
        fitted, bias = _pairwise_svm(vectors, examples.labels[rows], count, _PROFILE_COST)
        weights = np.zeros((*similarities.shape[1:], count))
        weights[columns] = fitted.reshape(-1, *weights.shape[1:])
        return cls(weights, bias)

    def scores(self, features: Features, settings: Settings) -> Floats:
        weights = self.weights.reshape(-1, len(self.bias))
        return np.asarray(_logarithms(features.similarities) @ weights + self.bias)


def one_vs_rest(vectors: csr_array | Floats, labels: Ints, count: int, cost: float) -> tuple[Floats, Floats]:
    """The weights and biases of an SVM per location. One that has no example always says no."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.svm import LinearSVC

    weights, bias = np.zeros((vectors.shape[1], count)), np.full(count, -1.0)
    present, squares = np.unique(labels), (vectors * vectors).sum()
    if len(present) < 2 or not squares:
        bias[present] = 1.0
        return weights, bias
    svm = LinearSVC(C=cost * len(labels) / squares, dual=True, tol=0.05, random_state=0)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        svm.fit(vectors, labels)
    # Of two classes scikit-learn fits the second alone, whose SVM is the first one's negated.
    signs = np.array([-1, 1]) if len(present) == 2 else 1
    weights[:, present], bias[present] = svm.coef_.T * signs, svm.intercept_ * signs
    return weights, bias


def _vectors(counts: csr_array, isf: Floats, settings: Settings) -> csr_array:
    vectors = construct(counts, settings.vector, isf)
    return vectors if settings.postprocessing == "none" else vector_norm(vectors)


def _logarithms(similarities: Floats) -> Floats:
    """On a linear scale a few homologs would outweigh the many faint likenesses of one location."""
    count, landmarks, stretches = similarities.shape
    result: Floats = np.log(similarities.reshape(count, landmarks * stretches) + 0.01)
    return result


def _pairwise_svm(scores: Floats, labels: Ints, count: int, cost: float) -> tuple[Floats, Floats]:
    # The solver is slow until what all vectors have in common is taken out.
    means = scores.sum(axis=0) / max(len(scores), 1)
    weights, bias = one_vs_rest(scores - means, labels, count, cost)
    return weights, bias - means @ weights
