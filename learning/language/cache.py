"""Arrays on disk, one file each, that any number of processes share without a lock."""

import logging
import os
import secrets
from contextlib import suppress
from pathlib import Path

import numpy as np

from fsm.compiled import Floats

DEFAULT_LIMIT = 10 * 10**9  # bytes: the residues of some 20,000 proteins in the 35M model
PREFIX = "embedding-"  # other files in the folder are never dropped

logger = logging.getLogger(__name__)


class ArrayCache:
    """Past its limit it drops what was used least recently. Each writer can overshoot by a twentieth."""

    def __init__(self, folder: Path, limit: int = DEFAULT_LIMIT) -> None:
        self._folder = folder
        self._limit = limit
        self._until_trim = 0
        self._writable = True

    def get(self, key: str) -> Floats | None:
        path = self._folder / f"{PREFIX}{key}.npy"
        with suppress(OSError):
            os.utime(path)
        try:
            array: Floats = np.load(path, allow_pickle=False)
        except (OSError, ValueError, EOFError):  # absent, or cut short by a power failure
            return None
        return array

    def put(self, key: str, array: Floats) -> None:
        if not self._writable:
            return
        draft = self._folder / f"{PREFIX}{key}.{secrets.token_hex(8)}.npy"
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            np.save(draft, array, allow_pickle=False)
            with suppress(FileNotFoundError):  # another process has trimmed it away already
                draft.replace(self._folder / f"{PREFIX}{key}.npy")
        except OSError as error:
            logger.warning("Embeddings are no longer cached: %s", error)
            self._writable = False
            with suppress(OSError):
                draft.unlink()
            return
        self._until_trim -= array.nbytes
        if self._until_trim < 0:
            self._trim()

    def _trim(self) -> None:
        files = []
        for path in self._folder.glob(f"{PREFIX}*.npy"):
            with suppress(FileNotFoundError):  # another process is trimming
                status = path.stat()
                files.append((status.st_mtime_ns, status.st_size, path))
        kept = 0
        for _, size, path in sorted(files, reverse=True):
            kept += size
            if kept > self._limit:
                with suppress(OSError):
                    path.unlink()
        self._until_trim = self._limit // 20
