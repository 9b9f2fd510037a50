"""From the scores of one SVM, or of FusionSVM's two, to probabilities (Wan and Mak 2015, 4.2.3)."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, softmax

from fsm.compiled import Floats, Ints
from learning.localization.features import Features

_GO_WEIGHTS = np.linspace(0.05, 0.95, 19)


class Fusion(NamedTuple):
    """Scores come as [SVM, protein, location]. Where one SVM says nothing, the other decides."""

    means: Floats  # [SVM]
    deviations: Floats
    weights: Floats  # they add up to 1
    sharpness: Floats  # of the softmax: one number, so that the highest score stays the likeliest location

    @classmethod
    def fit(cls, scores: Floats, labels: Ints) -> "Fusion":
        """From the scores of training proteins, each by SVMs that have not seen it."""
        known = [each[~np.isnan(each)] for each in scores]
        means = np.array([each.mean() if each.size else 0.0 for each in known])
        deviations = np.array([(each.size and each.std()) or 1.0 for each in known])
        rows = ~np.isnan(scores[..., 0]).all(axis=0)
        fits = []
        for weights in (
            np.column_stack([_GO_WEIGHTS, 1 - _GO_WEIGHTS]) if len(scores) == 2 else np.ones((1, 1))
        ):
            fusion = cls(means, deviations, weights, np.ones(1))
            sharpness, loss = _calibrate(fusion.fuse(scores[:, rows]), labels[rows])
            fits.append((loss, fusion._replace(sharpness=np.array([sharpness]))))
        return min(fits, key=lambda fit: fit[0])[1]

    def fuse(self, scores: Floats) -> Floats:
        """The weighted mean of the Z-normalised scores."""
        normalised = (scores - self.means[:, None, None]) / self.deviations[:, None, None]
        weights = np.where(np.isnan(normalised), 0, self.weights[:, None, None])
        with np.errstate(invalid="ignore"):
            return np.asarray(np.nansum(weights * normalised, axis=0) / weights.sum(axis=0))

    def probabilities(self, scores: Floats, features: Features) -> Floats:
        return np.asarray(softmax(self.sharpness * self.fuse(scores), axis=1))


def _calibrate(scores: Floats, labels: Ints) -> tuple[float, float]:
    """The factor on the scores whose softmax has the least log loss, and that loss.

    As in Platt's scaling the targets stop short of certainty, the more so the fewer the proteins.
    """
    doubt = 1 / (len(labels) + 2)
    targets = np.full(scores.shape, doubt / (scores.shape[1] - 1))
    targets[np.arange(len(labels)), labels] = 1 - doubt
    best = minimize_scalar(
        lambda factor: -(targets * log_softmax(factor * scores, axis=1)).sum(), bounds=(0.01, 50)
    )
    return best.x, best.fun
