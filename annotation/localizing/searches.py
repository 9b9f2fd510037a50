"""The homologs and profiles of labelled proteins, kept so that trying another method repeats no search."""

import hashlib
import shutil
from collections.abc import Sequence
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

import msgspec
from django.conf import settings as installation

from annotation.catalog.reference import Reference
from learning.localization.queries import Query, complete
from learning.localization.settings import HOMOLOG_METHODS, PROFILE_METHODS, Settings
from learning.progress import Progress
from learning.records import Records, write_records


def searched(
    queries: Sequence[Query], reference: Reference, settings: Settings, progress: Progress
) -> list[Query]:
    """As `complete`. What is kept goes when the reference changes."""
    needs = (settings.method in HOMOLOG_METHODS, settings.method in PROFILE_METHODS, settings.by_accession)
    key = hashlib.blake2b(msgspec.msgpack.encode((version("sitepred"), needs, queries)), digest_size=16)
    versions = Path(installation.DATA_DIR) / "searches" / ("simulated" if reference.simulated else "real")
    folder = versions / reference.version / key.hexdigest()
    with suppress(FileNotFoundError):
        return list(Records(Query, folder))
    completed = complete(queries, reference, settings, progress)
    with suppress(FileNotFoundError):  # a run on a newer reference has just cleared up
        write_records(completed, folder)
    for outdated in set(versions.iterdir()) - {folder.parent}:
        shutil.rmtree(outdated, ignore_errors=True)
    return completed
