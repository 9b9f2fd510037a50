"""The OpenAPI document, the page that shows it, and the answer at an address that is not in it."""

from functools import cache

import msgspec
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_safe

from annotation.api.errors import Problem


@require_safe
def schema(request: HttpRequest) -> HttpResponse:
    return HttpResponse(_document(), "application/json")


@require_safe
@never_cache
def page(request: HttpRequest) -> HttpResponse:
    return render(request, "api/documentation.html")


@csrf_exempt
def unknown(request: HttpRequest, rest: str) -> HttpResponse:
    problem = Problem("There is no such address. /api/v1/docs/ lists those that there are.")
    return HttpResponse(msgspec.json.encode(problem), "application/json", status=404)


@cache
def _document() -> bytes:
    from drf_spectacular.generators import SchemaGenerator

    return msgspec.json.encode(SchemaGenerator().get_schema(public=True))  # type: ignore[no-untyped-call]
