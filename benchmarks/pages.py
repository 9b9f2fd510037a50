"""The 95th percentile of each page's and endpoint's time, with 5,000 and 500,000 proteins stored.

The real pipeline runs on 5,000 simulated proteins. Their rows and predictions are then copied under new
accessions, so every family, name and queue grows a hundredfold. It needs about 5 GB of temporary space.
Each page's first request is not timed. For a comparison that is the one that works it out, in time that
grows with the two runs.
"""

import argparse
import os
import shutil
import statistics
import tempfile
import time
from pathlib import Path
from typing import TYPE_CHECKING

from annotation.management.installation import open_installation
from benchmarks.endpoints import api_addresses
from benchmarks.measure import print_table
from learning.simulation import simulate

if TYPE_CHECKING:
    from django.test import Client

MEMBERS = 100


def install(proteins: int) -> dict[str, str]:
    """Import, cross-validate twice, train and annotate, and return the addresses to measure."""
    from annotation.catalog.entries import store_proteins
    from annotation.jobs.kinds.sites import launch_cross_validation, launch_training
    from annotation.jobs.kinds.submission import submit
    from annotation.jobs.steps import work_off
    from annotation.results.current import current_annotation

    store_proteins(simulate(families=proteins // MEMBERS, members=MEMBERS))
    rules = work_off(launch_cross_validation({"method": "rules"}))
    run = work_off(launch_cross_validation({}))
    work_off(launch_training({}))
    annotation = current_annotation()
    assert annotation
    reviewed, unreviewed = (one.predictions.earliest("pk") for one in (run, work_off(annotation)))
    accessions = run.outcomes.order_by("pk").values_list("entry", flat=True)[:50]
    token = submit(unreviewed.entry.sequence.encode())
    return {
        "Overview": "/",
        "Runs": "/runs/",
        "Annotation run": f"/runs/{annotation.pk}/",
        "A run's predictions": f"/runs/{run.pk}/predictions/",
        "A run's families": f"/runs/{run.pk}/families/",
        "Comparison of two runs": f"/runs/compare/?before={rules.pk}&after={run.pk}",
        "Search by accession": f"/search/?q={reviewed.entry_id.lower()}",
        "Search by a list of 50": f"/search/?q={','.join(accessions)}",
        "Search by a word that every name has": "/search/?q=simulated",
        "Reviewed entry": f"/entry/{reviewed.entry_id}/",
        "Unreviewed entry": f"/entry/{unreviewed.entry_id}/",
        "Families": "/families/",
        "Family": f"/family/{reviewed.family}/",
        "Predict form": "/predict/",
        "Submission": f"/predict/{token}/",
        "Review queue": "/review/",
        "Review queue of a family": f"/review/?family={unreviewed.family}",
        "Administration": "/manage/",
    } | api_addresses(rules.pk, run.pk, annotation.pk, token)


def multiply(times: int) -> None:
    from django.db import connection, transaction

    from annotation.models.predictions import Outcome, Prediction
    from annotation.models.proteins import CuratedFeature, Entry, Membership

    numbers = " UNION ALL ".join(f"SELECT {number} AS copy" for number in range(1, times))
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute("PRAGMA cache_size = -1000000")  # kilobytes, until the connection is closed
        for model in (Entry, Membership, CuratedFeature, Outcome, Prediction):
            columns = [f'"{field.column}"' for field in model._meta.concrete_fields if field.name != "id"]
            renamed = ('"accession"', '"identifier"', '"entry_id"')
            values = (f"{column} || '_' || copy" if column in renamed else column for column in columns)
            table = model._meta.db_table
            cursor.execute(
                f"INSERT INTO {table} ({', '.join(columns)}) "
                f"SELECT {', '.join(values)} FROM {table} CROSS JOIN ({numbers})"
            )
    connection.close()


def measure(client: "Client", address: str, requests: int) -> tuple[float, int]:
    """Milliseconds at the 95th percentile, after one request that is not timed, and the queries made."""
    from django.db import connection
    from django.test.utils import CaptureQueriesContext

    assert client.get(address).status_code in (200, 302), address
    with CaptureQueriesContext(connection) as queries:
        client.get(address)
    count = len(queries)
    times = []
    for _ in range(requests):
        start = time.perf_counter()
        client.get(address)
        times.append(1000 * (time.perf_counter() - start))
    return statistics.quantiles(times, n=20, method="inclusive")[-1], count


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--proteins", type=int, default=5000)
    parser.add_argument("--times", type=int, default=100, help="how many times as many to store next")
    parser.add_argument("--requests", type=int, default=60)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(SITEPRED_DATA_DIR=folder, DATABASE_URL="", CELERY_BROKER_URL="")
        os.environ["DJANGO_SETTINGS_MODULE"] = "sitepred_web.settings"
        open_installation()

        from django.contrib.auth.models import User
        from django.test import Client

        addresses = install(options.proteins)
        client = Client(SERVER_NAME="localhost")
        client.force_login(User.objects.create_superuser("admin"))
        few = [measure(client, address, options.requests) for address in addresses.values()]
        multiply(options.times)
        for kept in Path(folder).glob("runs/*/changes-since-*"):
            shutil.rmtree(kept)
        many = [measure(client, address, options.requests) for address in addresses.values()]
    sizes = (f"{options.proteins * times:,} proteins (ms)" for times in (1, options.times))
    print_table(
        ["Page", *sizes, "Ratio", "Queries"],
        (
            (name, small, large, large / small, f"{before} and {after}")
            for name, (small, before), (large, after) in zip(addresses, few, many, strict=True)
        ),
    )


if __name__ == "__main__":
    main()
