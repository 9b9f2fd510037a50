"""Every failure as the same JSON, under the status that says what to do about it."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.core.exceptions import RequestDataTooBig, SuspiciousOperation
from msgspec import Struct
from rest_framework import exceptions, views
from rest_framework.response import Response

from annotation.access import RateLimited
from annotation.curation.claims import Conflict
from learning.errors import Refusal


class Problem(Struct, frozen=True):
    """Why a request was refused. `fields` has the messages for each parameter that is at fault."""

    detail: str
    fields: dict[str, list[str]] = {}


class Invalid(Refusal):
    def __init__(self, fields: dict[str, list[str]]) -> None:
        self.fields = fields
        super().__init__(" ".join(f"{name}: {text}" for name, texts in fields.items() for text in texts))


@contextmanager
def refusing_as_conflict() -> Iterator[None]:
    """For a request that is sound in itself, and can only be refused for the state that things are in."""
    try:
        yield
    except Refusal as refusal:
        raise Conflict(str(refusal)) from None


def answer_error(error: Exception, context: dict[str, Any]) -> Response | None:
    """None leaves a crash to Django."""
    match error:
        case RateLimited():
            return Response(Problem(str(error)), 429, headers={"Retry-After": str(error.retry_after)})
        case Conflict():
            return Response(Problem(str(error)), 409)
        case Invalid():
            return Response(Problem(str(error), error.fields), 400)
        case Refusal():
            return Response(Problem(str(error)), 400)
        case RequestDataTooBig():
            return Response(Problem("The request is too large. Send long input as a file."), 413)
        case SuspiciousOperation():
            error = exceptions.ParseError()
    if response := views.exception_handler(error, context):
        response.data = Problem(str(response.data["detail"]))
    return response
