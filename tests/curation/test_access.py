import io
from datetime import timedelta

import pytest
from django.contrib.auth.models import User
from django.core.management import call_command
from django.db.models import F
from django.test import Client

from annotation.access import LOGINS, LOGINS_AS_NAME, client_address, role_of
from annotation.curation.users import add_user, set_access
from annotation.models.reviews import Attempt
from learning.errors import Refusal
from tests.curation.desk import PASSWORD, account

pytestmark = pytest.mark.django_db


def log_in(name="ada", password="wrong", address="192.0.2.1", **headers):
    client = Client(REMOTE_ADDR=address, headers=headers)
    return client.post("/login/", {"username": name, "password": password}).status_code


def user_command(*arguments):
    out = io.StringIO()
    call_command("user", *arguments, stdout=out, stderr=io.StringIO())
    return out.getvalue()


def test_after_five_wrong_passwords_even_the_right_one_waits_but_only_at_that_address():
    account("ada")
    assert {log_in() for _ in range(LOGINS_AS_NAME.count)} == {200}
    assert log_in(password=PASSWORD) == 429
    assert log_in(password=PASSWORD, x_forwarded_for="192.0.2.9") == 429
    assert log_in(password=PASSWORD, address="192.0.2.2") == 302
    Attempt.objects.update(expires=F("expires") - timedelta(minutes=15))
    assert log_in(password=PASSWORD) == 302


def test_trying_many_names_is_throttled_and_a_good_log_in_does_not_reset_that():
    account("ada")
    for number in range(LOGINS.count):
        assert log_in(password=PASSWORD) == 302
        assert log_in(f"name{number}") == 200
    assert log_in("another") == 429


@pytest.mark.parametrize(
    ("address", "client"),
    [("192.0.2.1",) * 2, ("::ffff:192.0.2.1", "192.0.2.1"), ("2001:db8::1:2", "2001:db8::/64")],
)
def test_a_client_is_an_ipv4_address_or_an_ipv6_network(rf, address, client):
    assert client_address(rf.get("/", REMOTE_ADDR=address)) == client


def test_the_last_admin_can_be_neither_demoted_nor_switched_off():
    first, second = account("first", admin=True), account("second", admin=True)
    set_access(second, "admin", active=False)
    for role, active in (("curator", True), ("admin", False)):
        with pytest.raises(Refusal, match="last admin"):
            set_access(first, role, active)
    set_access(second, "admin")
    set_access(first, "curator")
    assert [role_of(user) for user in User.objects.order_by("pk")] == ["curator", "admin"]


def test_switching_an_account_off_ends_its_session(curator, desk):
    assert curator.get("/review/").status_code == 200
    assert curator.get("/manage/").status_code == 403
    set_access(desk.ada, "curator", active=False)
    assert curator.get("/review/").url == "/login/?next=/review/"


@pytest.mark.parametrize(
    ("name", "password", "message"),
    [
        ("ADA", None, "already"),
        ("kim@example.org", None, "e-mail address"),
        ("a b", None, "valid username"),
        ("ben", "password", "too common"),
        ("", None, "blank"),
    ],
)
def test_a_bad_account_is_refused(name, password, message):
    account("ada")
    with pytest.raises(Refusal, match=message):
        add_user(name, "curator", password)
    assert User.objects.count() == 1


def test_without_a_terminal_the_command_prints_a_random_password(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO())
    first, second = (user_command("add", name, "--role", "admin").strip() for name in ("ada", "ben"))
    assert first != second
    assert log_in(password=first) == 302


def test_the_command_manages_an_accounts_whole_life(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO(f"{PASSWORD}\r\n"))
    assert user_command("add", "ada", "--role", "curator", "--password-stdin") == ""
    assert log_in(password=PASSWORD) == 302
    user_command("disable", "ada")
    assert user_command("list") == "ada\tswitched off\n"
    user_command("role", "ada", "--role", "admin")
    assert user_command("list") == "ada\tadmin\n"
    assert log_in(password=user_command("password", "ada").strip()) == 302
    with pytest.raises(Refusal, match="no user named ben"):
        user_command("password", "ben")
