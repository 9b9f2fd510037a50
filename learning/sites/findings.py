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
_BEYOND_DOUBT = {  # the least evidence for a finding
    "significance": 8,
    "annotated_share": 0.5,
    "share": 0.3,  # lower, since inactive homologs have no site to vote for
    "score_ratio": 0.25,
    "near_identity": 0.25,
    "depth": -3,  # a local alignment trims a mismatch at its very end
}
_SURE_GAP = 0.4  # the identity from which the place of a gap can be believed
_SAME_PROTEIN = 0.7  # a less alike template that is longer may be a fusion, and the query whole
_MISALIGNMENT = 10
_NAMES = dict(zip(LETTERS, [
    "Ala", "Arg", "Asn", "Asp", "Cys", "Gln", "Glu", "Gly", "His", "Ile", "Leu", "Lys", "Met",
    "Phe", "Pro", "Ser", "Thr", "Trp", "Tyr", "Val", "Asx", "Glx", "Xle", "Sec", "Pyl", "Xaa",
], strict=True))  # fmt: skip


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
        if {expected, found} == {"C", "U"}:  # selenocysteine does the same chemistry
            continue
        subject = f"{role[:1].lower() + role[1:] or 'catalytic'} {_NAMES[expected]}"
        if found:
            message = f"{subject} expected, {_NAMES.get(found, 'a gap')} found: possibly inactive"
        else:
            message = f"{subject} lies outside this sequence: possibly a fragment"
        template = templates.record(number).accession
        lost[query].append(LostSite("ACT_SITE", role, position, expected, found, template, message))
    return lost


def is_refuted(lost: LostSite, sites: Sequence[Site]) -> bool:
    """Whether the expected residue is predicted close by, so that it was the alignment that erred."""
    return any(
        (site.feature, site.residue) == (lost.feature, lost.expected)
        and not site.language_model_only
        and (lost.position is None or abs(site.start - lost.position) <= _MISALIGNMENT)
        for site in sites
    )


def _replaced(candidates: Candidates) -> Iterator[_Loss]:
    """Most templates that have active sites put one here, and none of them has the query's residue."""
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
    ranges = np.searchsorted(templates.active_units, sites.bounds[hits.reference[best, None] + np.arange(2)])
    for query, hit, (low, high) in zip(queries.tolist(), best.tolist(), ranges.tolist(), strict=True):
        for unit in templates.active_units[low:high].tolist():
            if (hit, unit) in carried:
                continue
            protein, site, partners = candidates.proteins[query], sites.first[unit], hits.partners_of(hit)
            before = hits.start.item(hit)
            after = len(protein.sequence) - before - len(partners)
            cut_start = before <= REACH and site < partners[0] - before
            if cut_start or (after <= REACH and site > partners[-1] + after):
                unstarted = cut_start and not protein.sequence.startswith("M")
                if protein.fragment or unstarted or hits.identity[hit] >= _SAME_PROTEIN:
                    yield _Loss(query, hit, unit, None, "")
            elif (
                partners[0] < site < partners[-1] and site not in partners and hits.identity[hit] >= _SURE_GAP
            ):
                yield _Loss(query, hit, unit, before + int(np.argmax(partners > site)), "-")
