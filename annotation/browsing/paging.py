"""Pages of a long list. Unlike Django's paginator, they never count it."""

import re
from collections.abc import Sequence
from typing import Any, Generic, TypeVar

from django.db.models import QuerySet
from msgspec import Struct

PAGE_SIZE = 50

Row = TypeVar("Row")
Other = TypeVar("Other")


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

    def holding(self, rows: list[Other]) -> "Page[Other]":
        return Page(rows, self.number, self.has_next)


def whole_number(text: str | None) -> int | None:
    """Of a query string; None if it is absent or makes no sense."""
    return int(text) if text and re.fullmatch(r"[0-9]{1,9}", text) else None


def page_number(text: str | None) -> int:
    return whole_number(text) or 1


def paginate(rows: "QuerySet[Any, Row] | Sequence[Row]", number: int, size: int = PAGE_SIZE) -> Page[Row]:
    found = list(rows[(number - 1) * size : number * size + 1])
    return Page(found[:size], number, has_next=len(found) > size)
