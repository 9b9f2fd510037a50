"""JSON in and out."""

from collections.abc import Iterable, Mapping
from typing import IO, Any

import msgspec
from rest_framework import exceptions, negotiation, parsers, renderers
from rest_framework.request import Request

from learning.evaluation.summary import with_figures


class JSONParser(parsers.JSONParser):
    """Unlike the standard library's, it refuses half a surrogate pair, which no database would store."""

    def parse(
        self, stream: IO[Any], media_type: str | None = None, parser_context: Mapping[str, Any] | None = None
    ) -> dict[str, Any]:
        try:
            return msgspec.json.decode(stream.read(), type=dict[str, Any])
        except (ValueError, RecursionError) as error:
            raise exceptions.ParseError(f"The body must be a JSON object: {error}.") from None


class JSONRenderer(renderers.JSONRenderer):
    """Every key of a Struct is there, also where it has its default."""

    def render(
        self,
        data: Any,
        accepted_media_type: str | None = None,
        renderer_context: Mapping[str, Any] | None = None,
    ) -> bytes:
        return b"" if data is None else msgspec.json.encode(with_figures(data))


class OneFormat(negotiation.DefaultContentNegotiation):
    """An address has one format, so a client that accepts only a download's type is not turned away."""

    def select_renderer(
        self, request: Request, renderers: Iterable[renderers.BaseRenderer], format_suffix: str | None = None
    ) -> tuple[renderers.BaseRenderer, str]:
        renderer = next(iter(renderers))
        return renderer, renderer.media_type
