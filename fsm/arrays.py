"""Named arrays on disk: written as plain .npy files, read back by memory map."""

from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np

T = TypeVar("T", bound=NamedTuple)


def save_arrays(arrays: NamedTuple, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, array in arrays._asdict().items():
        np.save(folder / f"{name}.npy", array, allow_pickle=False)


def load_arrays(kind: type[T], folder: Path) -> T:
    # Copy-on-write maps count as writable, so that kernels need no second, read-only compilation.
    return kind._make(np.asarray(np.load(folder / f"{name}.npy", mmap_mode="c")) for name in kind._fields)
