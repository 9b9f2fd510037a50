"""Pages of a long list. Unlike Django's paginator, they never count it."""

from collections.abc import Sequence
from typing import Any, Generic, TypeVar

from django.db.models import QuerySet
from msgspec import Struct

PAGE_SIZE = 50
LAST_PAGE = 100_000  # keeps the offset within what a database accepts

Row = TypeVar("Row")


class Page(Struct, Generic[Row], frozen=True):
    rows: list[Row]
    number: int
    has_next: bool

    @property
    def has_previous(self) -> bool:
        return self.number > 1

    @property
    def previous_page_number(self) -> int:
        return self.number - 1

    @property
    def next_page_number(self) -> int:
        return self.number + 1


def page_number(text: str | None) -> int:
    """The page that a query string asks for; the first, if it makes no sense."""
    try:
        return min(max(int(text or 1), 1), LAST_PAGE)
    except ValueError:
        return 1


def paginate(rows: "QuerySet[Any, Row] | Sequence[Row]", number: int, size: int = PAGE_SIZE) -> Page[Row]:
    found = list(rows[(number - 1) * size : number * size + 1])
    return Page(found[:size], number, has_next=len(found) > size)
