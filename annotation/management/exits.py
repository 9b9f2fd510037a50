"""How a command ends when it cannot go on. Nothing here loads Django."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from learning.errors import Refusal

INTERRUPTED = 130  # 128 + SIGINT, as a shell reports it
PIPE_CLOSED = 141  # 128 + SIGPIPE


@contextmanager
def quiet_exits() -> Iterator[None]:
    """Turn what is no bug into one message and an exit status."""
    try:
        yield
        sys.stdout.flush()
    except BrokenPipeError:
        # Python flushes standard output once more as it exits, and would complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(PIPE_CLOSED)
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    except Refusal as refusal:
        sys.exit(f"sitepred: {refusal}")
    except OSError as error:
        sys.exit(f"sitepred: {error.filename}: {error.strerror}" if error.filename else f"sitepred: {error}")
