"""The stages of each kind of run."""

from importlib import import_module
from typing import Any

from annotation.jobs.stage import Stage
from annotation.models.runs import Run

_MODULES = {
    Run.Kind.IMPORT: "importing",
    Run.Kind.DOWNLOAD: "importing",
    Run.Kind.CROSSVALIDATE: "sites",
    Run.Kind.TRAIN: "sites",
    Run.Kind.ANNOTATE: "sites",
    Run.Kind.SUBMISSION: "submission",
    Run.Kind.LOCALIZE_TRAIN: "localization",
    Run.Kind.LOCALIZE_EVALUATE: "localization",
    Run.Kind.LOCALIZE: "localization",
}


def warm_up(run: Run) -> None:
    """Let a worker load what the run's later stages need, while another does its first step."""
    if _MODULES[Run.Kind(run.kind)] == "sites":
        import_module("learning.sites.experiment")


def stages_of(run: Run) -> dict[str, Stage[Any]]:
    """The stages by name, in order. They are imported on demand, since most load numerical libraries."""
    kind = Run.Kind(run.kind)
    module = import_module(f"{__name__}.{_MODULES[kind]}")
    return {stage.name: stage for stage in getattr(module, kind.name)}
