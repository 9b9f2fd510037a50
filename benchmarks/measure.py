"""Timing, peak memory and result tables."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

SITEPRED = Path(sys.executable).with_name("sitepred")
# A process's peak memory starts at its parent's size, so a small parent is put in between.
_LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
"""


class Measured(NamedTuple):
    seconds: float
    peak_mb: float  # of the largest single process


def installation(folder: Path | str) -> dict[str, object]:
    """The variables of a private installation, on SQLite and local workers whatever is configured."""
    return {"SITEPRED_DATA_DIR": folder, "DATABASE_URL": "", "CELERY_BROKER_URL": ""}


def environment(added: Mapping[str, object]) -> dict[str, str]:
    return os.environ | {name: str(value) for name, value in added.items()}


def run(command: Sequence[object], env: Mapping[str, object] | None = None) -> Measured:
    """Time a whole process, discarding its standard output. `env` adds to the environment."""
    launch = [sys.executable, "-S", "-c", _LAUNCHER, *map(str, command)]
    done = subprocess.run(launch, env=environment(env or {}), stdout=subprocess.PIPE, check=True)
    return Measured(*map(float, done.stdout.split()))


def best_of(call: Callable[[], object], repeats: int = 3) -> float:
    """The shortest of several times, in seconds."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return min(times)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print("| " + " | ".join(header) + " |\n" + "|---" * len(header) + "|")
    for row in rows:
        cells = (f"{cell:,.0f}" if isinstance(cell, float) and cell >= 1000 else cell for cell in row)
        print(
            "| " + " | ".join(f"{c:.3g}" if isinstance(c, float) else str(c) for c in cells) + " |",
            flush=True,
        )
    print()
