"""Catalytic residues that a protein has lost, or that lie outside its sequence."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from fsm.alphabet import LETTERS
from learning.annotations import LostSite
from learning.proteins import FEATURE_KEYS
from learning.sites.candidates import Candidates
from learning.sites.templates import Templates
from learning.sites.transfer import REACH

ACT_SITE = FEATURE_KEYS.index("ACT_SITE")
_LEAST_SIGNIFICANCE = 8  # a finding needs an alignment that is beyond doubt
_NAMES = dict(zip(
    LETTERS,
    "Ala Arg Asn Asp Cys Gln Glu Gly His Ile Leu Lys Met Phe Pro Ser Thr Trp Tyr Val Asx Glx Xle Sec Pyl Xaa".split(),
    strict=True,
))  # fmt: skip


def find_lost_sites(candidates: Candidates, templates: Templates) -> dict[int, list[LostSite]]:
    """By query."""
    lost = defaultdict(list)
    for query, hit, unit, position in (*_replaced(candidates), *_outside(candidates, templates)):
        number = candidates.hits.reference.item(hit)
        role = templates.targets[templates.sites.target[unit]].description
        expected = LETTERS[templates.sequences.get(number)[templates.sites.first[unit]]]
        found = "" if position is None else candidates.proteins[query].sequence[position - 1]
        subject = f"{role[:1].lower() + role[1:] or 'catalytic'} {_NAMES[expected]}"
        if not found:
            message = f"{subject} lies outside this sequence: possibly a fragment"
        elif found in "XBZJ":
            continue
        else:
            message = f"{subject} expected, {_NAMES[found]} found: possibly inactive"
        lost[query].append(
            LostSite("ACT_SITE", role, position, expected, found, templates.record(number).accession, message)
        )
    return lost


def _replaced(candidates: Candidates) -> Iterator[tuple[int, int, int, int]]:
    """Most templates that have this role put it here, and none of them has the query's residue."""
    places = candidates.places
    rows = np.flatnonzero((places.key == ACT_SITE) & (places.allowed == 0))
    for name, least in (
        ("significance", _LEAST_SIGNIFICANCE),
        ("informed_share", 0.5),
        ("depth", 0),
        ("score_ratio", 0.25),
    ):
        rows = rows[candidates.column(name)[rows] >= least]
    return zip(
        *(column[rows].tolist() for column in (places.query, places.hit, places.unit, places.first + 1)),
        strict=True,
    )


def _outside(candidates: Candidates, templates: Templates) -> Iterator[tuple[int, int, int, None]]:
    """The best alignment runs up to an end of the query, and the template has an active site beyond it."""
    hits, sites = candidates.hits, templates.sites
    queries = np.flatnonzero(np.diff(hits.bounds))
    queries = queries[hits.evalue[hits.bounds[queries]] <= 10.0**-_LEAST_SIGNIFICANCE]
    best = hits.bounds[queries]
    before = hits.start[best]
    after = candidates.sequences.lengths[queries] - before - (hits.spans[best + 1] - hits.spans[best])
    lowest = np.where(before <= REACH, hits.partners[hits.spans[best]] - before, -1)
    highest = np.where(after <= REACH, hits.partners[hits.spans[best + 1] - 1] + after, np.inf)

    firsts, counts = (
        sites.bounds[hits.reference[best]],
        np.diff(sites.bounds[hits.reference[best][:, None] + [0, 1]]).ravel(),
    )
    owner = np.repeat(np.arange(len(best)), counts)
    units = firsts[owner] + np.arange(len(owner)) - (np.cumsum(counts) - counts)[owner]
    beyond = (sites.key[units] == ACT_SITE) & (
        (sites.first[units] < lowest[owner]) | (sites.first[units] > highest[owner])
    )
    for at, unit in zip(owner[beyond].tolist(), units[beyond].tolist(), strict=True):
        yield queries.item(at), best.item(at), unit, None
