from typing import Any

from django.core.management.base import CommandParser

from annotation.management.base import SitepredCommand


class Command(SitepredCommand):
    help = "Import the entries that match a query from UniProt's REST API."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "query",
            nargs="+",
            metavar="QUERY",
            help="as on uniprot.org, such as 'xref:interpro-IPR000941 AND reviewed:true'",
        )

    def handle(self, *args: Any, **options: Any) -> None:
        from annotation.jobs.kinds.importing import launch_download
        from annotation.management.imported import describe_import

        self.say(describe_import(self.follow(launch_download(" ".join(options["query"])))))
