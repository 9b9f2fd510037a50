"""From the scores of one SVM, or of FusionSVM's two, to probabilities (Wan and Mak 2015, 4.2.3)."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from fsm.compiled import Floats, Ints
from learning.localization.features import Features

_GO_WEIGHTS = np.linspace(0.05, 0.95, 19)


class Fusion(NamedTuple):
    """Scores come as [SVM, protein, location]. Where one SVM says nothing, the other decides.

    A protein's scores are all scaled alike before the softmax, so the highest stays the likeliest location.
    """

    means: Floats  # [SVM]
    deviations: Floats
    weights: Floats  # they add up to 1
    sharpness: Floats  # [each SVM alone and then all together, measure of `_strengths`]

    @classmethod
    def fit(cls, scores: Floats, features: Features, labels: Ints) -> "Fusion":
        """From the scores of training proteins, each by SVMs that have not seen it."""
        known = [each[~np.isnan(each)] for each in scores]
        means = np.array([each.mean() if each.size else 0.0 for each in known])
        deviations = np.array([(each.size and each.std()) or 1.0 for each in known])
        unweighted, strengths = cls(means, deviations, np.ones(1), np.empty(0)), _strengths(features)

        def calibrate(weights: Floats, scores: Floats = scores) -> tuple[Floats, float]:
            return _calibrate(unweighted._replace(weights=weights).fuse(scores), strengths, labels)

        choices = np.column_stack([_GO_WEIGHTS, 1 - _GO_WEIGHTS]) if len(scores) == 2 else np.ones((1, 1))
        weights = min(choices, key=lambda weights: calibrate(weights)[1])
        alone = [calibrate(one)[0] for one in np.eye(len(scores))]
        together, _ = calibrate(weights, np.where(np.isnan(scores).any(axis=0), np.nan, scores))
        return cls(means, deviations, weights, np.array([*alone, together]))

    def fuse(self, scores: Floats) -> Floats:
        """The weighted mean of the Z-normalised scores."""
        normalised = (scores - self.means[:, None, None]) / self.deviations[:, None, None]
        weights = np.where(np.isnan(normalised), 0, self.weights[:, None, None])
        with np.errstate(invalid="ignore"):
            return np.asarray(np.nansum(weights * normalised, axis=0) / weights.sum(axis=0))

    def probabilities(self, scores: Floats, features: Features) -> Floats:
        answers = ~np.isnan(scores[..., 0])
        sharpness = self.sharpness[np.where(answers.all(axis=0), -1, answers.argmax(axis=0))]
        factors = (sharpness * _strengths(features)).sum(axis=1, keepdims=True)
        return np.asarray(softmax(factors * self.fuse(scores), axis=1))


def _strengths(features: Features) -> Floats:
    """How far each protein's best homolog is from a chance hit: by its E-value, and by its logarithm too.

    Without homologs, as in the methods that use none, they are 1 and 0.
    """
    trust = 1 / (1 + features.homologs.matches["evalue"][:, :1])
    return np.hstack([trust, trust * features.homologs.significance])


def _calibrate(scores: Floats, strengths: Floats, labels: Ints) -> tuple[Floats, float]:
    """The weights of the strengths in the factor on the scores that has the least log loss, and that loss.

    As in Platt's scaling the targets stop short of certainty, the more so the fewer the proteins.
    """
    rows = ~np.isnan(scores[:, 0])
    scores, strengths, labels = scores[rows], strengths[rows], labels[rows]
    doubt = 1 / (len(labels) + 2)
    targets = np.full(scores.shape, doubt / (scores.shape[1] - 1))
    targets[np.arange(len(labels)), labels] = 1 - doubt

    def loss(weights: Floats) -> float:
        return float(-(targets * log_softmax((strengths @ weights)[:, None] * scores, axis=1)).sum())

    best = minimize(loss, np.ones(2), bounds=[(0.01, 50)] * 2)
    return best.x, best.fun
