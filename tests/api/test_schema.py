"""The OpenAPI document, and the application against it."""

from urllib.parse import parse_qsl, urlsplit

import hypothesis
import pytest
import schemathesis
from django.core.management import call_command
from django.core.signals import request_finished, request_started
from django.core.wsgi import get_wsgi_application
from django.db import close_old_connections, transaction
from django.urls import resolve
from hypothesis import strategies as st
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import response_schema_conformance, status_code_conformance

from tests.api.callers import arguments, furnish, readable, resources

CHECKS = [not_a_server_error, status_code_conformance, response_schema_conformance]
EXAMPLES = 6  # for each operation, of valid input and of invalid input


def test_the_schema_is_valid_and_made_without_warnings(tmp_path):
    call_command("spectacular", "--validate", "--fail-on-warn", "--file", tmp_path / "schema.yaml")
    assert "/api/v1/entries/{accession}/" in (tmp_path / "schema.yaml").read_text()


@pytest.fixture
def schema(visitor):
    """Requests go straight to the application, inside the test's transaction."""
    loaded = schemathesis.openapi.from_dict(visitor.get("schema/"))
    application = get_wsgi_application()
    loaded.app = lambda environ, respond: application(environ | {"REMOTE_ADDR": "127.0.0.1"}, respond)
    for signal in (request_started, request_finished):
        signal.disconnect(close_old_connections)
    yield loaded
    for signal in (request_started, request_finished):
        signal.connect(close_old_connections)


def in_path(operation, values):
    return dict(zip((parameter.name for parameter in operation.path_parameters), values, strict=True))


def test_full_answers_are_what_the_schema_says(world, admin, schema):
    views = resources()
    for name, address in readable(furnish(world)).items():
        operation = schema.find_operation_by_id(views[name].endpoints["get"].handler.__name__)
        url = urlsplit(address)
        values = resolve(url.path).kwargs.values()
        case = operation.Case(path_parameters=in_path(operation, values), query=dict(parse_qsl(url.query)))
        assert case.call_and_validate(headers=admin.headers, checks=CHECKS).status_code == 200


def test_generated_requests_meet_no_server_error_and_get_what_the_schema_says(world, admin, schema):
    furnished = furnish(world)
    filled = arguments(furnished)
    names = {
        each.handler.__name__: name for name, view in resources().items() for each in view.endpoints.values()
    }
    statuses = set()
    for operation in (result.ok() for result in schema.get_all_operations()):
        existing = in_path(operation, filled.get(names[operation.definition.raw["operationId"]], ()))
        cases = st.one_of(operation.as_strategy(generation_mode=mode) for mode in schemathesis.GenerationMode)

        @hypothesis.given(cases, st.booleans(), st.just(existing))
        @hypothesis.settings(
            max_examples=2 * EXAMPLES,
            phases=[hypothesis.Phase.generate],
            suppress_health_check=list(hypothesis.HealthCheck),
        )
        def check(case, invented, existing):
            if not invented:  # an invented id gets no further than 404
                case.path_parameters = existing
            with transaction.atomic():
                response = case.call(headers=admin.headers)
                transaction.set_rollback(True)
            statuses.add(response.status_code)
            case.validate_response(response, checks=CHECKS)

        check()
    assert statuses >= {200, 201, 202, 204, 400, 404, 409}
