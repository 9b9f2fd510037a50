"""The pieces of a checked import. Each is written in one short transaction."""

import secrets
from collections import Counter
from collections.abc import Callable

from msgspec import Struct

from annotation.catalog.counts import add_counts, new_revision
from annotation.catalog.rows import insert
from annotation.catalog.updates import Update
from annotation.models.catalog import ReferencePart, Taxon, TaxonName
from annotation.models.proteins import Entry, InterProEntry
from learning.proteins import Protein

ROWS_IN_A_TRANSACTION = 10_000  # entries or families: other writers wait for as long as these take

Write = Callable[[], Counter[str]]
"""What is left to do inside the transaction. It counts its changes."""


class Entries(Struct, tag=True):
    proteins: list[Protein]
    lacking: frozenset[str] = frozenset()

    def prepare(self, release: str) -> Write:
        return Update(self.proteins, release, self.lacking).write


class Withdrawals(Struct, tag=True):
    reasons: dict[str, str]  # by accession

    def prepare(self, release: str) -> Write:
        return self._write

    def _write(self) -> Counter[str]:
        new_revision()
        reasons = self.reasons.items()
        return Counter(withdrawn=sum(Entry.objects.filter(pk=pk).update(inactive=why) for pk, why in reasons))


class Families(Struct, tag=True):
    """Each file knows some of an InterPro entry's fields, and leaves the others as they are."""

    fields: dict[str, dict[str, str]]  # by accession

    def prepare(self, release: str) -> Write:
        columns = ("accession", "name", "short_name", "type", "parent")
        stored = {
            row[0]: row for row in InterProEntry.objects.filter(pk__in=self.fields).values_list(*columns)
        }
        changed = []
        for accession, fields in self.fields.items():
            before = stored.get(accession, (accession, "", "", "", ""))
            after = tuple(fields.get(column, value) for column, value in zip(columns, before, strict=True))
            if after != stored.get(accession):
                changed.append(after)

        def write() -> Counter[str]:
            insert(InterProEntry, columns, changed, replace=True)
            add_counts({"families": len(self.fields) - len(stored)})
            return Counter()

        return write


class Taxa(Struct, tag=True):
    nodes: dict[int, tuple[int, str]]  # the parent and the scientific name, by id
    names: list[tuple[str, int]]

    def prepare(self, release: str) -> Write:
        return self._write

    def _write(self) -> Counter[str]:
        add_counts({"taxa": len(self.nodes) - Taxon.objects.filter(pk__in=self.nodes).count()})
        insert(
            Taxon, ("id", "parent", "name"), ((pk, *node) for pk, node in self.nodes.items()), replace=True
        )
        insert(TaxonName, ("name", "taxon_id"), self.names)
        new_revision()
        return Counter()


class Meanings(Struct, tag=True):
    """A whole vocabulary, which replaces the earlier one of its name."""

    name: str
    meanings: dict[str, list[str]]

    def prepare(self, release: str) -> Write:
        return self._write

    def _write(self) -> Counter[str]:
        ReferencePart(self.name, secrets.token_hex(8), self.meanings).save()
        return Counter()


Batch = Entries | Withdrawals | Families | Taxa | Meanings


def absorb(batch: Batch, following: Batch) -> bool:
    """Add the following batch to this one, if one transaction can write both.

    Accessions come in no order, so a transaction rewrites much of each index, however few rows it has.
    """
    if isinstance(batch, Entries) and isinstance(following, Entries):
        size = len(batch.proteins) + len(following.proteins)
        if fits := size <= ROWS_IN_A_TRANSACTION and batch.lacking == following.lacking:
            batch.proteins += following.proteins
        return fits
    if isinstance(batch, Families) and isinstance(following, Families):
        if fits := len(batch.fields.keys() | following.fields.keys()) <= ROWS_IN_A_TRANSACTION:
            for accession, fields in following.fields.items():
                batch.fields.setdefault(accession, {}).update(fields)
        return fits
    return False
