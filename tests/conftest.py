import os
import shutil
import signal
from pathlib import Path

import pytest
from hypothesis import settings

pytest_plugins = ["tests.world"]

# A shell starts a background job with Ctrl-C ignored, which the commands under test would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    folder = Path(os.environ.get("SITEPRED_TEST_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("the real data is absent: set SITEPRED_TEST_DATA to its folder")
    return folder


@pytest.fixture(scope="session")
def program():
    """Find a system program, on PATH or in the given folders, or skip the test."""

    def find(name, *folders):
        search_path = os.pathsep.join([*map(str, folders), os.environ["PATH"]])
        return shutil.which(name, path=search_path) or pytest.skip(f"{name} is not installed")

    return find


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if os.environ.get("CI") and reporter and reporter.stats.get("skipped"):
        reporter.write_line("No test may skip in CI.", red=True)
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
