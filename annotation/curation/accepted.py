"""The bulk download of what curators accepted or corrected, under the evidence code for a checked model."""

from collections.abc import Iterator
from itertools import groupby

from django.db.models import F, QuerySet

from annotation.formats.ftlines import CURATOR_CHECKED, LANGUAGE_MODEL_ONLY, ft_lines
from annotation.formats.gff3 import gff3_header, gff3_lines
from annotation.formats.ligands import parse_ligand
from annotation.formats.spreadsheet import tsv_line
from annotation.models.reviews import LOCATION, Review, Verdict
from learning.annotations import Annotation, Site, Status
from learning.proteins import Protein

FILE_NAMES = {
    "uniprot": "accepted-sites.txt",
    "tsv": "accepted-sites.tsv",
    "gff3": "accepted-sites.gff3",
    "locations": "accepted-locations.tsv",
}
_SITE = ("feature", "start", "end", "residue", "description", "ligand", "ligand_id", "score")
_DECISION = ("evidence", "verdict", "curator", "date", "reason", "md5", "note")
_SOURCE = "accepted"  # in place of a model's name: decisions span models


def export(reviews: QuerySet[Review], format: str) -> Iterator[str]:
    """The text of a file in one of FILE_NAMES' formats. Stale decisions are left out."""
    standing = reviews.filter(
        verdict__in=(Verdict.ACCEPTED, Verdict.CORRECTED), checksum=F("entry__checksum"), entry__inactive=""
    )
    standing = standing.select_related("entry", "decision").order_by("entry_id", "pk")
    if format == "locations":
        yield tsv_line(("protein", "location", "score", *_DECISION))
        for review in standing.filter(feature=LOCATION).iterator():
            location = review.corrected_label or review.description
            yield tsv_line((review.entry_id, location, round(review.score, 4), *_decision(review)))
        return
    yield {"tsv": tsv_line(("protein", *_SITE, *_DECISION)), "gff3": gff3_header(_SOURCE), "uniprot": ""}[
        format
    ]
    for entry, of_entry in groupby(
        standing.exclude(feature=LOCATION).iterator(), lambda review: review.entry
    ):
        decided = _distinct(of_entry)
        sites = tuple(site for site, _ in decided)
        if format == "uniprot":
            yield f"AC   {entry.accession};\n{ft_lines(sites, CURATOR_CHECKED)}//\n"
        elif format == "gff3":
            annotation = Annotation(entry.accession, Status.PREDICTED, sites)
            yield "".join(
                gff3_lines(Protein(entry.accession, entry.sequence), annotation, _SOURCE, CURATOR_CHECKED)
            )
        else:
            for site, review in decided:
                yield tsv_line(
                    (entry.accession, *(getattr(site, name) for name in _SITE), *_decision(review))
                )


def site_of(review: Review) -> Site:
    """The site as its curator left it."""
    start, end = review.corrected_start or review.start, review.corrected_end or review.end
    description, ligand, ligand_id = review.description, review.ligand, review.ligand_id
    if review.verdict == Verdict.CORRECTED and review.corrected_label != review.label:
        if review.feature == "BINDING":
            named = parse_ligand(review.corrected_label)
            ligand, ligand_id = named.name, named.id
        else:
            description = review.corrected_label
    sequence = review.entry.sequence
    pair = review.feature == "DISULFID" and start != end
    residue = sequence[start - 1] + sequence[end - 1] if pair else sequence[start - 1 : end]
    return Site(
        *(review.feature, start, end, residue, description, ligand, ligand_id, round(review.score, 4)),
        language_model_only=review.language_model_only,
    )


def _distinct(reviews: Iterator[Review]) -> list[tuple[Site, Review]]:
    """In sequence order. A correction can land on a site that was accepted too."""
    sites = ((site_of(review), review) for review in reviews)
    by_place = {(site.start, site.end, site.target): (site, review) for site, review in sites}
    return [by_place[place] for place in sorted(by_place)]


def _decision(review: Review) -> tuple[object, ...]:
    made = review.decision
    note = LANGUAGE_MODEL_ONLY if review.language_model_only else ""
    return (
        CURATOR_CHECKED,
        review.verdict,
        made.curator,
        made.created.date(),
        made.reason,
        review.checksum,
        note,
    )
