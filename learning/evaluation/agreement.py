"""Sites side by side: predicted against curated, and one run's against another's."""

from collections.abc import Iterable, Sequence
from enum import StrEnum

from msgspec import Struct

from learning.annotations import Site
from learning.proteins import Feature, Protein

NEARBY = 10  # residues; a site farther than this from its namesake is another site, not a shifted one

Place = int | tuple[int, int]
"""A residue, or the pair of a disulfide."""


def places(key: str, start: int, end: int) -> Iterable[Place]:
    return [(start, end)] if key == "DISULFID" else range(start, end + 1)


class Agreement(StrEnum):
    AGREEING = "agreeing"
    NEW = "new"
    SHIFTED = "shifted"
    DESCRIBED = "differently described"
    MISSED = "missed"


class MarkedSite(Struct, frozen=True):
    """A row of the comparison. A new site has no curated feature, and a missed one no prediction."""

    agreement: Agreement
    predicted: Site | None
    curated: Feature | None

    @property
    def start(self) -> int:
        located = self.predicted or self.curated
        return located.start if located else 0


def mark_sites(protein: Protein, sites: Iterable[Site]) -> list[MarkedSite]:
    """Give a row to each predicted site and to each curated one that none accounts for, in sequence order.

    UniProtKB writes the same binding residues now as a range and now one by one, so a site agrees if all its
    residues are curated for its target, however they are grouped.
    """
    curated = protein.sites()
    rows: list[MarkedSite] = []
    found: set[Feature] = set()
    misplaced = []
    for site in sites:
        wanted = set(places(site.feature, site.start, site.end))
        touched = [
            (target, feature)
            for target, feature in curated
            if feature.key == site.feature and not wanted.isdisjoint(_places_of(feature))
        ]
        namesakes = [feature for target, feature in touched if target == site.target]
        others = [feature for _, feature in touched]
        if _cover(namesakes, wanted):
            agreement, features = Agreement.AGREEING, namesakes
        elif namesakes:
            agreement, features = Agreement.SHIFTED, namesakes
        elif _cover(others, wanted):
            agreement, features = Agreement.DESCRIBED, others
        else:
            misplaced.append(site)
            continue
        rows.append(MarkedSite(agreement, site, min(features, key=lambda feature: _distance(site, feature))))
        found.update(features)

    missed = [(target, feature) for target, feature in curated if feature not in found]
    for site in misplaced:
        near = [pair for pair in missed if pair[0] == site.target and _is_near(site, pair[1])]
        if near:
            nearest = min(near, key=lambda pair: _distance(site, pair[1]))
            missed.remove(nearest)
            rows.append(MarkedSite(Agreement.SHIFTED, site, nearest[1]))
        else:
            rows.append(MarkedSite(Agreement.NEW, site, None))
    rows += [MarkedSite(Agreement.MISSED, None, feature) for _, feature in missed]
    return sorted(rows, key=lambda row: row.start)


class Change(Struct, frozen=True):
    """A site that differs between two runs."""

    protein: str
    before: Site | None
    after: Site | None

    @property
    def kind(self) -> str:
        return "moved" if self.before and self.after else "vanished" if self.before else "appeared"


def compare_sites(protein: str, before: Sequence[Site], after: Sequence[Site]) -> list[Change]:
    """The sites that appeared, moved or vanished, in sequence order. A new score is no change."""
    kept = {_identity(site) for site in before} & {_identity(site) for site in after}
    gone = [site for site in before if _identity(site) not in kept]
    changes = []
    for site in (site for site in after if _identity(site) not in kept):
        near = [old for old in gone if old.target == site.target and _is_near(site, old)]
        origin = min(near, key=lambda old: _distance(site, old), default=None)
        if origin:
            gone.remove(origin)
        changes.append((site.start, Change(protein, origin, site)))
    changes += [(site.start, Change(protein, site, None)) for site in gone]
    return [change for _, change in sorted(changes, key=lambda pair: pair[0])]


def _identity(site: Site) -> tuple[object, ...]:
    return site.target, site.start, site.end


def _places_of(feature: Feature) -> Iterable[Place]:
    return places(feature.key, feature.start, feature.end)


def _cover(features: list[Feature], wanted: set[Place]) -> bool:
    return wanted <= {place for feature in features for place in _places_of(feature)}


def _distance(site: Site, other: Site | Feature) -> int:
    return abs(site.start - other.start) + abs(site.end - other.end)


def _is_near(site: Site, other: Site | Feature) -> bool:
    if site.feature == "DISULFID":
        return min(abs(site.start - other.start), abs(site.end - other.end)) <= NEARBY
    return site.start - NEARBY <= other.end and other.start <= site.end + NEARBY
