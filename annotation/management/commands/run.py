from argparse import ArgumentParser
from typing import Any

from annotation.jobs import control
from annotation.management.base import SitepredCommand
from annotation.models.runs import Run, State
from learning.errors import Refusal

ACTIONS = {
    "show": "print a run's parameters, and each failure with its cause",
    "cancel": "stop a run, keeping its finished steps",
    "resume": "do the steps that did not finish, and follow the run to its end",
    "delete": "remove a run and its results, but no review and no model",
}


class Command(SitepredCommand):
    help = "List, cancel, resume and delete background runs."

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        actions.add_parser("list", help="print the runs as TSV, the newest first")
        for name, summary in ACTIONS.items():
            actions.add_parser(name, help=summary, description=summary).add_argument("id", type=int)

    def handle(self, *, action: str, **options: Any) -> None:
        if action == "list":
            self._list()
            return
        run = Run.objects.filter(pk=options["id"]).first()
        if run is None:
            raise Refusal(f"There is no run {options['id']}. `sitepred run list` shows the runs.")
        match action:
            case "show":
                self._show(run)
            case "cancel":
                control.cancel(run)
                self.say(f"Run {run.pk} is cancelled.")
            case "delete":
                control.delete(run)
                self.say(f"Run {run.pk} is deleted.")
            case "resume":
                if not run.active:  # an active one may have lost the command that was working on it
                    control.resume(run)
                if self.follow(run).state != State.FINISHED:
                    raise Refusal(f"Run {run.pk} did not finish.")
                self.say(f"Run {run.pk} is finished.")

    def _list(self) -> None:
        self.stdout.write("id\tkind\tstate\tstage\tsteps\tcreated")
        runs = Run.objects.with_progress().exclude(kind=Run.Kind.SUBMISSION).order_by("-pk")
        for run in runs.defer("summary"):
            progress = f"{run.stage}\t{run.steps_ended}/{run.steps_total}"
            self.stdout.write(
                f"{run.pk}\t{run.kind}\t{run.state}\t{progress}\t{run.created:%Y-%m-%d %H:%M} UTC"
            )

    def _show(self, run: Run) -> None:
        for field in ("kind", "state", "message", "stage", "parameters", "release", "code_version"):
            if value := getattr(run, field):
                self.stdout.write(f"{field.replace('_', ' ')}: {value}")
        if run.simulated:
            self.stdout.write("data: simulated")
        for label, cause in run.failures().items():
            self.stdout.write(f"failed: {label}: {cause}")
