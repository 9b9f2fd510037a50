"""Recovery from lost workers and lost messages, and the removal of what has expired.

Any number of processes may sweep at once.
"""

import logging
import shutil
import time
from contextlib import suppress
from pathlib import Path

from django.conf import settings
from django.db.models import Q
from django.db.models.functions import Now

from annotation.jobs import broker, control
from annotation.jobs.transitions import crash, holding
from annotation.models.runs import Run, State, Step
from learning.errors import Refusal

DRAFT_SECONDS = 24 * 3600

log = logging.getLogger(__name__)


def sweep() -> None:
    from annotation.results import submissions  # a slow import, of no use to a worker

    reclaim()
    broker.top_up(Step.objects.filter(state=State.WAITING).count())
    _delete_expired_runs()
    submissions.delete_expired()
    _delete_old_drafts()


def reclaim(dead_worker: str | None = None) -> None:
    """Take back the steps whose lease has expired, or those of a worker that is known to be dead."""
    whose = Q(worker=dead_worker) if dead_worker else Q(lease__lt=Now())
    lost = Step.objects.filter(whose, state=State.RUNNING)
    for pk, run_id in list(lost.values_list("pk", "run")):
        with holding(run_id) as run:
            if run and (step := lost.filter(pk=pk).first()):
                log.warning("%s: its worker %s is gone", step, step.worker)
                crash(run, step, "Its worker died or lost contact, perhaps for lack of memory.")


def _delete_expired_runs() -> None:
    for run in Run.objects.filter(expires__lt=Now()):
        with suppress(Refusal):  # another sweep was quicker
            if run.active:
                control.cancel(run)
            control.delete(run)


def _delete_old_drafts() -> None:
    """A launch that was killed while it copied its input leaves one."""
    for draft in (Path(settings.DATA_DIR) / "runs").glob(f"{control.DRAFT_PREFIX}*"):
        with suppress(FileNotFoundError):
            if time.time() - draft.stat().st_mtime > DRAFT_SECONDS:
                shutil.rmtree(draft)
