import socket

import pytest
from django.core.cache import cache

from tests.api.callers import Caller
from tests.curation.desk import Desk, account


@pytest.fixture(autouse=True)
def _own_installation(settings, tmp_path):
    settings.DATA_DIR = tmp_path / "data"
    settings.DATA_DIR.mkdir()
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
    settings.CACHES = {"default": {"BACKEND": "django.core.cache.backends.locmem.LocMemCache"}}
    cache.clear()
    with socket.create_server(("127.0.0.1", 0)) as uniprot:  # a precaution: a download is only ever queued
        settings.UNIPROT_URL = f"http://127.0.0.1:{uniprot.getsockname()[1]}"
        yield


@pytest.fixture
def desk(db):
    return Desk()


@pytest.fixture
def visitor(db):
    return Caller()


@pytest.fixture
def curator(db):
    return Caller(account("cleo"))


@pytest.fixture
def admin(db):
    return Caller(account("root", admin=True))
