"""A worker's hold on the step that it computes."""

import logging
import threading
import time
from typing import Self

from django.conf import settings
from django.db import Error, connection
from django.db.models import QuerySet

from annotation.jobs.queue import lease_end
from annotation.models.runs import State, Step

BEAT_SECONDS = 0.5

log = logging.getLogger(__name__)


class LeaseLost(BaseException):
    """The run was cancelled, or the step given to another worker. No `except Exception` may swallow it."""


def still_ours(step: Step) -> QuerySet[Step]:
    return Step.objects.filter(pk=step.pk, attempt=step.attempt, state=State.RUNNING)


def _share(done: int, total: int) -> float:
    return min(done / total, 1) if total else 0


class Lease:
    """Renews the lease and records progress from a thread, so that a slow compilation loses no step."""

    def __init__(self, step: Step) -> None:
        self._step = step
        self.reached = (0, 0)
        self._lost = False
        self._over = threading.Event()
        self._thread = threading.Thread(target=self._beat, daemon=True)

    def __enter__(self) -> Self:
        if not connection.in_atomic_block:  # else no other connection can see the step yet
            self._thread.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._over.set()
        if self._thread.is_alive():
            self._thread.join()

    def progress(self, done: int, total: int) -> None:
        if self._lost:
            raise LeaseLost
        if _share(done, total) >= _share(*self.reached):  # a later phase of the step may count afresh
            self.reached = (int(done), int(total))

    def _beat(self) -> None:
        recorded, renewed = self.reached, time.monotonic()
        while not self._lost and not self._over.wait(BEAT_SECONDS):
            done, total = reached = self.reached
            try:
                if reached == recorded and time.monotonic() - renewed < settings.LEASE_SECONDS / 6:
                    self._lost = not still_ours(self._step).exists()
                else:
                    self._lost = not still_ours(self._step).update(lease=lease_end(), done=done, total=total)
                    recorded, renewed = reached, time.monotonic()
            except Error as error:
                log.info("%s: cannot renew its lease: %s", self._step, error)
                connection.close()
        connection.close()
