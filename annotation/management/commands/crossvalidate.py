import json
from contextlib import ExitStack
from typing import Any

from django.core.management.base import CommandParser

from annotation.formats.output import open_output
from annotation.management.arguments import add_learning_arguments, parameters_of
from annotation.management.base import SitepredCommand
from annotation.management.tables import evaluation_tables, target_table
from annotation.models.runs import Run, State
from annotation.results.summaries import family_scores, summary_of
from learning.errors import Refusal
from learning.evaluation.summary import Summary, with_figures


class Command(SitepredCommand):
    help = (
        "Measure site prediction on the imported entries: each is predicted by a model that has not seen it."
    )

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--folds", metavar="N", help="default: 4")
        parser.add_argument(
            "--split",
            choices=("random", "cluster"),
            type=str.lower,
            help="cluster keeps close homologs in one fold (default: random)",
        )
        add_learning_arguments(parser)
        parser.add_argument(
            "--sequence-only",
            action="store_true",
            help="hide the signatures and taxon of held-out proteins, as if they came as FASTA",
        )
        parser.add_argument("-o", "--output", metavar="PREDICTIONS", help="write the predictions as TSV")
        parser.add_argument("--json", action="store_true", help="print every figure as JSON")
        parser.add_argument(
            "--details", action="store_true", help="also print tables by threshold, identity and target"
        )

    def handle(self, *args: Any, **options: Any) -> None:
        from annotation.formats.writers import write_results
        from annotation.jobs.kinds.sites import launch_cross_validation
        from annotation.results.loading import stored_annotations

        if options["output"] == "-" and options["json"]:
            raise Refusal("The predictions and the JSON cannot both go to standard output.")
        with ExitStack() as stack:
            # Opened first, so that a wrong path is found before the run and not after it.
            out = stack.enter_context(open_output(options["output"])) if options["output"] else None
            run = self.follow(launch_cross_validation(parameters_of(options)))
            summary = summary_of(run).evaluation
            assert summary, "a run that has predicted has an evaluation"
            self._say_caveats(run, summary)
            if options["json"]:
                self.stdout.write(json.dumps(_document(run)))
            else:
                show = self.say if options["output"] == "-" else self.stdout.write
                show("\n\n".join(_text(run, summary, options["details"])))
            if run.state != State.FINISHED:
                raise Refusal(f"Run {run.pk} is incomplete, and so are its figures.")
            if out:
                # Curators' decisions are left aside: this file is what the figures count.
                write_results(out, "tsv", stored_annotations(run), f"cross-validation {run.pk}")

    def _say_caveats(self, run: Run, summary: Summary) -> None:
        if run.simulated:
            self.say("These proteins are simulated. The figures say nothing about real ones.")
        if summary.unreviewed:
            self.say(
                f"{summary.unreviewed:,} of the {summary.proteins:,} proteins are unreviewed. Their "
                "features, which are themselves predictions, were learned from and taken as the truth."
            )


def _text(run: Run, summary: Summary, details: bool) -> list[str]:
    chosen = run.parameters
    title = (
        f"Run {run.pk}: {chosen['folds']}-fold cross-validation of {summary.proteins:,} "
        f"{'simulated ' * run.simulated}proteins"
        + (f", {summary.unreviewed:,} of them unreviewed" if summary.unreviewed else "")
        + f"; method {summary.method}, {chosen['split']} split, seed {chosen['seed']}"
        + (", from sequence alone" if chosen["sequence_only"] else "")
        + (f", with {chosen['language_model']}" if chosen["language_model"] else "")
        + "."
    )
    by_family = (target_table(family, family_scores(run, family), "run") for family in chosen["families"])
    return [title, *evaluation_tables(summary, details), *by_family]


def _document(run: Run) -> dict[str, Any]:
    from annotation.results.accuracy import full_report

    return {
        "run": run.pk,
        "state": run.state,
        "simulated": run.simulated,
        "parameters": run.parameters | {"release": run.release},
        "failures": run.failures(),
        **with_figures(full_report(run)),
        "chosen_families": {
            family: with_figures(family_scores(run, family)) for family in run.parameters["families"]
        },
    }
