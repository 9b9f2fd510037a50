"""From plain functions to the REST framework's views."""

from collections.abc import Callable, Mapping
from typing import Any, ClassVar, Generic, TypeVar

from django.http import HttpResponseBase
from django.utils.cache import add_never_cache_headers
from msgspec import Struct
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from annotation.access import Role, is_admin, is_curator
from annotation.api.inputs import Blank, given

Value = TypeVar("Value")
Handler = Callable[..., object]

_HAS_ROLE = {Role.CURATOR: is_curator, Role.ADMIN: is_admin}


class Located(Struct, Generic[Value], frozen=True):
    """A value that has an address of its own, where it can be followed."""

    value: Value
    address: str
    status: int


class Endpoint(Struct, frozen=True):
    handler: Handler  # returns a plain value, a `Located` one, None, or a download
    role: Role | None
    takes: tuple[Blank, ...]
    statuses: tuple[int, ...]  # of success; the first, unless the answer is `Located`
    example: dict[str, Any] | None  # of a body


def endpoint(
    role: Role | None,
    *takes: Blank,
    statuses: tuple[int, ...] = (200,),
    example: dict[str, Any] | None = None,
) -> Callable[[Handler], Endpoint]:
    """A role of None lets everyone in. `takes` are the forms of its query string or its body."""
    return lambda handler: Endpoint(handler, role, takes, statuses, example)


class Resource(APIView):
    """One address, with an endpoint for each of its methods."""

    endpoints: ClassVar[Mapping[str, Endpoint]]

    @property
    def endpoint(self) -> Endpoint:
        method = str(self.request.method).lower()
        return self.endpoints["get" if method == "head" else method]

    def check_permissions(self, request: Request) -> None:
        if request.method not in self.allowed_methods:
            self.http_method_not_allowed(request)
        if (role := self.endpoint.role) and not _HAS_ROLE[role](request.user):
            self.permission_denied(request, f"This is for {role}s.")

    def answer(self, request: Request, **path: Any) -> HttpResponseBase:
        if not self.endpoint.takes:
            given(request)  # to refuse any parameter
        result = self.endpoint.handler(request, **path)
        if isinstance(result, HttpResponseBase):
            return result
        if isinstance(result, Located):
            return Response(result.value, result.status, headers={"Location": result.address})
        return Response(result, self.endpoint.statuses[0])

    def finalize_response(self, request: Request, response: Any, *args: Any, **kwargs: Any) -> Response:
        add_never_cache_headers(response)  # answers hold tokens, passwords and visitors' sequences
        return super().finalize_response(request, response, *args, **kwargs)


def resource(**endpoints: Endpoint) -> Callable[..., HttpResponseBase]:
    """The view for `get=`, `post=`, `patch=` and `delete=`."""
    methods = [*endpoints, "head"] if "get" in endpoints else [*endpoints]
    members = {
        "endpoints": endpoints,
        "http_method_names": methods,
        **dict.fromkeys(methods, Resource.answer),
    }
    view: type[Resource] = type("Resource", (Resource,), members)
    return view.as_view()
