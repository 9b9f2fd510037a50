"""Background runs, their steps, and the models that they train."""

from pathlib import Path

from django.conf import settings
from django.db import models


class State(models.TextChoices):
    WAITING = "waiting"
    RUNNING = "running"
    FINISHED = "finished"
    INCOMPLETE = "incomplete"  # a run that ended although some of its steps failed
    FAILED = "failed"
    CANCELLED = "cancelled"


class Run(models.Model):
    class Kind(models.TextChoices):
        IMPORT = "import"
        DOWNLOAD = "download"
        CROSSVALIDATE = "crossvalidate", "Cross-validation"
        TRAIN = "train", "Training"
        ANNOTATE = "annotate", "Annotation"  # of the imported unreviewed entries
        SUBMISSION = "submission"  # of sequences from the predict page or the API
        LOCALIZE_TRAIN = "localize-train", "Localization training"
        LOCALIZE_EVALUATE = "localize-evaluate", "Localization evaluation"
        LOCALIZE = "localize", "Localization"  # of the imported entries that have no curated location

    kind = models.CharField(max_length=32, choices=Kind)
    state = models.CharField(max_length=16, choices=State, default=State.WAITING)
    stage = models.CharField(max_length=32, blank=True)
    parameters = models.JSONField(default=dict)
    summary = models.JSONField(default=dict)  # its results so far, in a shape that its kind defines
    message = models.TextField(blank=True)  # why it failed
    release = models.TextField(blank=True)  # of its input
    code_version = models.CharField(max_length=64)
    simulated = models.BooleanField(default=False)
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    created = models.DateTimeField(auto_now_add=True)
    ended = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return f"run {self.pk} ({self.kind})"

    @property
    def folder(self) -> Path:
        """Its snapshot and working files, on the volume that all workers share."""
        return Path(settings.DATA_DIR) / "runs" / str(self.pk)


class Step(models.Model):
    run = models.ForeignKey(Run, models.CASCADE, related_name="steps")
    stage = models.CharField(max_length=32)
    label = models.TextField()
    arguments = models.JSONField(default=dict)
    state = models.CharField(max_length=16, choices=State, default=State.WAITING)
    attempt = models.IntegerField(default=0)
    lease = models.DateTimeField(null=True)
    done = models.BigIntegerField(default=0)
    total = models.BigIntegerField(default=0)
    message = models.TextField(blank=True)

    def __str__(self) -> str:
        return f"step {self.pk} ({self.stage}: {self.label})"


class TrainedModel(models.Model):
    """An immutable model folder. Of each task, the one published last is in use."""

    class Task(models.TextChoices):
        SITES = "sites"
        LOCALIZATION = "localization"

    name = models.CharField(max_length=64, unique=True)
    task = models.CharField(max_length=16, choices=Task)
    description = models.JSONField()  # the folder's own account of itself
    run = models.ForeignKey(Run, models.SET_NULL, null=True, related_name="+")
    created = models.DateTimeField(auto_now_add=True)
    published = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return self.name

    @property
    def folder(self) -> Path:
        return Path(settings.DATA_DIR) / "models" / self.name
