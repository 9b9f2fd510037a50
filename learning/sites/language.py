"""A language model's second opinion on active sites, for the proteins that rules and templates leave in doubt."""

import threading
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from fsm.alphabet import Sequences
from fsm.arrays import load_arrays, save_arrays
from fsm.clusters import cluster
from fsm.compiled import Flags, Floats, Ints
from learning.boosting import Forest
from learning.language.embedding import Embedder
from learning.language.head import ResidueHead
from learning.progress import Progress, unwatched
from learning.proteins import Target
from learning.sites.calibration import Rehearsal, label
from learning.sites.calibrator import Calibrator, rising
from learning.sites.candidates import COLUMNS, Candidates
from learning.sites.findings import ACT_SITE, find_lost_sites
from learning.sites.templates import Templates

_SETTLED = 0.95  # a protein with an active site this sure is not in doubt
_CLOSE = 0.45  # nor is one with this much of it identical to a template
_LEAST_CALL = 0.02
_COLUMNS = (
    *COLUMNS,
    "score",
    "head",
    "head_best",
    "head_second",
    "head_third",
    "homolog_identity",
    "best_score",
)
_ONE_AT_A_TIME = threading.Lock()  # the network uses all cores by itself


class SecondOpinion:
    """The residue head, and a forest that weighs its calls against the other evidence."""

    def __init__(self, head: ResidueHead, forest: Forest | None, embedder: Embedder) -> None:
        self._head, self._forest, self._embedder = head, forest, embedder

    @classmethod
    def fit(
        cls, rehearsals: Sequence[Rehearsal], calibrator: Calibrator, templates: Templates, embedder: Embedder,
        seed: int, progress: Progress,
    ) -> "SecondOpinion":  # fmt: skip
        """The forest learns from the calls of heads that have not seen the protein."""
        proteins = [protein for each in rehearsals for protein in each.candidates.proteins]
        inner = np.array([each.inner for each in rehearsals for _ in each.candidates.proteins])
        groups = cluster(Sequences.pack(protein.sequence for protein in proteins), progress)

        def fit_head(rows: Ints) -> ResidueHead:
            return ResidueHead.fit(
                [proteins[row] for row in rows], groups[rows].tolist(), embedder, seed, progress
            )

        heads = {fold: fit_head(np.flatnonzero(inner != fold)) for fold in set(inner.tolist())}
        tables, labels = [], []
        for fold, candidates in rehearsals:
            _, rows, table = _consult(heads[fold], embedder, candidates, calibrator, templates, progress)
            telling, curated = (flags[rows] for flags in label(candidates))
            tables.append(table[telling])
            labels.append(curated[telling])
        right = np.concatenate(labels)
        forest = (
            Forest.fit(np.concatenate(tables), right, rising(_COLUMNS), seed)
            if 0 < right.sum() < len(right)
            else None
        )
        return cls(fit_head(np.arange(len(proteins))), forest, embedder)

    def score(
        self,
        candidates: Candidates,
        calibrator: Calibrator,
        templates: Templates,
        progress: Progress = unwatched,
    ) -> Floats:
        """Add the head's calls to the candidates, and score them all."""
        if self._forest is None:  # no training protein was in doubt, so nothing says what its calls are worth
            return calibrator.probabilities(candidates)
        scores, rows, table = _consult(
            self._head, self._embedder, candidates, calibrator, templates, progress
        )
        scores[rows] = self._forest.probabilities(table)
        return scores

    def save(self, folder: Path) -> None:
        self._head.save(folder)
        if self._forest:
            save_arrays(self._forest, folder / "forest")

    @classmethod
    def load(cls, folder: Path, cache: Path | None) -> "SecondOpinion":
        head = ResidueHead.load(folder)
        forest = load_arrays(Forest, folder / "forest") if (folder / "forest").is_dir() else None
        return cls(head, forest, Embedder(head.model, cache))


def _consult(
    head: ResidueHead, embedder: Embedder, candidates: Candidates, calibrator: Calibrator, templates: Templates,
    progress: Progress,
) -> tuple[Floats, Ints, Floats]:  # fmt: skip
    """The scores of all candidates without the head, the rows that it has a say on, and their evidence."""
    in_doubt, best_scores, identities = _find_doubts(
        candidates, calibrator.probabilities(candidates), templates
    )
    queries = np.flatnonzero(in_doubt).tolist()
    with _ONE_AT_A_TIME:
        sequences = [candidates.proteins[query].sequence for query in queries]
        calls = dict(zip(queries, head.predict(sequences, embedder, progress), strict=True))
    roles = [templates.target_numbers[Target("ACT_SITE", role)] for role in head.roles]
    candidates.add_places([
        (query, ACT_SITE, position, position, roles[call.roles[position]])
        for query, call in calls.items() for position in np.flatnonzero(call.probabilities >= _LEAST_CALL)
    ])  # fmt: skip

    scores, places = calibrator.probabilities(candidates), candidates.places
    scores[(places.hit < 0) & (candidates.column("rule_score") == 0)] = 0
    rows = np.flatnonzero(in_doubt[places.query] & (places.key == ACT_SITE))
    tops = {query: np.sort(np.pad(call.probabilities, 3))[:-4:-1] for query, call in calls.items()}
    opinions = [
        (
            scores[row],
            calls[query].probabilities[places.first[row]],
            *tops[query],
            identities[query],
            best_scores[query],
        )
        for row, query in zip(rows.tolist(), places.query[rows].tolist(), strict=True)
    ]
    return (
        scores,
        rows,
        np.hstack(
            [
                candidates.evidence[rows],
                np.array(opinions, np.float32).reshape(-1, len(_COLUMNS) - len(COLUMNS)),
            ]
        ),
    )


def _find_doubts(
    candidates: Candidates, scores: Floats, templates: Templates
) -> tuple[Flags, Floats, Floats]:
    places, best_scores = candidates.places, np.zeros(len(candidates.proteins))
    active = (places.key == ACT_SITE) & (places.allowed > 0)
    np.maximum.at(best_scores, places.query[active], scores[active])
    in_doubt = (
        (best_scores < _SETTLED) & (candidates.identities < _CLOSE) & (candidates.sequences.lengths > 0)
    )
    # A lost catalytic residue is a finding, and is never overruled.
    in_doubt[
        [
            query
            for query, lost in find_lost_sites(candidates, templates).items()
            if any(each.position for each in lost)
        ]
    ] = False
    return in_doubt, best_scores, candidates.identities
