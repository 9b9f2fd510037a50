"""Local workers, and the process that looks after them."""

import logging
import os
import signal
import subprocess
import sys
import time
from typing import Self

from django.conf import settings
from django.db import Error, close_old_connections, connection

from annotation.jobs.queue import worker_name
from annotation.jobs.sweep import reclaim, sweep

log = logging.getLogger(__name__)

_terminations: list[int] = []


def end_on_sigterm() -> None:
    """The signal is noted too: an exit raised inside a finaliser or a library's callback is swallowed."""

    def end(number: int, frame: object) -> None:
        _terminations.append(number)
        sys.exit()

    signal.signal(signal.SIGTERM, end)


class Pool:
    """Worker processes, for one run or for all. While it is open, call `tend` often.

    A pool of no workers only sweeps.
    """

    def __init__(self, size: int, run_id: int | None = None) -> None:
        self._size = size
        self._run_id = run_id
        self._workers: list[subprocess.Popen[bytes]] = []
        self._next_sweep = 0.0

    def __enter__(self) -> Self:
        self._workers = [self._start() for _ in range(self._size)]
        return self

    def __exit__(self, *exception: object) -> None:
        for worker in self._workers:
            assert worker.stdin
            worker.stdin.close()  # its signal to hand back its step and end
        for worker in self._workers:
            worker.wait()

    def tend(self) -> None:
        """Replace the workers that have died, and sweep if it is time."""
        try:
            close_old_connections()
            for number, worker in enumerate(self._workers):
                if worker.poll() is not None:
                    log.warning("Worker %d ended with status %d.", worker.pid, worker.returncode)
                    worker.communicate()
                    self._workers[number] = self._start()
                    reclaim(worker_name(worker.pid))
            if time.monotonic() >= self._next_sweep:
                self._next_sweep = time.monotonic() + settings.SWEEP_SECONDS
                sweep()
        except Error as error:
            log.warning("The database cannot be used: %s", str(error).strip())
            connection.close()
        except Exception:  # a sweep that fails must not take the web server with it
            log.exception("The sweep failed")

    def tend_until_terminated(self) -> None:
        while not _terminations:
            self.tend()
            time.sleep(0.25)

    def _start(self) -> subprocess.Popen[bytes]:
        level = logging.getLogger("annotation").getEffectiveLevel()
        return subprocess.Popen(
            # -P and PYTHONPATH: it imports what we do, and nothing from the user's working folder.
            [sys.executable, "-P", "-m", "annotation.jobs.child", str(level), str(self._run_id or "")],
            env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)},
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,  # ours may carry results
            process_group=0,  # Ctrl-C is for us to handle
        )
