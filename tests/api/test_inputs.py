"""A request that is not quite right is refused with its cause, and is never taken for another."""

import pytest

from annotation.models.runs import Run


@pytest.mark.parametrize(
    ("body", "field"),
    [
        ({"fold": 10}, "fold"),
        ({"folds": 1}, "folds"),
        ({"folds": 2.5}, "folds"),
        ({"folds": True}, "folds"),
        ({"folds": [3, 4]}, "folds"),
        ({"seed": {"value": 1}}, "seed"),
        ({"threshold": "nan"}, "threshold"),
        ({"include_unreviewed": "no"}, "include_unreviewed"),
        ({"features": ["ACT_SITE", "HELIX"]}, "features"),
        ({"families": ["IPR\0"]}, "families"),
    ],
)
def test_a_bad_parameter_is_named_and_launches_nothing(admin, body, field):
    problem = admin.post("runs/crossvalidate/", 400, **body)
    assert list(problem["fields"]) == [field]
    assert problem["detail"].startswith(f"{field}: ")
    assert not Run.objects.exists()


@pytest.mark.parametrize(
    "query", ["min_scor=0.9", "min_score=high", "feature=ACT_SITE&feature=SITE", "limit=501", "after=first"]
)
def test_a_filter_that_is_not_understood_is_not_ignored(desk, visitor, query):
    refused = visitor.get(f"runs/{desk.run.pk}/predictions/?{query}", 400)
    assert list(refused["fields"]) == [query.partition("=")[0]]


def test_settings_in_the_query_string_of_a_post_are_not_ignored(admin):
    assert "body" in admin.post("runs/crossvalidate/?folds=10", 400)["detail"]


@pytest.mark.parametrize(
    ("body", "media_type", "status"),
    [
        (b"{", "application/json", 400),
        (b"[1]", "application/json", 400),
        (b'{"taxon": "\\ud800"}', "application/json", 400),
        (b'{"taxon": "\xff"}', "application/json", 400),
        (b'{"taxon": ' + b"[" * 5000, "application/json", 400),
        (b'{"sequences": "' + b"M" * 20_000 + b'"}', "application/json", 413),
        (b"sequences=" + b"M" * 20_000, "application/x-www-form-urlencoded", 413),
        (b">query\nMKT\n", "text/plain", 415),
    ],
    ids=range(8),
)
def test_a_body_that_cannot_be_read_is_refused_in_json(visitor, settings, body, media_type, status):
    settings.DATA_UPLOAD_MAX_MEMORY_SIZE = 10_000
    response = visitor.client.generic("POST", "/api/v1/submissions/", body, media_type)
    assert (response.status_code, list(response.json())) == (status, ["detail", "fields"])


def test_an_unknown_address_points_to_the_documentation(visitor):
    assert "/api/v1/docs/" in visitor.post("proteins/", 404)["detail"]
    assert visitor.client.get("/api/v1/runs")["Location"] == "/api/v1/runs/"
