"""The templates of a query vote on its sites.

Every unit that some alignment carries onto the query is a candidate. It is described by how the templates
that cover the place vote, by the alignment of the nearest one that votes for it, and by its surroundings.
"""

from typing import NamedTuple

import numpy as np

from fsm.alphabet import UNKNOWN, Sequences
from fsm.compiled import Codes, Floats, Ints, kernel
from fsm.profile import BLOSUM62
from fsm.search import Hits, partner
from learning.sites.templates import SiteTable

REACH = 40  # how far a local alignment is continued, without gaps, past each of its ends
_IN_GAP, _NOT_COVERED = -1, -2

# The columns of a table of votes. HIT counts among the query's hits; FIRST and LAST are in the query.
_HIT, _UNIT, _FIRST, _LAST, _SAME, _VALID = range(6)


class Place(NamedTuple):
    """Which candidate this is."""

    query: int
    key: int
    first: int
    last: int
    target: int  # the one that the voters agree on most
    second_target: int  # another that most of them give too, or -1
    hit: int  # the row of the nearest voter
    unit: int
    allowed: int  # whether a voter allows the query's residue
    best_hit_unit: int  # that plain transfer from the best hit would put here, or -1


class Ballot(NamedTuple):
    """How the templates that cover the place vote."""

    voters: float
    covering: float
    share: float  # weighted by score
    sharp_share: float  # weighted steeply by identity
    annotated_share: float  # among the templates that have any such site
    informed_share: float  # among those that have this target somewhere
    same_residue_share: float
    alike_share: float  # among those that have the query's residue
    experimental_share: float
    rank: float  # of the nearest voter
    score_ratio: float
    rival_identity: float  # of the nearest template that votes against
    annotated_rival_identity: float
    nearest_annotated: float  # the share of the nearest templates that have any such site
    conservation: float
    surprise: float  # conservation, beyond what the templates' identity would give
    label_agreement: float


class Witness(NamedTuple):
    """The nearest template that votes for the place, and its alignment."""

    identity: float
    significance: float
    density: float  # score per aligned pair
    coverage: float
    template_coverage: float
    near_identity: float
    near_score: float
    wide_score: float
    weaker_side: float
    steadiness: float  # the distance to a gap
    depth: float  # the distance from the alignment's ends, negative outside
    exchange: float
    group_size: float
    group_intact: float
    key_size: float
    key_intact: float
    all_intact: float
    experimental: float
    metal: float
    named: float
    span: float
    span_change: float
    residue: float
    position: float


EVIDENCE_NAMES = (*Ballot._fields, *Witness._fields)
PLACE_COLUMNS, EVIDENCE_COLUMNS = len(Place._fields), len(EVIDENCE_NAMES)


@kernel
def gather_votes(
    queries: Sequences, hits: Hits, templates: Sequences, sites: SiteTable
) -> tuple[Ints, Floats]:
    """A row of `Place` and a row of `Ballot` and `Witness` for each candidate, by query, key and position."""
    places, evidence = (
        np.empty((1024, PLACE_COLUMNS), np.int32),
        np.empty((1024, EVIDENCE_COLUMNS), np.float32),
    )
    count = 0
    for query in range(len(queries.starts) - 1):
        low, high = hits.bounds[query], hits.bounds[query + 1]
        if low == high:
            continue
        codes = queries.codes[queries.starts[query] : queries.starts[query + 1]]
        laid, residues = _lay(len(codes), hits, low, high, templates)
        votes = _project(codes, laid, residues, hits.reference[low:high], sites)
        intact = _intactness(votes, hits.reference[low:high], sites)
        places_of_votes = (
            (sites.key[votes[:, _UNIT]].astype(np.int64) << 40) + (votes[:, _FIRST] << 20) + votes[:, _LAST]
        )
        order = np.argsort(2 * places_of_votes + 1 - votes[:, _VALID], kind="mergesort")
        votes, intact, places_of_votes = votes[order], intact[order], places_of_votes[order]
        if count + len(votes) > len(places):
            places = np.concatenate((places, np.empty((len(places) + len(votes), PLACE_COLUMNS), np.int32)))
            evidence = np.concatenate(
                (evidence, np.empty((len(evidence) + len(votes), EVIDENCE_COLUMNS), np.float32))
            )
        begin = 0
        while begin < len(votes):
            end = begin + 1
            while end < len(votes) and places_of_votes[end] == places_of_votes[begin]:
                end += 1
            place, ballot = _count(query, codes, votes[begin:end], laid, residues, hits, low, sites)
            witness = _examine(
                codes, votes[begin], intact[begin], laid, residues, hits, low, templates, sites
            )
            for column, number in enumerate(place):
                places[count, column] = number
            for column, value in enumerate(ballot):
                evidence[count, column] = value
            for column, value in enumerate(witness):
                evidence[count, len(ballot) + column] = value
            count, begin = count + 1, end
    return places[:count], evidence[:count]


@kernel
def _lay(length: int, hits: Hits, low: int, high: int, templates: Sequences) -> tuple[Ints, Codes]:
    """For each hit and query position, the template's position and residue."""
    laid = np.full((high - low, length), _NOT_COVERED, np.int32)
    residues = np.full((high - low, length), UNKNOWN, np.uint8)
    for hit in range(high - low):
        row = low + hit
        origin = templates.starts[hits.reference[row]]
        size = templates.starts[hits.reference[row] + 1] - origin
        partners = hits.partners[hits.spans[row] : hits.spans[row + 1]]
        start, span = hits.start[row], len(partners)
        for at in range(max(0, start - REACH), min(length, start + span + REACH)):
            position = partner(partners, at - start)
            if 0 <= position < size:
                laid[hit, np.uintp(at)] = position
                residues[hit, np.uintp(at)] = templates.codes[np.uintp(origin + position)]
            elif 0 <= at - start < span:
                laid[hit, np.uintp(at)] = _IN_GAP
    return laid, residues


@kernel
def _project(codes: Codes, laid: Ints, residues: Codes, references: Ints, sites: SiteTable) -> Ints:
    votes, count = np.empty(((sites.bounds[references + 1] - sites.bounds[references]).sum(), 6), np.int64), 0
    for hit, reference in enumerate(references):
        if sites.bounds[reference] == sites.bounds[reference + 1]:
            continue
        in_query = np.full(laid[hit].max() + 2, -1, np.int32)
        for at in range(len(codes)):
            if laid[hit, at] >= 0:
                in_query[np.uintp(laid[hit, at])] = at
        for unit in range(sites.bounds[reference], sites.bounds[reference + 1]):
            first = in_query[min(sites.first[unit], len(in_query) - 1)]
            last = in_query[min(sites.last[unit], len(in_query) - 1)]
            if first < 0 or last < 0:
                continue
            same = (
                codes[first] == residues[hit, first] != UNKNOWN
                and codes[last] == residues[hit, last] != UNKNOWN
            )
            votes[count, _HIT], votes[count, _UNIT], votes[count, _FIRST], votes[count, _LAST] = (
                hit,
                unit,
                first,
                last,
            )
            votes[count, _SAME], votes[count, _VALID] = same, same or not sites.strict[unit]
            count += 1
    return votes[:count]


@kernel
def _intactness(votes: Ints, references: Ints, sites: SiteTable) -> Floats:
    """For each vote, how many units its group and its key have in the template, and the shares that are kept."""
    intact = np.empty((len(votes), 5))
    begin = 0
    while begin < len(votes):
        end = begin
        while end < len(votes) and votes[end, _HIT] == votes[begin, _HIT]:
            end += 1
        reference = references[votes[begin, _HIT]]
        low, high = sites.bounds[reference], sites.bounds[reference + 1]
        tally = np.zeros((4, high - low + 8))
        for unit in range(low, high):
            tally[0, sites.group[unit]] += 1
            tally[2, sites.key[unit]] += 1
        kept = 0
        for at in range(begin, end):
            tally[1, sites.group[votes[at, _UNIT]]] += votes[at, _SAME]
            tally[3, sites.key[votes[at, _UNIT]]] += votes[at, _SAME]
            kept += votes[at, _SAME]
        for at in range(begin, end):
            group, key = sites.group[votes[at, _UNIT]], sites.key[votes[at, _UNIT]]
            intact[at, 0], intact[at, 1] = tally[0, group], tally[1, group] / tally[0, group]
            intact[at, 2], intact[at, 3] = tally[2, key], tally[3, key] / tally[2, key]
            intact[at, 4] = kept / (high - low)
        begin = end
    return intact


@kernel
def _count(
    query: int, codes: Codes, votes: Ints, laid: Ints, residues: Codes, hits: Hits, low: int, sites: SiteTable
) -> tuple[Place, Ballot]:
    lead, unit, first, last = votes[0, _HIT], votes[0, _UNIT], votes[0, _FIRST], votes[0, _LAST]
    key = sites.key[unit]
    size = len(laid)
    stance = np.zeros((3, size))
    best_hit_unit = -1
    for at in range(len(votes)):
        hit = votes[at, _HIT]
        if votes[at, _VALID] == votes[0, _VALID]:
            stance[0, hit] = 1
            stance[1, hit] = max(stance[1, hit], votes[at, _SAME])
            stance[2, hit] = max(stance[2, hit], sites.experimental[votes[at, _UNIT]])
        if (
            hit == 0
            and hits.start[low] <= first
            and last < hits.start[low] + hits.spans[low + 1] - hits.spans[low]
        ):
            best_hit_unit = votes[at, _UNIT] if votes[at, _SAME] or key == 1 else best_hit_unit

    weights = np.zeros(size)
    top_score = top_identity = 0.0
    for hit in range(size):
        row = low + hit
        inside = hits.start[row] <= first < hits.start[row] + hits.spans[row + 1] - hits.spans[row]
        if stance[0, hit] or (inside and laid[hit, last] != _NOT_COVERED):
            weights[hit] = 1
            if sites.known[hits.reference[row]] >> key & 1:
                top_score = max(top_score, hits.score[row])
                if hits.score[row] > 0.5 * top_score:
                    top_identity = max(top_identity, hits.identity[row])

    voters = covering = rank = rival = annotated_rival = 0.0
    yes = total = sharp_yes = sharp_total = annotated = informed = same = alike = experimental = 0.0
    conserved = expected = seen = 0.0
    for hit in range(size):
        if not weights[hit]:
            continue
        row = low + hit
        reference = hits.reference[row]
        has_residue = residues[hit, first] == codes[first] and residues[hit, last] == codes[last]
        novelty = 1.05 - hits.identity[row]
        conserved, expected, seen = (
            conserved + novelty * has_residue,
            expected + novelty * hits.identity[row],
            seen + novelty,
        )
        if not sites.known[reference] >> key & 1:
            continue
        weight = (hits.score[row] / top_score) ** 3
        sharp = weight * np.exp(15 * min(0.0, hits.identity[row] - top_identity))
        weights[hit] = weight
        has_key = has_target = stance[0, hit] > 0
        if not has_key:
            for other in range(sites.bounds[reference], sites.bounds[reference + 1]):
                has_key |= sites.key[np.uintp(other)] == key
                has_target |= sites.target[np.uintp(other)] == sites.target[unit]
            rival = max(rival, hits.identity[row] * (hits.score[row] > 0.5 * top_score))
            annotated_rival = max(
                annotated_rival, hits.identity[row] * has_key * (hits.score[row] > 0.5 * top_score)
            )
        covering, voters, rank = covering + 1, voters + stance[0, hit], rank + (hit < lead)
        yes, total = yes + weight * stance[0, hit], total + weight
        sharp_yes, sharp_total = sharp_yes + sharp * stance[0, hit], sharp_total + sharp
        annotated, informed = annotated + weight * has_key, informed + weight * has_target
        same, alike = same + weight * stance[1, hit], alike + weight * has_residue
        experimental += weight * stance[2, hit]

    target = second = -1
    best = second_best = 0.0
    for at in range(len(votes)):
        candidate = sites.target[votes[at, _UNIT]]
        if candidate in (target, second) or votes[at, _VALID] != votes[0, _VALID]:
            continue
        support, last_hit = 0.0, -1
        for other in range(at, len(votes)):
            if (
                sites.target[votes[other, _UNIT]] == candidate
                and votes[other, _HIT] != last_hit
                and votes[other, _VALID] == votes[0, _VALID]
            ):
                last_hit = votes[other, _HIT]
                support += weights[last_hit] * (1.0 if sites.named[votes[at, _UNIT]] else 0.001)
        if support > best:
            target, best, second, second_best = candidate, support, target, best
        elif support > second_best:
            second, second_best = candidate, support
    place = Place(
        query, np.int64(key), first, last, target, second if second_best > 0.6 * yes else -1, low + lead, unit,
        votes[0, _VALID], best_hit_unit,
    )  # fmt: skip
    return place, Ballot(
        voters, covering, yes / total, sharp_yes / sharp_total, yes / annotated, yes / informed, same / yes,
        same / alike if alike else 0.0, experimental / yes, rank, hits.score[low + lead] / top_score, rival, annotated_rival,
        annotated / total, conserved / seen, (conserved - expected) / (seen + 1), best / yes,
    )  # fmt: skip


@kernel
def _examine(
    codes: Codes, vote: Ints, intact: Floats, laid: Ints, residues: Codes, hits: Hits, low: int,
    templates: Sequences, sites: SiteTable,
) -> Witness:  # fmt: skip
    hit, unit, first, last = vote[_HIT], vote[_UNIT], vote[_FIRST], vote[_LAST]
    row = low + hit
    near_identity = near_score = wide_score = 0.0
    weaker_side, steadiness = 99.0, 16.0
    for centre in (first, last):
        for direction in (-1, 1):
            side = 0.0
            for distance in range(1, 16):
                at = centre + direction * distance
                if not 0 <= at < len(codes):
                    break
                score = BLOSUM62[codes[at], residues[hit, at]]
                side += score
                if distance <= 4:
                    near_identity += codes[at] == residues[hit, at]
                    near_score += score
                if laid[hit, at] != laid[hit, centre] + direction * distance:
                    steadiness = min(steadiness, float(distance))
            wide_score, weaker_side = wide_score + side, min(weaker_side, side)
    pairs = hits.coverage[row] * len(codes)
    reference = hits.reference[row]
    end = hits.start[row] + hits.spans[row + 1] - hits.spans[row] - 1
    return Witness(
        hits.identity[row], -np.log10(hits.evalue[row] + 1e-200), hits.score[row] / pairs, hits.coverage[row],
        pairs / (templates.starts[reference + 1] - templates.starts[reference]),
        near_identity / 16, near_score / 16, wide_score / 60, weaker_side / 15, steadiness,
        float(min(first - hits.start[row], end - last, 50)), float(BLOSUM62[codes[first], residues[hit, first]]),
        intact[0], intact[1], intact[2], intact[3], intact[4],
        1.0 * sites.experimental[unit], 1.0 * sites.metal[unit], 1.0 * sites.named[unit],
        float(sites.end[unit] - sites.start[unit]), float(abs(last - first - sites.last[unit] + sites.first[unit])),
        float(codes[first]), float(min(first, len(codes) - 1 - last, 100)),
    )  # fmt: skip
