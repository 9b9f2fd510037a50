import sys
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from annotation import publishing
from annotation.formats.output import draft_of
from annotation.management.annotating import follow_annotation
from annotation.management.base import SitepredCommand
from annotation.management.tables import table
from annotation.models.runs import TrainedModel
from learning.errors import Refusal


class Command(SitepredCommand):
    help = "List, export, import, publish and delete trained models, of sites and of localization."

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        actions.add_parser("list", help="the models, newest first")
        export = actions.add_parser(
            "export", help="write a model to one file", usage="%(prog)s [NAME] (FILE | -o FILE)"
        )
        export.add_argument("words", nargs="*", metavar="NAME", help="default: the published site model")
        export.add_argument("-o", "--output", metavar="FILE")
        imported = actions.add_parser(
            "import", help="add an exported model; the first of a task is published"
        )
        imported.add_argument("file", type=Path, metavar="FILE")
        imported.add_argument("--publish", action="store_true", help="also replace the published model")
        for action, purpose in (("publish", "put a model to use"), ("delete", "remove an unpublished model")):
            actions.add_parser(action, help=purpose).add_argument("name", metavar="NAME")

    def handle(self, *args: Any, **options: Any) -> None:
        match options["action"]:
            case "list":
                self._list()
            case "export":
                self._export(*options["words"], *filter(None, [options["output"]]))
            case "import":
                self._import(options["file"], options["publish"])
            case "publish":
                self._publish(publishing.find_model(options["name"]))
            case "delete":
                publishing.delete_model(publishing.find_model(options["name"]))

    def _list(self) -> None:
        in_use = [publishing.published(task) for task in TrainedModel.Task]
        rows = [
            (
                trained.name,
                "published" if trained in in_use else "",
                f"{trained.created:%Y-%m-%d %H:%M}",
                f"run {trained.run_id}" if trained.run_id else "",
                "simulated" if trained.description.get("simulated") else "",
                str(trained.description.get("proteins", "")),
            )
            for trained in TrainedModel.objects.order_by("-pk")
        ]
        if rows:
            self.stdout.write(table(("Model", "State", "Added", "From", "Data", "Proteins"), rows, left=5))
        else:
            self.say("There are no models yet. `sitepred train` makes one.")

    def _export(self, *words: str) -> None:
        if len(words) not in (1, 2) or TrainedModel.objects.filter(name=words[-1]).exists():
            raise Refusal("Name the file to write: sitepred model export [NAME] FILE")
        *name, file = words
        trained = publishing.find_model(*name) if name else publishing.require_site_model()
        if file == "-":
            publishing.export_model(trained, sys.stdout.buffer)
        else:
            with draft_of(Path(file)) as draft, draft.open("wb") as out:
                publishing.export_model(trained, out)
            self.say(f"Exported {trained.name} to {file}.")

    def _import(self, file: Path, replace: bool) -> None:
        trained = publishing.import_model(file)
        self.stdout.write(f"Imported {trained.name}.")
        if replace or not publishing.published(trained.task):
            self._publish(trained)
        elif trained != publishing.published(trained.task):
            self.say(f"`sitepred model publish {trained.name}` puts it to use.")

    def _publish(self, trained: TrainedModel) -> None:
        annotation = publishing.publish(trained)
        self.stdout.write(f"Published {trained.name}.")
        follow_annotation(self, annotation)
