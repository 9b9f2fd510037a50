import pytest

from tests.curation.desk import Desk, account


@pytest.fixture(autouse=True)
def _quick_hashing(settings):
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]


@pytest.fixture
def desk(db):
    return Desk()


@pytest.fixture
def curator(client, desk):
    client.force_login(desk.ada)
    return client


@pytest.fixture
def admin(client, db):
    client.force_login(account("root", admin=True))
    return client
