"""How long work is cut up and followed."""

from collections.abc import Callable
from typing import Any

from msgspec import Struct

Progress = Callable[[int, int], None]
"""Called often with (done, total); a total of 0 is unknown. It may raise, which cancels the work."""


def unwatched(done: int, total: int) -> None:
    """The progress callback of work that nobody follows."""


class Task(Struct, frozen=True):
    """A piece of work that any process can do, in any order, and twice without harm."""

    label: str
    arguments: dict[str, Any] = {}  # plain JSON
