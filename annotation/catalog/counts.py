"""How much has been imported."""

import secrets
from collections.abc import Mapping

from django.db.models import F
from msgspec import Struct

from annotation.catalog.rows import insert
from annotation.models.catalog import Tally


class Counts(Struct, frozen=True):
    reviewed: int = 0
    unreviewed: int = 0
    simulated: int = 0
    sites: int = 0  # curated features
    families: int = 0  # InterPro entries
    reference_sequences: int = 0
    go_annotations: int = 0  # rows of GAF files
    taxa: int = 0  # of NCBI's taxonomy

    @property
    def entries(self) -> int:
        return self.reviewed + self.unreviewed


def counts() -> Counts:
    return Counts(
        **dict(Tally.objects.filter(name__in=Counts.__struct_fields__).values_list("name", "count"))
    )


def set_count(name: str, count: int) -> None:
    insert(Tally, ("name", "count"), [(name, count)], replace=True)


def add_counts(changes: Mapping[str, int]) -> None:
    insert(Tally, ("name", "count"), [(name, 0) for name in changes])
    for name, change in changes.items():
        Tally.objects.filter(name=name).update(count=F("count") + change)


def revision() -> int:
    """A number that changes whenever an entry does."""
    return Tally.objects.filter(name="revision").values_list("count", flat=True).first() or 0


def new_revision() -> None:
    # Random, so that a restored database cannot reuse the number of a state that it has lost.
    set_count("revision", secrets.randbits(63))
