from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotation.management.backups import back_up
from annotation.management.base import SitepredCommand


class Command(SitepredCommand):
    help = "Write the database, the models and the rest of the data folder to one file. The site can stay up."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, help="a new file, such as sitepred.zip")

    def handle(self, *, file: Path, **options: Any) -> None:
        back_up(file)
        self.say(f"Wrote {file}.")
