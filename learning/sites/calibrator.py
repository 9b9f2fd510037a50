"""From a candidate's evidence to the probability that a curator would have the site."""

from collections.abc import Sequence
from pathlib import Path

import msgspec
import numpy as np

from fsm.arrays import load_arrays, save_arrays
from fsm.compiled import Flags, Floats, Ints
from learning.boosting import Forest
from learning.progress import Progress
from learning.proteins import FEATURE_KEYS
from learning.sites.candidates import COLUMNS, Candidates

_EVEN_TRUST = 30  # with this many right and wrong examples, a forest counts as much as the plain vote
_BETA = 0.9  # of the F-measure that a threshold maximises: a wrong site costs a little more than a missed one
_RISING = {
    "share", "sharp_share", "annotated_share", "informed_share", "alike_share", "voters", "significance", "identity",
    "density", "near_identity", "near_score", "wide_score", "weaker_side", "group_intact", "key_intact", "all_intact",
    "rule_score", "rule_support", "score", "head",
}  # fmt: skip


def rising(columns: Sequence[str]) -> list[bool]:
    """More of these never makes a site less likely, which keeps a forest sane where it saw few examples."""
    return [name in _RISING for name in columns]


class Calibrator:
    """A forest for each feature key. Where it had few examples, it is mixed with the templates' plain vote."""

    def __init__(self, forests: dict[str, Forest], trust: dict[str, float]) -> None:
        self._forests, self._trust = forests, trust

    @classmethod
    def fit(cls, evidence: Floats, keys: Ints, labels: Flags, seed: int, progress: Progress) -> "Calibrator":
        forests, trust = {}, {}
        for number, key in enumerate(FEATURE_KEYS):
            progress(number, len(FEATURE_KEYS))
            own = keys == number
            if rarer := int(min(labels[own].sum(), (~labels[own]).sum())):
                forests[key] = Forest.fit(evidence[own], labels[own], rising(COLUMNS), seed)
                trust[key] = rarer**2 / (rarer**2 + _EVEN_TRUST**2)
        return cls(forests, trust)

    def probabilities(self, candidates: Candidates) -> Floats:
        evidence, keys = candidates.evidence, candidates.places.key
        scores = _plain_vote(evidence)
        for key, forest in self._forests.items():
            own = np.flatnonzero(keys == FEATURE_KEYS.index(key))
            scores[own] += self._trust[key] * (forest.probabilities(evidence[own]) - scores[own])
        return scores

    def save(self, folder: Path) -> None:
        folder.mkdir()
        (folder / "trust.json").write_bytes(msgspec.json.encode(self._trust))
        for key, forest in self._forests.items():
            save_arrays(forest, folder / key)

    @classmethod
    def load(cls, folder: Path) -> "Calibrator":
        trust = msgspec.json.decode((folder / "trust.json").read_bytes(), type=dict[str, float])
        return cls({key: load_arrays(Forest, folder / key) for key in FEATURE_KEYS if key in trust}, trust)


def _plain_vote(evidence: Floats) -> Floats:
    """The voters' share, with half a vote against, where the alignment is beyond doubt; or else a rule's score."""
    share, voters, significance, depth, rule = (
        evidence[:, COLUMNS.index(name)].astype(float)
        for name in ("share", "voters", "significance", "depth", "rule_score")
    )
    vote = share * voters / (voters + 0.5) * np.clip(significance / 6, 0, 1) * np.where(depth < 0, 0.5, 1)
    return np.maximum(vote, rule)


def choose_threshold(scores: Floats, labels: Flags, sites: int) -> float:
    """For calibrated scores, the best threshold is the best F-measure over 1 + beta squared (Lipton et al. 2014).

    That is steadier than the score at which this sample's F-measure peaks.
    """
    if not labels.any():
        return 0.5
    found = np.cumsum(labels[np.argsort(-scores)])
    best = (found / (_BETA**2 * sites + np.arange(1, len(found) + 1))).max()
    return round(max(float(best), 0.4), 2)
