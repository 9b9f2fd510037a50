import numpy as np
import pytest
from sklearn import ensemble

from learning.boosting import Forest
from learning.sites.calibrator import choose_threshold


def test_the_stored_forest_predicts_what_scikit_learn_does(monkeypatch):
    fitted = []

    class Watched(ensemble.HistGradientBoostingClassifier):
        def fit(self, *arguments):
            fitted.append(self)
            return super().fit(*arguments)

    monkeypatch.setattr(ensemble, "HistGradientBoostingClassifier", Watched)
    rng = np.random.default_rng(0)
    table = rng.normal(size=(1500, 6)).astype(np.float32).round(1)
    labels = table[:, 0] + table[:, 1] * table[:, 2] + rng.normal(size=1500) > 0
    forest = Forest.fit(table[:1000], labels[:1000], [True] + [False] * 5, seed=0)
    assert forest.probabilities(table) == pytest.approx(fitted[0].predict_proba(table)[:, 1], abs=1e-5)


def test_the_threshold_is_the_best_f_measure_over_one_plus_beta_squared():
    scores, labels = np.linspace(1, 0, 10), np.array([1] * 8 + [0] * 2, bool)
    # At best 8 calls find 8 of 10 sites: 8 / (0.81 x 10 + 8) = 0.497.
    assert choose_threshold("SITE", scores, labels, sites=10) == 0.5
