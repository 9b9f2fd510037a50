"""The ensemble's own parts: a classifier of embeddings, and the stack over it and GOASVM."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.special import softmax

from fsm.compiled import Floats, Ints
from learning.localization.features import Examples, Features
from learning.localization.settings import Settings

MOST_EXAMPLES = 12_000  # the kernel matrix grows with their square, so a larger set is sampled

_WIDTH = 0.5  # of the Gaussian kernel, per mean squared difference of standardised embeddings
_RIDGE = 0.3
_BATCH = 1000
_REMOTE_IDENTITIES = ((0.4, 0.9), (0.2, 0.4))
_STACK_COST = 1.0


class EmbeddingRidge(NamedTuple):
    """Kernel ridge regression on each location's indicator: a least-squares SVM, solved in one step."""

    means: Floats
    deviations: Floats
    examples: Floats  # standardised, in half precision
    weights: Floats  # [example, location]

    @classmethod
    def fit(cls, examples: Examples, settings: Settings) -> "EmbeddingRidge":
        embedded = np.flatnonzero(~np.isnan(examples.features.embeddings[:, 0]))
        rows = np.sort(np.random.default_rng(settings.seed).permutation(embedded)[:MOST_EXAMPLES])
        embeddings, count = examples.features.embeddings[rows], len(examples.locations)
        means, deviations = embeddings.mean(axis=0), embeddings.std(axis=0) + 1e-3
        standardised = ((embeddings - means) / deviations).astype(np.float16)
        kernel = _kernel(*[standardised.astype(np.float32)] * 2)
        kernel[np.diag_indices_from(kernel)] += _RIDGE
        targets = np.eye(count, dtype=np.float32)[examples.labels[rows]] - 1 / count
        weights = cho_solve(cho_factor(kernel.T, overwrite_a=True, check_finite=False), targets)
        return cls(means, deviations, standardised, weights)

    def scores(self, features: Features, settings: Settings) -> Floats:
        standardised, examples = (
            (features.embeddings - self.means) / self.deviations,
            self.examples.astype("f4"),
        )
        batches = np.split(standardised, range(_BATCH, len(standardised), _BATCH))
        return np.concatenate([_kernel(batch, examples) @ self.weights for batch in batches])


class Stack(NamedTuple):
    """Multinomial logistic regression on both parts' scores, which it trusts by how near the homologs are."""

    weights: Floats  # [input, location]
    bias: Floats

    @classmethod
    def fit(cls, scores: Floats, views: Sequence[Features], labels: Ints) -> "Stack":
        """From scores [view, part, protein, location] by parts that have not seen the protein."""
        from sklearn.linear_model import LogisticRegression

        inputs = np.concatenate([_inputs(*each) for each in zip(scores, views, strict=True)])
        regression = LogisticRegression(C=_STACK_COST, max_iter=500).fit(inputs, np.tile(labels, len(views)))
        return cls(regression.coef_.T, regression.intercept_)

    def probabilities(self, scores: Floats, features: Features) -> Floats:
        probabilities = softmax(_inputs(scores, features) @ self.weights + self.bias, axis=1)
        return np.where(np.isnan(scores).all(axis=0), np.nan, probabilities)


def remote_views(features: Features, seed: int) -> list[Features]:
    """The proteins as they are, and as they would be without close homologs."""
    random = np.random.default_rng(seed)
    size = len(features.embeddings)
    return [features, *(features.up_to(random.uniform(*limits, size)) for limits in _REMOTE_IDENTITIES)]


def _inputs(scores: Floats, features: Features) -> Floats:
    return np.hstack(np.nan_to_num(scores))


def _kernel(these: Floats, those: Floats) -> Floats:
    kernel = these @ those.T
    kernel -= (these**2).sum(axis=1)[:, None] / 2
    kernel -= (those**2).sum(axis=1) / 2
    kernel *= 2 * _WIDTH / these.shape[1]
    return np.exp(kernel, out=kernel)
