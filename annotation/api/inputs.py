"""A query string or a body, read by the forms and filters that the pages use.

A form overlooks what it does not understand. A script would not notice, so here that is an error.
"""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar

from django import forms
from django.core.exceptions import NON_FIELD_ERRORS
from django.core.files.uploadedfile import UploadedFile
from django.utils.datastructures import MultiValueDict
from rest_framework.request import Request

from annotation.api.errors import Invalid
from annotation.curation.forms import SeenField
from learning.errors import Refusal

F = TypeVar("F", bound=forms.BaseForm)

Blank = Callable[[], forms.BaseForm]
"""Makes an unbound form. Most are a form's class."""

_BOOLEANS = {"true": "true", "1": "true", "false": "false", "0": "false"}


class WordsField(forms.CharField):
    """A list, for a form that expects its items in one text."""

    widget = forms.MultipleHiddenInput

    def to_python(self, value: Any) -> Any:
        return super().to_python(" ".join(value or ()))


def filtered_by(filter_set: Any) -> Blank:
    def blank() -> forms.BaseForm:
        form = forms.Form()
        form.fields = {name: each.field for name, each in filter_set.base_filters.items()}
        return form

    return blank


def fields_of(blanks: Iterable[Blank]) -> dict[str, forms.Field]:
    return {name: field for blank in blanks for name, field in blank().fields.items()}


def takes_several(field: forms.Field) -> bool:
    listed = isinstance(field.widget, forms.MultipleHiddenInput)
    return listed or getattr(field.widget, "allow_multiple_selected", False)


def given(request: Request) -> MultiValueDict[str, Any]:
    """The parameters as a browser would have sent them, files included, if the endpoint knows them all."""
    fields = fields_of(request.parser_context["view"].endpoint.takes)
    sent: Any = request.query_params
    if request.method not in ("GET", "HEAD"):
        if sent:
            raise Invalid({name: ["Parameters go in the body of this request."] for name in sent})
        sent = request.data
    data: MultiValueDict[str, Any] = MultiValueDict()
    faults = {}
    for name, value in sent.lists() if isinstance(sent, MultiValueDict) else sent.items():
        if name == "csrfmiddlewaretoken":
            continue
        if name not in fields:
            faults[name[:80]] = [f"There is no such parameter. It takes: {', '.join(fields) or 'none'}."]
        elif value is not None:
            try:
                data.setlist(name, _values(fields[name], value))
            except Refusal as refusal:
                faults[name] = [str(refusal)]
    if faults:
        raise Invalid(faults)
    return data


def read(request: Request, form: type[F]) -> F:
    data = given(request)
    return checked(form(data, data))


def checked(form: F) -> F:
    if form.is_valid():
        return form
    errors = {name: list(map(str, messages)) for name, messages in form.errors.items()}
    if general := errors.pop(NON_FIELD_ERRORS, None):
        raise Invalid(errors) if errors else Refusal(" ".join(general))
    raise Invalid(errors)


def _values(field: forms.Field, value: object) -> list[Any]:
    if isinstance(field, SeenField) and isinstance(value, Mapping):
        return [f"{row}:{seen}" for row, seen in value.items()]
    values = value if isinstance(value, list) else [value]
    if len(values) > 1 and not takes_several(field):
        raise Refusal("It takes one value.")
    return [_value(field, each) for each in values]


def _value(field: forms.Field, value: object) -> object:
    if isinstance(field, forms.FileField):
        if not isinstance(value, UploadedFile):
            raise Refusal("Send it as a file of a multipart/form-data body.")
        return value
    if not isinstance(value, str | int | float):
        raise Refusal("It must be text or a number.")
    if not isinstance(field, forms.BooleanField):
        return str(value)
    if str(value).lower() not in _BOOLEANS:
        raise Refusal("It must be true or false.")
    return _BOOLEANS[str(value).lower()]
