"""Following a run from the command line."""

import time
from collections.abc import Callable
from contextlib import suppress
from itertools import count

from django.conf import settings
from django.db import Error, connection
from tqdm import tqdm

from annotation.jobs.control import cancel
from annotation.jobs.cores import local_workers
from annotation.jobs.pool import Pool
from annotation.jobs.steps import POLL_SECONDS, work_off
from annotation.models.runs import ACTIVE, Run, State
from learning.errors import Refusal

FAILURES_SHOWN = 10
TICKS_PER_REDRAW = 4
TICKS_OF_PATIENCE = 100


def follow(run: Run, say: Callable[[str], None], *, in_this_process: bool) -> Run:
    """Return the run once it is finished or incomplete. Ctrl-C cancels it."""
    how_to_resume = f"`sitepred run resume {run.pk}`"
    if in_this_process:
        work_off(run)
    else:
        with Pool(local_workers(), run.pk) as pool:
            try:
                _watch(run, pool, say)
            except KeyboardInterrupt:
                connection.close()  # it may have been interrupted in mid-query
                with suppress(Refusal):  # it ended at that moment
                    cancel(run)
                    say(f"Interrupted. {how_to_resume} goes on from here.")
                raise
        run.refresh_from_db()

    if run.state == State.FAILED:
        raise Refusal(f"Run {run.pk} failed. {run.message}")
    if run.state == State.CANCELLED:
        raise Refusal(f"Run {run.pk} was cancelled. {how_to_resume} goes on with it.")
    if run.state == State.INCOMPLETE:
        for label, cause in list(run.failures().items())[:FAILURES_SHOWN]:
            say(f"{label}: {cause}")
        say(f"Run {run.pk} is incomplete: {run.message} {how_to_resume} tries them again.")
    return run


def _watch(run: Run, pool: Pool, say: Callable[[str], None]) -> None:
    row = Run.objects.filter(pk=run.pk)
    shown = None
    layout = "{desc} {percentage:3.0f}%|{bar}| {elapsed}<{remaining}{postfix}"
    with tqdm(total=1.0, bar_format=layout, leave=False, disable=None, smoothing=0) as bar:
        for tick in count(1):
            pool.tend()
            time.sleep(POLL_SECONDS)
            with suppress(Error):  # the pool reports it, and reconnects
                state, stage = row.values_list("state", "stage").first() or (None, None)
                if state is None:
                    raise Refusal(f"Run {run.pk} has been deleted.")
                if state not in ACTIVE:
                    return
                if stage != shown:
                    shown = stage
                    title = f"{run.get_kind_display()} {run.pk}: {stage}"
                    if bar.disable:  # not a terminal: one line a stage suits a log
                        say(title)
                    bar.set_description_str(title, refresh=False)
                    bar.set_postfix_str("", refresh=False)
                    bar.reset()
                if not bar.disable and tick % TICKS_PER_REDRAW == 0:
                    for progress in row.with_progress().only("pk"):
                        bar.n = progress.fraction
                        bar.set_postfix_str(f"{progress.steps_ended} of {progress.steps_total} steps")
                if tick == TICKS_OF_PATIENCE and state == State.WAITING and settings.CELERY_BROKER_URL:
                    bar.clear()
                    say("No worker has taken it up yet. `sitepred worker` starts some.")
