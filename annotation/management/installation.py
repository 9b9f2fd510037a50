"""The data folder and the database, made and migrated on first use."""

import pkgutil
from pathlib import Path

import django
from django.apps import apps
from django.conf import settings
from django.core.management import call_command
from django.db import DatabaseError, connection

from annotation.jobs import disk


def open_installation() -> None:
    """Set Django up and bring the database up to date. Once it is, this costs one query."""
    if not apps.ready:
        django.setup()
    # Until the marker exists, even connecting needs the lock: SQLite does not wait when two
    # processes turn a new file to WAL together.
    marker = Path(settings.DATA_DIR) / "installed"
    if marker.exists():
        disk.release_reserve_if_needed()
        if _is_migrated():
            return

    from filelock import FileLock

    marker.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(marker.with_suffix(".lock")):
        if not _is_migrated():
            call_command("migrate", verbosity=0, interactive=False)
        marker.touch()


def _is_migrated() -> bool:
    """Compare names only: Django's own test imports every migration."""
    with connection.cursor() as cursor:
        try:
            cursor.execute("SELECT app, name FROM django_migrations")
        except DatabaseError:
            return False
        applied = set(cursor.fetchall())
    return all(
        (app.label, module.name) in applied
        for app in apps.get_app_configs()
        for module in pkgutil.iter_modules([str(Path(app.path) / "migrations")])
    )
