"""Catalytic residues that a protein has lost, or that lie outside its sequence."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from fsm.alphabet import LETTERS
from learning.annotations import LostSite, Site
from learning.proteins import FEATURE_KEYS
from learning.sites.candidates import Candidates
from learning.sites.templates import Templates
from learning.sites.transfer import REACH

ACT_SITE = FEATURE_KEYS.index("ACT_SITE")
# The least evidence for a finding. A local alignment trims a mismatch at its very end, hence the negative depth.
_BEYOND_DOUBT = {"significance": 8, "informed_share": 0.5, "score_ratio": 0.25, "depth": -3}
_SURE_GAP = 0.4  # the identity from which the place of a gap can be believed
_MISALIGNMENT = 10
_NAMES = dict(zip(
    LETTERS,
    "Ala Arg Asn Asp Cys Gln Glu Gly His Ile Leu Lys Met Phe Pro Ser Thr Trp Tyr Val Asx Glx Xle Sec Pyl Xaa".split(),
    strict=True,
))  # fmt: skip


class _Loss(NamedTuple):
    query: int
    hit: int
    unit: int
    position: int | None  # 1-based
    found: str


def find_lost_sites(candidates: Candidates, templates: Templates) -> dict[int, list[LostSite]]:
    """By query."""
    lost = defaultdict(list)
    for query, hit, unit, position, found in (*_replaced(candidates), *_unaligned(candidates, templates)):
        number = candidates.hits.reference.item(hit)
        role = templates.targets[templates.sites.target[unit]].description
        expected = LETTERS[templates.sequences.get(number)[templates.sites.first[unit]]]
        subject = f"{role[:1].lower() + role[1:] or 'catalytic'} {_NAMES[expected]}"
        if found:
            message = f"{subject} expected, {_NAMES.get(found, 'a gap')} found: possibly inactive"
        else:
            message = f"{subject} lies outside this sequence: possibly a fragment"
        template = templates.record(number).accession
        lost[query].append(LostSite("ACT_SITE", role, position, expected, found, template, message))
    return lost


def is_refuted(lost: LostSite, sites: Sequence[Site]) -> bool:
    """Whether another alignment has put the expected residue close by, so that the one that missed it erred."""
    return any(
        (site.feature, site.residue) == (lost.feature, lost.expected)
        and (lost.position is None or abs(site.start - lost.position) <= _MISALIGNMENT)
        for site in sites
    )


def _replaced(candidates: Candidates) -> Iterator[_Loss]:
    """Most templates that have this role put it here, and none of them has the query's residue."""
    places = candidates.places
    rows = np.flatnonzero((places.key == ACT_SITE) & (places.allowed == 0))
    for name, least in _BEYOND_DOUBT.items():
        rows = rows[candidates.column(name)[rows] >= least]
    columns = places.query, places.hit, places.unit, places.first
    for query, hit, unit, first in zip(*(column[rows].tolist() for column in columns), strict=True):
        if (found := LETTERS[candidates.sequences.get(query)[first]]) not in "XBZJ":
            yield _Loss(query, hit, unit, first + 1, found)


def _unaligned(candidates: Candidates, templates: Templates) -> Iterator[_Loss]:
    """The best template's active sites that fall in a gap, or beyond an end that the alignment runs up to."""
    hits, sites, places = candidates.hits, templates.sites, candidates.places
    active = places.key == ACT_SITE
    carried = set(zip(places.hit[active].tolist(), places.unit[active].tolist(), strict=True))
    queries = np.flatnonzero(np.diff(hits.bounds))
    queries = queries[hits.evalue[hits.bounds[queries]] <= 10.0 ** -_BEYOND_DOUBT["significance"]]
    best = hits.bounds[queries]
    ranges = np.searchsorted(templates.active_units, sites.bounds[hits.reference[best, None] + [0, 1]])
    for query, hit, (low, high) in zip(queries.tolist(), best.tolist(), ranges.tolist(), strict=True):
        for unit in templates.active_units[low:high].tolist():
            if (hit, unit) in carried:
                continue
            site, partners, before = sites.first[unit], hits.partners_of(hit), hits.start.item(hit)
            after = len(candidates.proteins[query].sequence) - before - len(partners)
            if (before <= REACH and site < partners[0] - before) or (
                after <= REACH and site > partners[-1] + after
            ):
                yield _Loss(query, hit, unit, None, "")
            elif (
                partners[0] < site < partners[-1] and site not in partners and hits.identity[hit] >= _SURE_GAP
            ):
                yield _Loss(query, hit, unit, before + int(np.argmax(partners > site)), "-")
