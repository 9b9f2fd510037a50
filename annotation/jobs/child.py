"""The program of a process that `pool` starts: `python -m annotation.jobs.child LOG_LEVEL [RUN]`."""

import gc
import logging
import os
import signal
import sys
import threading
import time

import django

GRACE_SECONDS = 3


def _stop_with_parent() -> None:
    """The parent holds our standard input open, so it ends even if the parent is killed."""
    os.read(sys.stdin.fileno(), 1)
    signal.raise_signal(signal.SIGTERM)
    time.sleep(GRACE_SECONDS)  # compiled code takes no notice of signals
    os._exit(1)


def _stop(*_: object) -> None:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # a second one would interrupt handing the step back
    sys.exit()


def main(log_level: str, run: str = "") -> None:
    signal.signal(signal.SIGTERM, _stop)
    threading.Thread(target=_stop_with_parent, daemon=True).start()
    gc.set_threshold(50_000)  # imports and steps make many objects, but few cycles
    django.setup()
    logging.getLogger("annotation").setLevel(int(log_level))

    from annotation.jobs.worker import work

    try:
        work(int(run) if run else None)
    except SystemExit:
        os._exit(0)  # nothing is left to save, and unloading the numerical libraries is slow


if __name__ == "__main__":
    main(*sys.argv[1:])
