from argparse import ArgumentParser
from typing import Any

from annotation.management.base import SitepredCommand
from annotation.management.serving import serve


class Command(SitepredCommand):
    help = "Start the web server. Unless CELERY_BROKER_URL is set, it keeps one worker for each core."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--host", default="127.0.0.1", help="default: %(default)s, this machine only")
        parser.add_argument("--port", type=int, default=8000, help="default: %(default)s; 0 takes a free one")

    def handle(self, *, host: str, port: int, **options: Any) -> None:
        serve(host, port, self.say)
