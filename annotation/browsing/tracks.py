"""A protein's sites laid out along its sequence: as tracks for static/js/sequence.js, and as text."""

from collections import defaultdict
from itertools import groupby

from msgspec import Struct

from annotation.browsing.reports import Report
from learning.annotations import Site
from learning.evaluation.agreement import Agreement, places
from learning.proteins import FEATURE_KEYS, Feature

BLOCK = 10  # residues
CURATED, PREDICTED = "curated", "predicted"


class Mark(Struct):
    row: str  # the id of its row in the table of sites
    kind: str  # its colour
    start: int
    end: int
    pair: bool
    title: str
    lane: int = 0


class Track(Struct, frozen=True):
    feature: str
    source: str
    lanes: int
    marks: list[Mark]


class Block(Struct, frozen=True):
    end: int
    runs: list[tuple[str, bool]]  # residues, and whether a site is predicted on them


def position(key: str, start: int, end: int) -> str:
    if start == end:
        return str(start)
    return f"{start}↔{end}" if key in ("DISULFID", "CROSSLNK") else f"{start}\N{EN DASH}{end}"


def lay_out(report: Report) -> list[Track]:
    """For each feature key, a track of curated sites above one of predicted ones."""
    marks: defaultdict[tuple[str, str], list[Mark]] = defaultdict(list)
    known = CURATED if report.protein.reviewed else "automatic"
    row_of = {row.curated: (f"site-{number}", row.agreement) for number, row in enumerate(report.sites, 1)}
    for _, feature in report.protein.sites():
        row_id, agreement = row_of.get(feature, ("", None))
        kind = "missed" if feature.key in report.sought and agreement is Agreement.MISSED else CURATED
        marks[feature.key, known].append(_mark(row_id, kind, feature.key, feature, known))
    for number, row in enumerate(report.sites, 1):
        if site := row.predicted:
            remark = f"predicted with score {site.score:.2f}"
            mark = _mark(f"site-{number}", row.agreement.name.lower(), site.feature, site, remark)
            marks[site.feature, PREDICTED].append(mark)
    for number, loss in enumerate(report.annotation.lost if report.annotation else (), 1):
        if loss.position:
            mark = Mark(f"lost-{number}", "lost", loss.position, loss.position, False, loss.message)
            marks[loss.feature, PREDICTED].append(mark)
    return [
        Track(key, source, _stack(marks[key, source]), marks[key, source])
        for key in FEATURE_KEYS
        for source in (known, PREDICTED)
        if (key, source) in marks
    ]


def _mark(row: str, kind: str, key: str, site: Site | Feature, remark: str) -> Mark:
    words = (key, position(key, site.start, site.end), site.ligand or site.description, f"({remark})")
    return Mark(row, kind, site.start, site.end, key == "DISULFID", " ".join(filter(None, words)))


def _stack(marks: list[Mark]) -> int:
    """Put each mark in the first lane where it overlaps nothing, and count the lanes."""
    ends: list[int] = []
    for mark in sorted(marks, key=lambda mark: (mark.start, -mark.end)):
        mark.lane = next((lane for lane, end in enumerate(ends) if end < mark.start), len(ends))
        ends[mark.lane : mark.lane + 1] = [mark.end]
    return len(ends)


def blocks(report: Report) -> list[Block]:
    """The sequence in tens. Regions are not picked out, since they would hide the sites within them."""
    sequence = report.protein.sequence
    marked = {
        residue
        for site in (report.annotation.sites if report.annotation else ())
        if site.feature != "REGION"
        for place in places(site.feature, site.start, site.end)
        for residue in (place if isinstance(place, tuple) else (place,))
    }
    found = []
    for start in range(0, len(sequence), BLOCK):
        numbered = enumerate(sequence[start : start + BLOCK], start + 1)
        runs = groupby(numbered, key=lambda pair: pair[0] in marked)
        pieces = [("".join(letter for _, letter in run), is_site) for is_site, run in runs]
        found.append(Block(min(start + BLOCK, len(sequence)), pieces))
    return found
