"""Imported UniProtKB entries and InterPro entries."""

from django.db import models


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


class Entry(models.Model):
    """A stored `learning.proteins.Protein`."""

    accession = models.CharField(primary_key=True, max_length=64)
    identifier = models.CharField(max_length=64, blank=True, db_index=True)
    creation_date = models.DateField(null=True)
    name = models.TextField(blank=True)
    reviewed = models.BooleanField()
    fragment = models.BooleanField()
    organism = models.TextField(blank=True)
    taxon_id = models.IntegerField(null=True)
    lineage = models.JSONField(null=True)
    sequence = models.TextField()
    checksum = models.CharField(max_length=32)
    signatures = models.JSONField(null=True)
    known_keys = models.JSONField()
    go_terms = models.JSONField()
    locations = models.JSONField()
    families = models.ManyToManyField(InterProEntry, db_table="interpro_protein", related_name="members")

    class Meta:
        db_table = "uniprot_id"

    def __str__(self) -> str:
        return self.accession
