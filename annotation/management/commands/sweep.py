from argparse import ArgumentParser
from typing import Any

from annotation.jobs.pool import Pool
from annotation.jobs.sweep import sweep
from annotation.management.base import SitepredCommand
from annotation.management.serving import become_service


class Command(SitepredCommand):
    help = "Reclaim the steps of lost workers, replace lost messages and delete expired submissions."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--once", action="store_true", help="rather than every few seconds until stopped")

    def handle(self, *, once: bool, **options: Any) -> None:
        if once:
            sweep()
        else:
            become_service()
            Pool(0).tend_until_terminated()
