"""What runs said about the imported entries."""

from django.db import models

from annotation.models.proteins import Entry
from annotation.models.runs import Run


class Rule(models.Model):
    """A stored `learning.annotations.RuleEvidence`."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="rules")
    key = models.CharField(max_length=128)
    family = models.CharField(max_length=80)
    text = models.TextField()
    true_positives = models.IntegerField()
    false_positives = models.IntegerField()
    score = models.FloatField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "key"], name="one_rule_per_key")]

    def __str__(self) -> str:
        return self.key


class Outcome(models.Model):
    """A stored `learning.annotations.Annotation`, less its sites."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="outcomes")
    entry = models.ForeignKey(Entry, models.CASCADE, related_name="outcomes")
    checksum = models.CharField(max_length=32)
    fold = models.IntegerField(null=True)
    status = models.CharField(max_length=32)
    lost = models.JSONField()
    families = models.JSONField()
    inferred = models.BooleanField()
    homolog = models.CharField(max_length=64, blank=True)
    identity = models.FloatField()
    note = models.TextField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "entry"], name="one_outcome_per_entry")]

    def __str__(self) -> str:
        return f"{self.entry_id}: {self.status}"


class Prediction(models.Model):
    """A stored `learning.annotations.Site` that reached its threshold."""

    class Agreement(models.TextChoices):
        """With the curated features that the run saw."""

        AGREEING = "agreeing"
        NEW = "new"
        SHIFTED = "shifted"
        DESCRIBED = "differently described"

    run = models.ForeignKey(Run, models.CASCADE, related_name="predictions")
    entry = models.ForeignKey(Entry, models.CASCADE, related_name="predictions")
    checksum = models.CharField(max_length=32)  # of the sequence that start and end number
    feature = models.CharField(max_length=16)
    start = models.IntegerField()
    end = models.IntegerField()
    residue = models.TextField()
    description = models.TextField(blank=True)
    ligand = models.TextField(blank=True)
    ligand_id = models.CharField(max_length=32, blank=True)
    score = models.FloatField()
    tree_score = models.FloatField(null=True)
    rule = models.ForeignKey(Rule, models.CASCADE, null=True, related_name="predictions")
    template = models.JSONField(null=True)  # a `TemplateEvidence`
    language_model_only = models.BooleanField(default=False)
    agreement = models.CharField(max_length=32, choices=Agreement)

    class Meta:
        db_table = "uniprot_prediction"

    def __str__(self) -> str:
        return f"{self.entry_id} {self.feature} {self.start}..{self.end}"


class LocationPrediction(models.Model):
    """A stored `learning.localization.results.Localization`."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="locations")
    entry = models.ForeignKey(Entry, models.CASCADE, related_name="predicted_locations")
    checksum = models.CharField(max_length=32)
    location = models.TextField()  # "unknown" without evidence
    score = models.FloatField()
    result = models.JSONField()  # the whole value, with every probability and the evidence

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "entry"], name="one_location_per_entry")]

    def __str__(self) -> str:
        return f"{self.entry_id}: {self.location}"
