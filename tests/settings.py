import os
import tempfile

_data_dir = tempfile.TemporaryDirectory(prefix="sitepred-tests-")
os.environ["SITEPRED_DATA_DIR"] = _data_dir.name
for name in ("DATABASE_URL", "CELERY_BROKER_URL"):
    os.environ.pop(name, None)

from sitepred_web.settings import *  # noqa: E402, F403
