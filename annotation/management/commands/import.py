from typing import Any

from django.core.management.base import CommandParser

from annotation.management.base import SitepredCommand


class Command(SitepredCommand):
    help = "Import UniProtKB entries, InterPro lists, taxonomy, GO files or reference sequences."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "files",
            nargs="+",
            metavar="FILE",
            help="compressed or not, its kind told from its content; - is standard input",
        )

    def handle(self, *args: Any, **options: Any) -> None:
        from annotation.jobs.kinds.importing import launch_import
        from annotation.management.imported import describe_import

        self.say(describe_import(self.follow(launch_import(options["files"]))))
