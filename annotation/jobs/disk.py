"""Telling a full disk from a crash, and keeping room to say so."""

import errno
import os
import re
import shutil
from pathlib import Path

from django.conf import settings

from learning.errors import Refusal

RESERVE_BYTES = 2**21
FULL = "The disk is full. Free some space, for instance by deleting old runs, then resume this run."

# NumPy reports a short write with no error number, and Django passes on only the text of a database's error.
_SYMPTOMS = re.compile(
    r"No space left on device|Disk quota exceeded|database or disk is full"
    r"|Not enough free space to write|\d+ requested and \d+ written"
)


def is_full(error: BaseException) -> bool:
    return getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT) or bool(_SYMPTOMS.search(str(error)))


def keep_reserve() -> None:
    """SQLite shares the disk, and needs some of it to record that a run has failed, or even to be read."""
    if not _reserve().exists():
        if _free_bytes() < 2 * RESERVE_BYTES:
            raise Refusal("The disk is full. Free some space, for instance by deleting old runs.")
        _reserve().write_bytes(os.urandom(RESERVE_BYTES))  # zeros would take no room on a compressed disk


def release_reserve_if_needed() -> None:
    if _free_bytes() < RESERVE_BYTES // 16:
        release_reserve()


def release_reserve() -> None:
    _reserve().unlink(missing_ok=True)


def _free_bytes() -> int:
    return shutil.disk_usage(settings.DATA_DIR).free


def _reserve() -> Path:
    return Path(settings.DATA_DIR) / "reserve"
