"""The annotation that follows when a command has published a site model."""

from annotation.management.base import SitepredCommand
from annotation.models.runs import Run
from annotation.results.summaries import summary_of


def follow_annotation(command: SitepredCommand, run: Run | None) -> Run | None:
    if run:
        run = command.follow(run)
        summary = summary_of(run)
        entries = sum(summary.statuses.values())
        command.say(
            f"Run {run.pk} predicted {summary.predictions:,} sites on {entries:,} unreviewed entries."
        )
    return run
