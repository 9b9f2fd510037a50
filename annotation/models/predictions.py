"""What runs said about the imported entries."""

from django.db import models

from annotation.models.proteins import Entry
from annotation.models.runs import Run
from learning.evaluation.summary import Counts


class Rule(models.Model):
    """A stored `learning.annotations.RuleEvidence`."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="rules", db_index=False)
    key = models.CharField(max_length=128)
    family = models.CharField(max_length=80)
    text = models.TextField()
    true_positives = models.IntegerField()
    false_positives = models.IntegerField()
    score = models.FloatField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "key"], name="one_rule_per_key")]
        indexes = [models.Index(fields=["run", "family"])]

    def __str__(self) -> str:
        return self.key


class Outcome(models.Model):
    """A stored `learning.annotations.Annotation`, less its sites."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="outcomes", db_index=False)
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

    run = models.ForeignKey(Run, models.CASCADE, related_name="predictions", db_index=False)
    entry = models.ForeignKey(Entry, models.CASCADE, related_name="predictions", db_index=False)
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
    rule = models.ForeignKey(Rule, models.CASCADE, null=True, related_name="predictions", db_index=False)
    template = models.JSONField(null=True)  # a `TemplateEvidence`
    language_model_only = models.BooleanField(default=False)
    agreement = models.CharField(max_length=32, choices=Agreement)
    # These two are copies, so that the curators' queue can filter and sort by one index.
    family = models.CharField(max_length=80, blank=True)  # its rule's, or else the protein's first
    organism = models.TextField(blank=True)

    class Meta:
        db_table = "uniprot_prediction"
        indexes = [
            models.Index(fields=["entry", "run"]),
            models.Index(fields=["rule", "-score"]),
            models.Index(fields=["run", "-score", "id"]),
            models.Index(fields=["run", "feature", "-score", "id"]),
            models.Index(fields=["run", "family", "-score", "id"]),
            models.Index(fields=["run", "organism", "-score", "id"]),
            models.Index(fields=["run", "agreement", "-score", "id"]),
            # Each order of the queue again, lest a few disagreements be sought among all that agree.
            *(
                models.Index(
                    fields=["run", *first, "-score", "id"],
                    condition=~models.Q(agreement="agreeing"),
                    name="_".join(["disagreements", *first]),
                )
                for first in ([], ["feature"], ["family"], ["organism"])
            ),
        ]

    def __str__(self) -> str:
        return f"{self.entry_id} {self.feature} {self.start}..{self.end}"


class Evaluation(models.Model):
    """The sum of a cross-validation's tallies so far. Pages read the run's summary, which is made from it."""

    run = models.OneToOneField(Run, models.CASCADE, primary_key=True, related_name="+")
    scope = models.BinaryField()  # a `learning.evaluation.tally.Scope`, in MessagePack
    tally = models.BinaryField()  # and its `Tally`

    def __str__(self) -> str:
        return f"evaluation of run {self.run_id}"


class FamilyAccuracy(models.Model):
    """A cross-validation's counts on the members of one InterPro entry, for one target or a whole feature."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="family_accuracies", db_index=False)
    family = models.CharField(max_length=32)
    feature = models.CharField(max_length=16)
    label = models.TextField(blank=True)  # the target's description or ligand; "*" for the whole feature
    curated = models.IntegerField()
    tp = models.IntegerField()
    fp = models.IntegerField()
    best_hit_tp = models.IntegerField()
    best_hit_fp = models.IntegerField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["run", "family", "feature", "label"], name="one_row_per_target")
        ]
        indexes = [
            models.Index(
                fields=["run", "feature", "-curated", "family"],
                condition=models.Q(label="*"),
                name="families_by_sites",
            )
        ]

    def __str__(self) -> str:
        return f"{self.family} {self.feature} {self.label}"

    @property
    def counts(self) -> Counts:
        """Of the run's own method."""
        return Counts(self.tp, self.fp, self.curated - self.tp)

    @property
    def best_hit(self) -> Counts:
        return Counts(self.best_hit_tp, self.best_hit_fp, self.curated - self.best_hit_tp)


class LocationPrediction(models.Model):
    """A stored `learning.localization.results.Localization`."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="locations", db_index=False)
    entry = models.ForeignKey(Entry, models.CASCADE, related_name="predicted_locations")
    checksum = models.CharField(max_length=32)
    location = models.TextField()  # "unknown" without evidence
    score = models.FloatField()
    result = models.JSONField()  # the whole value, with every probability and the evidence

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "entry"], name="one_location_per_entry")]
        indexes = [models.Index(fields=["run", "-score", "id"])]

    def __str__(self) -> str:
        return f"{self.entry_id}: {self.location}"
