"""Settings, read from the environment."""

from pathlib import Path

import environ
import platformdirs

env = environ.Env()

DATA_DIR = Path(env.str("SITEPRED_DATA_DIR", "") or platformdirs.user_data_dir("sitepred"))
INSTALLED_APPS = ["django.contrib.auth", "django.contrib.contenttypes", "annotation"]
DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": DATA_DIR / "sitepred.sqlite3"}}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
