"""Imported before Django is set up, since it chooses its own data folder."""

import hashlib
import os
import re
import shlex
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import platformdirs
from django.core.management.base import CommandParser

from annotation.management.base import SitepredCommand
from annotation.management.installation import open_installation
from learning.errors import Refusal

if TYPE_CHECKING:
    from annotation.models.runs import Run

ADMIN = "admin"
FAMILIES, MEMBERS = 8, (30, 110)  # of the simulation


class Command(SitepredCommand):
    help = (
        "Import, cross-validate, train and serve, in a data folder of its own. "
        "Started again with the same files, it goes on where it was."
    )

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("files", nargs="*", type=Path, metavar="FILE", help="default: simulated families")
        parser.add_argument("--port", type=int, default=8000, help="default: %(default)s; 0 takes a free one")

    def needs_database(self, options: dict[str, Any]) -> bool:
        return False

    def handle(self, *, files: list[Path], port: int, **options: Any) -> None:
        folder = _data_folder(files)
        os.environ["SITEPRED_DATA_DIR"] = str(folder)
        for name in ("DATABASE_URL", "CELERY_BROKER_URL"):
            os.environ.pop(name, None)
        open_installation()

        from annotation.jobs.kinds import sites
        from annotation.management.serving import listen, serve
        from annotation.models.runs import Run

        listen("127.0.0.1", port).close()  # a port that is taken should not be found after the training
        self.say(f"Other commands reach the demo's data with SITEPRED_DATA_DIR={shlex.quote(str(folder))}")
        if not files:
            self.say("Its proteins are simulated. For real ones: sitepred demo uniprot_sprot.dat.gz")
        self._once(Run.Kind.IMPORT, lambda: _launch_import(files))
        self._once(Run.Kind.CROSSVALIDATE, lambda: sites.launch_cross_validation({}))
        self._once(Run.Kind.TRAIN, lambda: sites.launch_training({}))
        self._once(Run.Kind.ANNOTATE)
        self._localize()
        self.say(f"Log in as {ADMIN} with the password {_new_password()}")
        serve("127.0.0.1", port, self.say)

    def say(self, message: str) -> None:
        # That command would resume a run of the user's own installation.
        super().say(re.sub(r"`sitepred run resume \d+`", "Starting the demo again", message))

    def _once(self, kind: str, launch: Callable[[], "Run"] | None = None) -> None:
        """Take the first run of a kind to its end: launch it, resume it, or find it finished."""
        from annotation.jobs.control import resume
        from annotation.management.imported import describe_import
        from annotation.models.runs import Run, State

        run = Run.objects.filter(kind=kind).order_by("pk").first() or (launch and launch())
        if run and run.state != State.FINISHED:
            if run.resumable:
                resume(run)
            run = self.follow(run)
            if kind == Run.Kind.IMPORT:
                self.say(describe_import(run))

    def _localize(self) -> None:
        from annotation.jobs.kinds import localization
        from annotation.models.runs import Run
        from learning.localization.settings import Settings

        settings = Settings(method="goasvm")  # it needs no download, and takes seconds
        try:
            self._once(Run.Kind.LOCALIZE_EVALUATE, lambda: localization.launch_evaluation(settings))
            self._once(Run.Kind.LOCALIZE_TRAIN, lambda: localization.launch_training(settings))
            self._once(Run.Kind.LOCALIZE, localization.launch_localization)
        except Refusal as refusal:
            self.say(f"Skipping what remains of localization. {refusal}")


def _data_folder(files: list[Path]) -> Path:
    """One for each input, inside the installation's, whose own data stays as it is."""
    digests = []
    for path in files:
        if not path.is_file():
            raise Refusal(f"{path} is not a file.")
        with path.open("rb") as file:
            digests.append(hashlib.file_digest(file, "sha256").digest())
    name = hashlib.sha256(b"".join(digests)).hexdigest()[:10] if files else "simulated"
    installation = Path(os.environ.get("SITEPRED_DATA_DIR") or platformdirs.user_data_dir("sitepred"))
    installation = installation.expanduser().absolute()
    installation.mkdir(mode=0o700, parents=True, exist_ok=True)
    return installation / "demo" / name


def _launch_import(files: list[Path]) -> "Run":
    from annotation.jobs.kinds.importing import launch_import, launch_import_of
    from learning.simulation import simulate

    if files:
        return launch_import(files)
    return launch_import_of(simulate(FAMILIES, MEMBERS), "simulated families")


def _new_password() -> str:
    """Only its hash is kept, so each start makes another."""
    from django.contrib.auth.models import User

    from annotation.access import Role
    from annotation.curation.users import add_user, reset_password

    admin = User.objects.filter(username=ADMIN).first()
    return reset_password(admin) if admin else add_user(ADMIN, Role.ADMIN)
