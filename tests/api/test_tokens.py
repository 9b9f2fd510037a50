"""Who is asking, and how often."""

import pytest
from django.test import Client
from rest_framework.authtoken.models import Token

from annotation.api.credentials import VisitorThrottle
from tests.api.callers import Caller
from tests.curation.desk import PASSWORD


def test_a_new_token_ends_the_one_before_and_can_be_revoked(curator, visitor):
    token = visitor.post("token/", 201, username="cleo", password=PASSWORD)["token"]
    curator.get("account/", 401)
    assert Caller(token=token).get("account/")["name"] == "cleo"
    assert Client().get("/api/v1/account/", headers={"Authorization": f"Token {token}"}).status_code == 200
    Caller(token=token).delete("token/", 204)
    Caller(token=token).get("account/", 401)


def test_what_the_database_holds_is_no_token(curator):
    stored = Token.objects.get().key
    assert stored not in curator.headers["Authorization"]
    Caller(token=f"{curator.user.pk}_{stored}").get("account/", 401)


@pytest.mark.parametrize("token", ["", "nonsense", "1_", "two words", "é", "9" * 30 + "_" + "0" * 40])
def test_a_mistyped_token_is_refused_even_where_none_is_needed(db, token):
    caller = Caller(token=token)
    caller.get("runs/", 401)
    assert caller.response["WWW-Authenticate"] == "Bearer"


def test_a_new_password_ends_the_token(curator, admin, visitor):
    password = admin.post(f"users/{curator.user.pk}/password/")["password"]
    curator.get("account/", 401)
    again = Caller(token=visitor.post("token/", 201, username="cleo", password=password)["token"])
    new = dict.fromkeys(("new_password1", "new_password2"), "another made-up phrase")
    assert "old_password" in again.post("account/password/", 400, old_password="not it", **new)["fields"]
    again.post("account/password/", 204, old_password=password, **new)
    again.get("account/", 401)
    admin.post(f"users/{admin.user.pk}/password/", 400)


def test_wrong_passwords_share_the_limit_of_the_log_in_page(curator, visitor):
    for _ in range(4):
        visitor.post("token/", 401, username="cleo", password="not it")
    Client().post("/login/", {"username": "cleo", "password": "not it"})
    visitor.post("token/", 429, username="cleo", password=PASSWORD)
    assert int(visitor.response["Retry-After"]) > 0


def test_a_session_changes_nothing_without_the_csrf_token(curator):
    browser = Client(enforce_csrf_checks=True)
    browser.force_login(curator.user)
    assert browser.post("/api/v1/token/").status_code == 403
    csrf = browser.get("/api/v1/docs/").cookies["csrftoken"].value
    assert browser.post("/api/v1/token/", headers={"X-CSRFToken": csrf}).status_code == 201
    assert browser.post("/api/v1/token/", {"csrfmiddlewaretoken": csrf}).status_code == 201


def test_each_visitor_is_throttled_apart_and_curators_are_not(visitor, curator, monkeypatch):
    monkeypatch.setattr(VisitorThrottle, "rate", "2/min")
    for status in (200, 200, 429):
        curator.get("runs/")
        visitor.get("runs/", status)
    assert int(visitor.response["Retry-After"]) > 0
    assert Client().get("/api/v1/runs/", headers={"X-Forwarded-For": "127.0.0.2"}).status_code == 429
    assert Client(REMOTE_ADDR="127.0.0.2").get("/api/v1/runs/").status_code == 200
