"""What changed between two runs, on the sequences that both of them saw."""

from collections import Counter, defaultdict

from django.db.models import Exists, OuterRef, QuerySet
from msgspec import Struct

from annotation.models.predictions import Outcome, Prediction
from annotation.models.runs import Run
from learning.annotations import Site
from learning.evaluation.agreement import Change, compare_sites

_SITE = ("feature", "start", "end", "residue", "description", "ligand", "ligand_id", "score")
_SAME = ("entry", "feature", "start", "end", "description", "ligand")


class Comparison(Struct, frozen=True):
    proteins: int  # in both runs, with the same sequence
    appeared: int
    moved: int
    vanished: int
    changes: list[Change]  # one page of them, by accession and position, without their evidence


def compare_runs(before: Run, after: Run, limit: int = 500, offset: int = 0, kind: str = "") -> Comparison:
    """The page holds the changes of one `kind`, or all; the counts are always of all."""
    gone, new = _only_in(before, after), _only_in(after, before)
    changes = [
        change
        for accession in sorted(gone.keys() | new.keys())
        for change in compare_sites(accession, gone[accession], new[accession])
    ]
    kinds = Counter(change.kind for change in changes)
    page = [change for change in changes if kind in ("", change.kind)][offset : offset + limit]
    shared = before.outcomes.filter(Exists(_same_sequence(after))).count()
    return Comparison(shared, kinds["appeared"], kinds["moved"], kinds["vanished"], page)


def _same_sequence(run: Run) -> QuerySet[Outcome]:
    return Outcome.objects.filter(run=run, entry=OuterRef("entry"), checksum=OuterRef("checksum"))


def _only_in(run: Run, other: Run) -> dict[str, list[Site]]:
    """Most sites are in both runs, and the database leaves those out."""
    twin = Prediction.objects.filter(run=other, **{name: OuterRef(name) for name in _SAME})
    rows = run.predictions.filter(~Exists(twin), Exists(_same_sequence(other)))
    sites = defaultdict(list)
    for accession, *fields in rows.order_by("entry", "start", "end", "pk").values_list("entry", *_SITE):
        sites[accession].append(Site(*fields))
    return sites
