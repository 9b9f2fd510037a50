"""What people do to runs."""

import logging
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from importlib.metadata import version
from pathlib import Path
from typing import Any

from django.conf import settings
from django.contrib.auth.models import AnonymousUser, User
from django.db import transaction
from django.db.models import Manager
from django.utils import timezone

from annotation.jobs import broker, disk
from annotation.jobs.kinds import stages_of
from annotation.jobs.transitions import advance, end, holding
from annotation.models.runs import BEING_DELETED, Run, State
from learning.errors import Refusal

DRAFT_PREFIX = ".draft-"
ROWS_PER_DELETION = 20_000

log = logging.getLogger(__name__)


def launch(
    kind: str,
    parameters: dict[str, Any],
    owner: User | AnonymousUser | None = None,
    *,
    inputs: Callable[[Path], None] | None = None,
    **fields: Any,
) -> Run:
    """Queue a run. `inputs` fills the folder that becomes the run's; `fields` are further columns."""
    run = Run(
        kind=kind,
        parameters=parameters,
        owner=owner if isinstance(owner, User) else None,
        code_version=version("sitepred"),
        **fields,
    )
    stages_of(run)  # a slow import, which must not happen while others wait for the transaction
    runs = Path(settings.DATA_DIR) / "runs"
    runs.mkdir(parents=True, exist_ok=True)
    disk.keep_reserve()
    with tempfile.TemporaryDirectory(prefix=DRAFT_PREFIX, dir=runs) as draft:
        folder = Path(draft) / "run"
        folder.mkdir()
        if inputs:
            inputs(folder)
        with transaction.atomic():
            run.save()
            # SQLite gives out the number of a launch that was rolled back again.
            shutil.rmtree(run.folder, ignore_errors=True)
            folder.rename(run.folder)
            advance(run)
    log.info("%s: launched", run)
    return run


def cancel(run: Run) -> None:
    """Stop the run, keeping its finished steps."""
    with _changing(run):
        if not run.active:
            raise Refusal(f"Run {run.pk} has already ended: it is {run.state}.")
        end(run, State.CANCELLED)


def resume(run: Run) -> None:
    """Queue the steps that did not finish. Later stages were built without them, and start afresh."""
    stages = stages_of(run)
    with _changing(run):
        if not run.resumable:
            raise Refusal(f"Run {run.pk} is {run.state}: there is nothing to resume.")
        if not run.folder.is_dir():
            raise Refusal(f"The working files of run {run.pk} are gone. Launch it again.")
        disk.keep_reserve()
        unfinished = run.steps.exclude(state=State.FINISHED)
        first = unfinished.earliest("pk").stage
        names = list(stages)
        later = names[names.index(first) + 1 :]
        for name in [*reversed(later), first]:
            steps = run.steps.filter(stage=name).order_by("pk")
            tasks = [step.task for step in (steps.filter(state=State.INCOMPLETE) if name == first else steps)]
            if tasks and (discard := stages[name].discard):
                discard(run, tasks)
        run.steps.filter(stage__in=later).delete()
        broker.announce(unfinished.update(state=State.WAITING, crashes=0, done=0, message="", failures={}))
        run.state, run.stage, run.message, run.ended = State.WAITING, first, "", None
        run.save(update_fields=["state", "stage", "message", "ended"])
    log.info("%s: resumed", run)


def delete(run: Run) -> None:
    """Remove a run that has ended, with its results. Reviews and trained models outlive it."""
    results: list[Manager[Any]] = [run.predictions, run.outcomes, run.locations, run.rules]
    with _changing(run):
        if run.active:
            raise Refusal(f"Run {run.pk} is {run.state}. Cancel it first.")
        large = any(rows.all()[ROWS_PER_DELETION:].exists() for rows in results)
        if large:
            _condemn(run)
        else:
            Run.objects.filter(pk=run.pk).delete()
    if large:
        for rows in results:
            while rows.filter(pk__in=rows.values("pk")[:ROWS_PER_DELETION]).delete()[0]:
                time.sleep(0.1)  # a writer that waits for SQLite tries again this often
        Run.objects.filter(pk=run.pk).delete()
    shutil.rmtree(run.folder, ignore_errors=True)
    log.info("%s: deleted", run)


def _condemn(run: Run) -> None:
    """What is left of it must not pass for whole, or be resumed. If we are stopped, the sweep goes on."""
    run.state, run.message = State.CANCELLED, BEING_DELETED
    run.expires = timezone.now() + timedelta(hours=1)
    run.save(update_fields=["state", "message", "expires"])


@contextmanager
def _changing(run: Run) -> Iterator[None]:
    """Hold the run's row, and bring the caller's copy up to date."""
    with holding(run.pk) as held:
        if held is None:
            raise Refusal(f"Run {run.pk} has been deleted.")
        run.refresh_from_db()
        yield
