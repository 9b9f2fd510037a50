"""Records this release's data folder, of simulated proteins. Run it once, when a release is made:

python -m tests.releases.record
"""

import os
import tarfile
import tempfile
from importlib.metadata import version
from pathlib import Path

from annotation.management.installation import open_installation
from learning.simulation import simulate
from tests.command_line import Installation


def fill(proteins):
    from django.contrib.auth.models import User
    from django.db import connection

    from annotation.catalog.entries import store_proteins
    from annotation.curation.decisions import decide
    from annotation.jobs.kinds import localization, sites
    from annotation.jobs.steps import work_off
    from annotation.results.current import current_annotation
    from learning.localization.settings import Settings

    store_proteins(proteins, release="simulated families")
    work_off(sites.launch_cross_validation({}))
    work_off(sites.launch_training({}))
    first, *_, last = work_off(current_annotation()).predictions.filter(feature="ACT_SITE").order_by("pk")
    work_off(localization.launch_training(Settings(method="goasvm")))
    curator = User.objects.create_user("curator", is_staff=True)  # without a password
    decide(curator, [(first, 0)], "accepted", "Conserved.")
    decide(curator, [(last, 0)], "rejected", "Degenerate motif.")
    connection.close()


def main():
    proteins = list(simulate(families=2, members=16))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        sitepred = Installation(folder)
        os.environ.update(
            sitepred.env,
            DJANGO_SETTINGS_MODULE="sitepred_web.settings",
            DATABASE_URL="",
            CELERY_BROKER_URL="",
        )
        open_installation()
        fill(proteins)
        (folder / "queries.fasta").write_text(
            "".join(f">{p.accession}\n{p.sequence}\n" for p in proteins if not p.reviewed)
        )
        sitepred("predict", "queries.fasta", "-o", "sites.tsv")
        sitepred("localize", "predict", "queries.fasta", "-o", "locations.tsv")
        sitepred("dumpdata", "annotation", "-o", "rows.json")
        with tarfile.open(Path(__file__).with_name(f"{version('sitepred')}.tar.xz"), "w:xz") as archive:
            for path in (
                "data/sitepred.sqlite3",
                "data/models",
                "queries.fasta",
                "sites.tsv",
                "locations.tsv",
                "rows.json",
            ):
                archive.add(folder / path, path)


if __name__ == "__main__":
    main()
