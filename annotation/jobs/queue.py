"""Which step is next.

Anyone can make a submission, so submissions form one lane and all other runs another. A free worker goes to
the lane that has fewer workers, and on a tie to the one that was not served last. Neither can starve the
other, however many runs it holds.
"""

import os
import socket
from collections import Counter
from datetime import timedelta

from django.conf import settings
from django.db.models import Exists, F, OuterRef
from django.db.models.expressions import Combinable
from django.db.models.functions import Now
from django.utils import timezone

from annotation.jobs.transitions import holding
from annotation.models.runs import ACTIVE, Run, State, Step


def worker_name(pid: int | None = None) -> str:
    return f"{socket.gethostname()[:100]}:{pid or os.getpid()}"


def lease_end() -> Combinable:
    """By the database's clock, on which all hosts agree."""
    return Now() + timedelta(seconds=settings.LEASE_SECONDS)


def claim_next(run_id: int | None = None) -> Step | None:
    """Take a waiting step, of the given run or of the one whose turn it is."""
    while (chosen := _whose_turn(run_id)) is not None:
        if step := _claim(chosen):
            return step
    return None


def _whose_turn(run_id: int | None) -> int | None:
    waiting = Step.objects.filter(run=OuterRef("pk"), state=State.WAITING)
    runs = Run.objects.filter(Exists(waiting), state__in=ACTIVE)
    if run_id is not None:
        runs = runs.filter(pk=run_id)
    ready = list(runs.order_by(F("served").asc(nulls_first=True), "pk").values_list("pk", "kind"))
    if len(ready) <= 1:
        return ready[0][0] if ready else None

    running = list(Step.objects.filter(state=State.RUNNING).values_list("run", "run__kind"))
    busy_runs = Counter(run for run, _ in running)
    busy_lanes = Counter(_is_public(kind) for _, kind in running)
    last_kind = Run.objects.exclude(served=None).order_by("-served").values_list("kind", flat=True).first()

    def rank(candidate: tuple[int, str]) -> tuple[int, bool, int]:
        run, kind = candidate
        public = _is_public(kind)
        # Submissions are served in order of arrival; other runs share their lane's workers.
        return busy_lanes[public], public == _is_public(last_kind), run if public else busy_runs[run]

    return min(ready, key=rank)[0]


def _is_public(kind: str | None) -> bool:
    return kind == Run.Kind.SUBMISSION


def _claim(run_id: int) -> Step | None:
    with holding(run_id) as run:
        step = run.steps.filter(state=State.WAITING).order_by("pk").first() if run else None
        if run is None or step is None:
            return None  # another worker was quicker
        step.state, step.attempt, step.worker = State.RUNNING, step.attempt + 1, worker_name()
        Step.objects.filter(pk=step.pk).update(
            state=step.state, attempt=step.attempt, worker=step.worker, lease=lease_end()
        )
        run.state, run.served = State.RUNNING, timezone.now()
        run.save(update_fields=["state", "served"])
    return step
