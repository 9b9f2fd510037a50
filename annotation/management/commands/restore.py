from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotation.management.backups import restore
from annotation.management.base import SitepredCommand


class Command(SitepredCommand):
    help = "Fill an empty installation from a file that `sitepred backup` wrote."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *, file: Path, **options: Any) -> None:
        restore(file)
        self.say(f"Restored {file}.")
