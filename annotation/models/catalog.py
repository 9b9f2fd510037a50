"""What is imported besides entries, and the catalog's own bookkeeping."""

from typing import Any

from django.db import models

from annotation.models.runs import Run
from learning.errors import Refusal


class Taxon(models.Model):
    """A node of NCBI's taxonomy."""

    id = models.IntegerField(primary_key=True)
    parent = models.IntegerField()
    name = models.TextField()

    def __str__(self) -> str:
        return self.name


class TaxonName(models.Model):
    """A scientific name, synonym or common name, in lower case."""

    pk = models.CompositePrimaryKey("name", "taxon_id")
    name = models.TextField()
    taxon_id = models.IntegerField()

    def __str__(self) -> str:
        return self.name


class ReferencePart(models.Model):
    """The reference sequences or their GO rows, in a folder named after the version, or a vocabulary."""

    name = models.CharField(primary_key=True, max_length=32)
    version = models.CharField(max_length=32)
    vocabulary = models.JSONField(default=dict)

    def __str__(self) -> str:
        return self.name


class Tally(models.Model):
    """A count that is kept up as things are stored, so that no page has to scan them."""

    name = models.CharField(primary_key=True, max_length=32)
    count = models.BigIntegerField(default=0)

    def __str__(self) -> str:
        return f"{self.name}: {self.count}"


def unless_half_written(collector: Any, field: Any, journals: Any, using: str) -> None:
    """The run's folder holds the only copy of what is left to write."""
    for journal in journals:
        if not journal.finished:
            raise Refusal(f"Run {journal.run_id} has stored only a part of its input. Resume it first.")
    models.CASCADE(collector, field, journals, using)


class Journal(models.Model):
    """How far an import has written its checked batches. It moves on in each batch's own transaction."""

    run = models.OneToOneField(Run, unless_half_written, primary_key=True, related_name="+")
    batches = models.JSONField()  # their paths under the run's folder, in the input's order
    written = models.IntegerField(default=0)
    finished = models.BooleanField(default=False)
    changes = models.JSONField(default=dict)  # {"added": 3, "updated": 1, ...}

    def __str__(self) -> str:
        return f"import {self.run_id}"
