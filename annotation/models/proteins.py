"""Imported UniProtKB entries and InterPro entries, and the indexes that find them.

Only `annotation.catalog` writes these tables.
"""

import re
from typing import Any, Self

from django.db import connection, models
from django.db.models import Q

from annotation.formats.taxa import canonical_name
from annotation.models.catalog import Taxon

WORD_LENGTH = 40
_SEARCH_WORDS = 50  # more than any protein's name has


def words(text: str) -> set[str]:
    """What a name is indexed under, and what a search is cut into."""
    return {word[:WORD_LENGTH] for word in re.findall(r"[^\W_]+", text.lower())}


def begins(field: str, prefix: str) -> Q:
    # SQLite's LIKE cannot use an index, and PostgreSQL's ranges follow the locale.
    if connection.vendor == "sqlite":
        return Q((f"{field}__range", (prefix, prefix + "\U0010ffff")))
    return Q((f"{field}__startswith", prefix))


class InterProEntry(models.Model):
    accession = models.CharField(primary_key=True, max_length=32)
    name = models.TextField(blank=True)
    short_name = models.TextField(blank=True)
    type = models.CharField(max_length=32, blank=True)
    parent = models.CharField(max_length=32, blank=True)

    class Meta:
        db_table = "interpro_entry"

    def __str__(self) -> str:
        return self.accession


def _typed(text: str) -> str:
    return " ".join(text.replace("\0", " ").split())  # PostgreSQL refuses NUL


class EntryQuerySet(models.QuerySet["Entry"]):
    def known_as(self, text: str) -> Self:
        """The entries with this primary or secondary accession or entry name, in any letter case."""
        return self._named(text, Entry.objects.filter(identifier=_typed(text).upper()).values("pk"))

    def search(self, text: str, limit: int | None = None) -> Self:
        """By accession, InterPro id, the start of an entry name, or the starts of a protein name's words.

        With a limit, each of these ways stops after so many entries, however many more would match.
        """
        if not words(text):
            return self.none()
        longest, *others = sorted(words(text), key=lambda word: (-len(word), word))[:_SEARCH_WORDS]
        names = NameWord.objects.filter(begins("word", longest))
        for word in others:
            same_name = NameWord.objects.filter(begins("word", word), name_key=models.OuterRef("name_key"))
            names = names.filter(models.Exists(same_name))
        ways: tuple[models.QuerySet[Any, Any], ...] = (
            Entry.objects.filter(begins("identifier", _typed(text).upper())).values("pk"),
            Entry.objects.filter(name_key__in=names.values("name_key").distinct()[:limit]).values("pk"),
            Membership.objects.filter(family=_typed(text).upper()).values("entry"),
        )
        return self._named(text, *(Entry.objects.filter(pk__in=way[:limit]).values("pk") for way in ways))

    def in_taxon(self, taxon: str) -> Self:
        """By the name or the NCBI id of an organism or a clade. A clade's id needs the imported taxdump."""
        names = [_typed(taxon)]
        if re.fullmatch(r"[0-9]{1,9}", names[0]):
            names += Taxon.objects.filter(pk=names[0]).values_list("name", flat=True)
        clades = Clade.objects.filter(name__in=[canonical_name(name).lower() for name in names])
        return self.filter(organism_key__in=clades.values("organism"))

    def _named(self, text: str, *more: models.QuerySet[Any, Any]) -> Self:
        # A union lets each branch use its own index, which PostgreSQL does not do for OR over subqueries.
        spellings = {_typed(text), _typed(text).upper()}
        primary = Entry.objects.filter(pk__in=spellings).values("pk")
        secondary = SecondaryAccession.objects.filter(accession__in=spellings).values("entry")
        return self.filter(pk__in=primary.union(secondary, *more))


class Entry(models.Model):
    """A stored `learning.proteins.Protein`. Null means unknown, which is not the same as empty."""

    accession = models.CharField(primary_key=True, max_length=64)
    identifier = models.CharField(max_length=64, blank=True, db_index=True)
    secondary_accessions = models.JSONField(default=list)
    creation_date = models.DateField(null=True)
    name = models.TextField(blank=True)
    reviewed = models.BooleanField()
    fragment = models.BooleanField()
    organism = models.TextField(blank=True)
    taxon_id = models.IntegerField(null=True)
    lineage = models.JSONField(null=True)
    sequence = models.TextField()
    checksum = models.CharField(max_length=32)
    interpro = models.JSONField(null=True)  # the accessions of `families`, in the source's order
    signatures = models.JSONField(null=True)
    known_keys = models.JSONField()
    go_terms = models.JSONField()
    locations = models.JSONField()  # [{"name": ..., "experimental": ...}]
    note = models.TextField(blank=True)
    usable = models.BooleanField(default=True)
    release = models.TextField(blank=True)  # UniProt's, or else the name of the file that it came from
    inactive = models.TextField(blank=True)  # why UniProt withdrew it; it is kept for its reviews
    # Many entries share a name or an organism, so these are indexed once each, under a digest.
    name_key = models.BigIntegerField(default=0, db_index=True)
    organism_key = models.BigIntegerField(default=0, db_index=True)
    families: "models.ManyToManyField[InterProEntry, Membership]" = models.ManyToManyField(
        InterProEntry, through="Membership", related_name="members"
    )

    objects = EntryQuerySet.as_manager()

    class Meta:
        db_table = "uniprot_id"
        indexes = [models.Index(fields=["reviewed", "accession"], name="entries_by_section")]

    def __str__(self) -> str:
        return self.accession


class Membership(models.Model):
    pk = models.CompositePrimaryKey("entry", "family")
    entry = models.ForeignKey(Entry, models.CASCADE, db_index=False, related_name="memberships")
    family = models.ForeignKey(InterProEntry, models.CASCADE, db_index=False, related_name="memberships")

    class Meta:
        db_table = "interpro_protein"
        indexes = [models.Index(fields=["family", "entry"], name="members_by_family")]

    def __str__(self) -> str:
        return f"{self.entry_id} in {self.family_id}"


class CuratedFeature(models.Model):
    """A stored `learning.proteins.Feature`. Ids follow the entry's order."""

    entry = models.ForeignKey(Entry, models.CASCADE, related_name="features")
    key = models.CharField(max_length=32)
    start = models.IntegerField()
    end = models.IntegerField()
    description = models.TextField(blank=True)
    ligand = models.TextField(blank=True)
    ligand_id = models.TextField(blank=True)
    ligand_label = models.TextField(blank=True)
    ligand_note = models.TextField(blank=True)
    evidence = models.JSONField(default=list)
    inexact = models.TextField(blank=True)

    def __str__(self) -> str:
        return f"{self.entry_id} {self.key} {self.start}..{self.end}"


class SecondaryAccession(models.Model):
    """After a demerger, one such accession belongs to several entries."""

    entry = models.ForeignKey(Entry, models.CASCADE, related_name="+")
    accession = models.CharField(max_length=64, db_index=True)

    def __str__(self) -> str:
        return self.accession


class NameWord(models.Model):
    pk = models.CompositePrimaryKey("name_key", "word")
    name_key = models.BigIntegerField()
    word = models.CharField(max_length=WORD_LENGTH, db_index=True)

    def __str__(self) -> str:
        return self.word


class Organism(models.Model):
    """The source of some entries, as they spell it."""

    key = models.BigIntegerField(primary_key=True)
    name = models.TextField(blank=True)
    taxon_id = models.IntegerField(null=True)
    lineage = models.JSONField(null=True)

    def __str__(self) -> str:
        return self.name


class Clade(models.Model):
    """A name, in lower case, or an NCBI id that an organism falls under."""

    pk = models.CompositePrimaryKey("name", "organism")
    name = models.TextField()
    organism = models.ForeignKey(Organism, models.CASCADE, db_index=False, related_name="+")

    def __str__(self) -> str:
        return self.name
