"""The OpenAPI description of an endpoint, from its docstring, its forms and its return annotation."""

import inspect
import re
from functools import cache
from typing import Any, get_args, get_origin, get_type_hints

import msgspec
from django import forms
from django.http import HttpResponseBase
from django.utils.html import strip_tags
from drf_spectacular import openapi
from drf_spectacular.utils import OpenApiParameter, OpenApiResponse

from annotation.access import Role
from annotation.api.endpoints import Endpoint, Located
from annotation.api.errors import Problem
from annotation.api.inputs import fields_of, takes_several
from annotation.api.urls import FORMATS, urlpatterns
from annotation.curation.forms import MOST_AT_ONCE, SeenField
from annotation.models.reviews import Feedback
from learning.evaluation.summary import Counts, with_figures
from learning.sites.rules import TargetRules

Schema = dict[str, Any]

_FOR_ROLE = {None: "", Role.CURATOR: "For curators and admins.", Role.ADMIN: "For admins."}
_SUCCESS = {200: "Done.", 201: "Created.", 202: "Queued.", 204: "Done."}
_REFUSED = (
    "Refused: 400 for bad input, 401 without a valid token, 403 for another role, 404 if there is no such "
    "thing, 409 if it is not in the state that the request needs, 429 with Retry-After past a limit."
)
_BINARY = {"type": "string", "format": "binary"}
_CONVERTERS: dict[str, Schema] = {
    **{name: {"type": "integer", "minimum": 0} for name in ("int", "number")},
    **{name: {"type": "string"} for name in ("name", "slug")},
    **{name: {"type": "string", "enum": formats} for name, formats in FORMATS.items()},
}


class EndpointSchema(openapi.AutoSchema):
    @property
    def endpoint(self) -> Endpoint:
        found: Endpoint = self.view.endpoints[self.method.lower()]  # type: ignore[attr-defined]
        return found

    def get_operation_id(self) -> str:
        return self.endpoint.handler.__name__

    def get_tags(self) -> list[str]:
        return [self.endpoint.handler.__module__.rpartition(".")[2]]

    def get_summary(self) -> str:
        return str(inspect.getdoc(self.endpoint.handler)).partition("\n")[0].partition(". ")[0].rstrip(".")

    def get_description(self) -> str:  # type: ignore[override]
        rest = str(inspect.getdoc(self.endpoint.handler)).removeprefix(f"{self.get_summary()}.")
        return _unwrapped(f"{rest.strip()}\n\n{_FOR_ROLE[self.endpoint.role]}")

    def get_auth(self) -> list[Schema]:
        return [{"token": []}] if self.endpoint.role else []

    def get_override_parameters(self) -> list[Any]:
        fields = fields_of(self.endpoint.takes) if self.method == "GET" else {}
        in_query = [
            OpenApiParameter(name, _schema_of(field), required=field.required, description=_help(field))
            for name, field in fields.items()
        ]
        in_path = [
            OpenApiParameter("id" if name == "pk" else name, _CONVERTERS[converter], OpenApiParameter.PATH)
            for converter, name in re.findall(r"<(\w+):(\w+)>", self.path_regex)
        ]
        return [*in_path, *in_query]

    def _get_request_body(self, direction: str = "request") -> Schema | None:
        fields = {} if self.method == "GET" else fields_of(self.endpoint.takes)
        files = {name for name, field in fields.items() if isinstance(field, forms.FileField)}
        content = {}
        if fields and not any(fields[name].required for name in files):
            content["application/json"] = {name: fields[name] for name in fields if name not in files}
        if files:
            content["multipart/form-data"] = fields
        media = {media_type: {"schema": _object_of(some)} for media_type, some in content.items()}
        required = any(field.required for field in fields.values())
        # Left to itself, Swagger UI would fill each optional parameter with a placeholder, and send that.
        if "application/json" in media and (self.endpoint.example or not required):
            media["application/json"]["example"] = self.endpoint.example or {}
        return {"required": required, "content": media} if media else None

    def get_response_serializers(self) -> Any:
        returned, (references, _) = _returned(self.endpoint), _schemas()
        media_type = "application/json" if returned in references else "*/*"
        schema = None if returned is type(None) else references.get(returned, _BINARY)
        answers = {
            (status, media_type): OpenApiResponse(schema, _SUCCESS[status])
            for status in self.endpoint.statuses
        }
        return {**answers, "4XX": OpenApiResponse(references[Problem], _REFUSED)}

    def _is_list_view(self, serializer: Any = None) -> bool:
        return False  # a list's annotation says so itself


def add_components(result: Schema, **_: object) -> Schema:
    """The post-processing hook that defines what the endpoints refer to."""
    bearer = {"type": "http", "scheme": "bearer", "description": "From POST /api/v1/token/."}
    return result | {"components": {"schemas": _schemas()[1], "securitySchemes": {"token": bearer}}}


def _returned(endpoint: Endpoint) -> Any:
    returned = get_type_hints(endpoint.handler, localns={"TargetRules": TargetRules})["return"]
    return get_args(returned)[0] if get_origin(returned) is Located else returned


@cache
def _schemas() -> tuple[dict[Any, Schema], dict[str, Schema]]:
    """The reference for each type of answer, and the definitions: all at once, so that no names clash."""
    views = (getattr(pattern.callback, "cls", None) for pattern in urlpatterns)
    returned = dict.fromkeys(_returned(each) for view in views if view for each in view.endpoints.values())
    types = [Problem, *(kind for kind in returned if kind is not type(None) and not _is_download(kind))]
    references, definitions = msgspec.json.schema_components(
        types, ref_template="#/components/schemas/{name}"
    )
    for definition in definitions.values():
        if "description" in definition:
            definition["description"] = _unwrapped(inspect.cleandoc(definition["description"]))
        if properties := definition.get("properties"):
            if (definition["title"], tuple(properties)) == (Counts.__name__, Counts.__struct_fields__):
                figures = (name for name in with_figures(Counts()) if name not in properties)
                properties |= {name: {"type": ["number", "null"]} for name in figures}
            definition["required"] = list(properties)  # the renderer leaves no key out
    return dict(zip(types, references, strict=True)), definitions


def _is_download(kind: Any) -> bool:
    return get_origin(kind) is None and issubclass(kind, HttpResponseBase)


def _object_of(fields: dict[str, forms.Field]) -> Schema:
    return {
        "type": "object",
        "properties": {
            name: _schema_of(field) | {"description": _help(field)} for name, field in fields.items()
        },
        "required": [name for name, field in fields.items() if field.required],
        "additionalProperties": False,
    }


def _schema_of(field: forms.Field) -> Schema:
    if isinstance(field, SeenField):
        seen = {"enum": Feedback.State.values} if field.seen is Feedback.State else {"type": "integer"}
        shape = {"propertyNames": {"pattern": "^[1-9][0-9]*$"}, "additionalProperties": seen}
        return {"type": "object", **shape, "minProperties": 1, "maxProperties": MOST_AT_ONCE}
    schema = _one_value(field)
    if takes_several(field):
        return {"type": "array", "items": schema}
    return schema if field.initial is None else schema | {"default": field.initial}


def _one_value(field: forms.Field) -> Schema:
    limits = {"minimum": "min_value", "maximum": "max_value", "maxLength": "max_length"}
    bounds = {key: bound for key, name in limits.items() if (bound := getattr(field, name, None)) is not None}
    match field:
        case forms.FileField():
            return _BINARY
        case forms.BooleanField():
            return {"type": "boolean"}
        case forms.ModelChoiceField():
            return {"type": "integer", "minimum": 1}
        case forms.ChoiceField():
            return {"type": "string", "enum": [value for value, _ in field.choices if value]}  # type: ignore
        case forms.FloatField() | forms.DecimalField():
            return {"type": "number", **bounds}
        case forms.IntegerField():
            return {"type": "integer", **bounds}
    return {"type": "string", **bounds}


def _help(field: forms.Field) -> str:
    """A label or a placeholder that says more than the name does is help too."""
    label = field.label if " " in str(field.label or "") else ""
    hints = (label, field.widget.attrs.get("placeholder"), str(field.help_text).replace("</li>", " "))
    return " ".join(f"{strip_tags(str(hint)).strip().rstrip('.')}." for hint in hints if hint)


def _unwrapped(docstring: str) -> str:
    """Swagger UI would keep the source's line breaks."""
    return re.sub(r"(?<=\S)\n(?=\S)", " ", docstring.strip())
