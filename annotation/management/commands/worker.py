import os
from typing import Any

from django.conf import settings
from django.db import connection

from annotation.jobs.cores import worker_count
from annotation.jobs.pool import Pool
from annotation.jobs.worker import celery_worker_app
from annotation.management.base import SitepredCommand
from annotation.management.serving import become_service


class Command(SitepredCommand):
    help = (
        "Work on runs until stopped, with one process for each core or as many as SITEPRED_WORKERS says. "
        "If CELERY_BROKER_URL is set, this is a Celery worker."
    )

    def handle(self, **options: Any) -> None:
        become_service()
        if settings.CELERY_BROKER_URL:
            connection.close()  # Celery is about to fork
            os.environ["CELERY_SKIP_CHECKS"] = "1"  # Django's system checks load every page
            unsociable = ["--without-gossip", "--without-mingle", "--without-heartbeat"]
            celery_worker_app().worker_main(
                ["--quiet", "worker", f"--concurrency={worker_count()}", *unsociable]
            )
        else:
            with Pool(worker_count()) as pool:
                pool.tend_until_terminated()
