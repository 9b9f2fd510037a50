from sitepred_web.settings import *  # noqa: F403

INSTALLED_APPS = [*INSTALLED_APPS, "tests.jobs.faults.Faults"]  # noqa: F405
SWEEP_SECONDS = 0.3
