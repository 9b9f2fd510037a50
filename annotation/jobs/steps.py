"""The one function that runs a step, whoever calls it."""

import logging
import shutil
import time
from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.db import OperationalError, connection

from annotation.jobs import disk
from annotation.jobs.kinds import stages_of
from annotation.jobs.lease import Lease, LeaseLost, still_ours
from annotation.jobs.queue import claim_next
from annotation.jobs.stage import Stage
from annotation.jobs.sweep import reclaim
from annotation.jobs.transitions import advance, crash, fail, holding, requeue
from annotation.models.runs import Run, State, Step
from learning.errors import Refusal

POLL_SECONDS = 0.1

log = logging.getLogger(__name__)


def run_step(step: Step) -> None:
    """Compute a claimed step outside any transaction, then store its result if it is still ours."""
    log.info("%s: attempt %d started", step, step.attempt)
    try:
        with Lease(step) as lease:
            stage = stages_of(step.run)[step.stage]
            result = stage.compute(step.run, step.task, lease.progress)
        step.done = step.total = lease.reached[1]
        _settle(step, lambda run: _store(run, step, stage, result))
    except LeaseLost:
        _abandon(step)
    except Exception as error:
        _record_failure(step, error)
    except (KeyboardInterrupt, SystemExit):  # the worker was told to stop, which is no fault of the step's
        _settle(step, lambda run: requeue(step))
        raise


def work_off(run: Run) -> Run:
    """Work on a run in this process until it has ended, and return it up to date."""
    while True:
        if step := claim_next(run.pk):
            run_step(step)
            continue
        run.refresh_from_db()
        if not run.active:
            return run
        reclaim()  # its last steps are with other workers
        time.sleep(POLL_SECONDS)


def _store(run: Run, step: Step, stage: Stage[Any], result: object) -> None:
    step.failures = dict(stage.failures(result)) if stage.failures else {}
    step.state = State.INCOMPLETE if step.failures else State.FINISHED
    step.lease, step.message = None, ""
    step.save(update_fields=["state", "lease", "message", "failures", "done", "total"])
    if stage.store:
        stage.store(run, result)
    log.info("%s: %s", step, step.state)
    advance(run)


def _record_failure(step: Step, error: Exception) -> None:
    # A message may quote a user's file, and neither database takes every character.
    cause = str(error).encode(errors="replace").decode().replace("\0", "?")
    if disk.is_full(error):
        log.info("%s: %s", step, error)
        disk.release_reserve()
        _settle(step, lambda run: fail(run, step, disk.FULL, fatal=True))
    elif isinstance(error, Refusal):
        log.info("%s: refused: %s", step, error)
        _settle(step, lambda run: fail(run, step, cause))
    else:
        log.error("%s: attempt %d crashed", step, step.attempt, exc_info=error)
        _settle(step, lambda run: crash(run, step, f"{type(error).__name__}: {cause}"))


def _settle(step: Step, change: Callable[[Run], None]) -> None:
    """Make the change, in one transaction, if the attempt is still ours."""
    _await_database()
    with holding(step.run_id) as run:
        if run and still_ours(step).exists():
            change(run)
            return
    _abandon(step)


def _await_database() -> None:
    """A result is worth keeping through a restart of the database, for as long as its lease may last."""
    deadline = time.monotonic() + settings.LEASE_SECONDS
    while not (connection.connection and connection.is_usable()) and time.monotonic() < deadline:
        connection.close()
        try:
            connection.ensure_connection()
        except OperationalError:
            time.sleep(POLL_SECONDS)


def _abandon(step: Step) -> None:
    log.info("%s: attempt %d is no longer wanted", step, step.attempt)
    if not Run.objects.filter(pk=step.run_id).exists():
        shutil.rmtree(step.run.folder, ignore_errors=True)  # what it wrote after the run was deleted
