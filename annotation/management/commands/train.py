from typing import Any

from django.core.management.base import CommandParser

from annotation.management.annotating import follow_annotation
from annotation.management.arguments import add_learning_arguments, parameters_of
from annotation.management.base import SitepredCommand
from annotation.models.runs import Run, State
from annotation.results.summaries import summary_of
from learning.errors import Refusal


class Command(SitepredCommand):
    help = "Learn from the imported entries, publish the model, and annotate the unreviewed entries with it."

    def add_arguments(self, parser: CommandParser) -> None:
        add_learning_arguments(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        from annotation.jobs.kinds.sites import launch_training

        run = self.follow(launch_training(parameters_of(options)))
        if run.state != State.FINISHED:
            raise Refusal("The model would be incomplete, so none was published.")
        summary = summary_of(run)
        self.say(
            f"Learned {summary.rules:,} rules in {summary.families:,} families from {summary.proteins:,} "
            f"{'simulated ' * run.simulated}proteins"
            + (f", {summary.unreviewed:,} of them unreviewed." if summary.unreviewed else ".")
        )
        self.stdout.write(f"Published {summary.model}.")
        launched = Run.objects.filter(kind=Run.Kind.ANNOTATE, pk__gt=run.pk, parameters__model=summary.model)
        follow_annotation(self, launched.first())
