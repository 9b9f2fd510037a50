"""One held-out protein's predictions, laid beside its curated sites."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from msgspec import Struct

from learning.annotations import Annotation, HeldOut, Site
from learning.evaluation.agreement import Place, places
from learning.evaluation.summary import Counts
from learning.proteins import Feature, Protein, Target
from learning.sites.settings import RULES_THRESHOLD


class Judgement(Struct, frozen=True, gc=False):
    """What one method said about one protein, for one feature key or one target."""

    curated: set[Place]
    scores: dict[Place, float]  # of each candidate, the best of the predictions that hold it
    size: int  # how many places there are to choose from
    threshold: float
    gate: float = 1.0  # at thresholds above this, the protein does not count at all

    @property
    def said(self) -> set[Place]:
        return {place for place, score in self.scores.items() if score >= self.threshold}

    @property
    def negatives(self) -> int:
        # The second term only matters for disulfides that were put on other residues than cysteines.
        return max(self.size - len(self.curated), len(self.scores.keys() - self.curated))

    def counts(self) -> Counts:
        if self.gate < self.threshold:
            return Counts(tn=0)
        said = self.said
        right = len(said & self.curated)
        wrong = len(said) - right
        return Counts(right, wrong, len(self.curated) - right, self.negatives - wrong)


class Comparison:
    """The curated and the predicted sites of one feature key in one protein."""

    def __init__(self, held_out: HeldOut, key: str) -> None:
        self._held_out = held_out
        self._key = key
        self._size = _count_places(held_out.protein, key)
        self._curated: dict[Target, list[Feature]] = defaultdict(list)
        for target, feature in held_out.protein.sites():
            if feature.key == key:
                self._curated[target].append(feature)
        self._places = {target: _places_of(features) for target, features in self._curated.items()}

        own = held_out.thresholds.get(key, RULES_THRESHOLD)
        self.own_method = "combined" if held_out.combined else "rules"
        self.thresholds = {"rules": RULES_THRESHOLD, "best_hit": 0.0, self.own_method: own}
        self._sites = {
            method: [site for site in annotation.sites if site.feature == key]
            for method, annotation in annotations_of(held_out).items()
        }

    @property
    def methods(self) -> Iterable[str]:
        return self._sites.keys()

    def whole(self, method: str) -> Judgement:
        """Positions alone, whatever their role or ligand."""
        curated = set().union(*self._places.values())
        return Judgement(curated, _best_scores(self._sites[method]), self._size, self.thresholds[method])

    def by_target(self, method: str) -> Iterator[tuple[Target, Judgement]]:
        """Positions with their role or ligand, for each target that is curated or predicted."""
        sites: dict[Target, list[Site]] = {target: [] for target in self._places}
        for site in self._sites[method]:
            sites.setdefault(site.target, []).append(site)
        for target, of_target in sites.items():
            curated = self._places.get(target, set())
            yield target, Judgement(curated, _best_scores(of_target), self._size, self.thresholds[method])

    def tree(self) -> Iterator[tuple[Target, Judgement]]:
        """Presence alone, as one place. A curated target that no tree was asked about is missed."""
        scores = self._tree_scores()
        for target in scores.keys() | self._places.keys():
            present: set[Place] = {0} if target in self._places else set()
            said: dict[Place, float] = {0: scores[target]} if scores.get(target) else {}
            yield target, Judgement(present, said, 1, self.thresholds["rules"])

    def locator(self) -> Iterator[tuple[Target, Judgement]]:
        """Positions, where the tree rightly said yes."""
        scores = self._tree_scores()
        for target, judged in self.by_target("rules"):
            if judged.curated and (gate := scores.get(target)):
                yield target, Judgement(judged.curated, judged.scores, judged.size, judged.threshold, gate)

    def experimental_places(self) -> set[Place]:
        return _places_of(f for features in self._curated.values() for f in features if f.experimental)

    def label_shares(self, method: str) -> Iterator[float]:
        """For each rightly placed site with a curated role or ligand, the share of its labels that agree."""
        said: dict[Place, set[str]] = defaultdict(set)
        for site in self._sites[method]:
            if site.score >= self.thresholds[method]:
                for place in places(site.feature, site.start, site.end):
                    said[place].add(label_of(site.target).lower())
        for place, labels in said.items():
            known = {label_of(target).lower() for target, held in self._places.items() if place in held}
            if known := known - {""}:
                yield len(labels & known) / len(labels)

    def _tree_scores(self) -> dict[Target, float]:
        scores: dict[Target, float] = {}
        for target, score in self._held_out.trees:
            if target.key == self._key:
                scores[target] = max(score, scores.get(target, 0.0))
        return scores


def annotations_of(held_out: HeldOut) -> dict[str, Annotation]:
    named = {"rules": held_out.rules, "combined": held_out.combined, "best_hit": held_out.best_hit}
    return {method: annotation for method, annotation in named.items() if annotation}


def label_of(target: Target) -> str:
    return target.ligand or target.description


def target_of(key: str, label: str) -> Target:
    return Target(key, ligand=label) if key == "BINDING" else Target(key, label)


def _count_places(protein: Protein, key: str) -> int:
    if key != "DISULFID":
        return len(protein.sequence)
    cysteines = protein.sequence.count("C")
    return cysteines * (cysteines + 1) // 2  # an interchain bond is a cysteine paired with itself


def _places_of(features: Iterable[Feature]) -> set[Place]:
    return {place for feature in features for place in places(feature.key, feature.start, feature.end)}


def _best_scores(sites: Iterable[Site]) -> dict[Place, float]:
    best_last = sorted(sites, key=lambda site: site.score)
    return {place: site.score for site in best_last for place in places(site.feature, site.start, site.end)}
