"""An app that lets a test hold or break the real steps of a run, through files beside the data folder."""

import json
import os
import signal
import time
from contextlib import suppress
from dataclasses import replace
from functools import cache
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace

from django.apps import AppConfig
from django.conf import settings
from django.db import connection


def _folder():
    return settings.DATA_DIR.with_name("faults")


def _fault(stage, label=None):
    with suppress(FileNotFoundError):
        rule = json.loads((_folder() / "fault.json").read_text())
        if rule["stage"] == stage and (None in (label, rule["labels"]) or label in rule["labels"]):
            return rule["fault"]
    return None


def _hold(stage, progress):
    (_folder() / f"{os.getpid()}.held").touch()
    while _fault(stage) == "hold":
        progress(1, 1)
        time.sleep(0.01)


def _meet_in_transaction():
    """Give another worker two seconds to get this far too. The lock on the run's row must keep it out."""
    (_folder() / f"{os.getpid()}.storing").touch()
    deadline = time.monotonic() + 2
    while len(list(_folder().glob("*.storing"))) < 2 and time.monotonic() < deadline:
        time.sleep(0.01)


def _faulty(stage):
    def compute(run, task, progress):
        match _fault(stage.name, task.label):
            case "crash":
                raise ZeroDivisionError("injected")
            case "die":
                os.kill(os.getpid(), signal.SIGKILL)
            case "full disk":
                Path("/dev/full").write_bytes(b"x")
        result = stage.compute(run, task, progress)
        if _fault(stage.name, task.label) == "hold":  # its files are written, its rows are not
            _hold(stage.name, progress)
        return result

    def store(run, result):
        fault = _fault(stage.name)
        if fault == "full database":
            with connection.cursor() as cursor:
                cursor.execute("PRAGMA max_page_count = 1")  # it cannot grow
                cursor.execute("CREATE TABLE ballast AS SELECT zeroblob(100000000)")
        if stage.store:
            stage.store(run, result)
        if fault == "meet":
            _meet_in_transaction()
        if fault == "die storing":
            (_folder() / "fault.json").unlink()
            os.kill(os.getpid(), signal.SIGKILL)

    return replace(stage, compute=compute, store=store)


@cache
def _prepare_experiments():
    experiment = import_module("learning.sites.experiment")
    experiment.MEMBERS_PER_TASK = 40  # so that small families make several steps, each a batch
    learn = type(experiment.WORKFLOW).run

    def run(workflow, product):
        if _fault("families", product.family.accessions[0]) == "bad family":
            raise ZeroDivisionError("injected")
        return learn(workflow, product)

    type(experiment.WORKFLOW).run = run


def _faulty_kinds(name):
    if name.endswith("sites"):
        _prepare_experiments()
    kinds = {kind: stages for kind, stages in vars(import_module(name)).items() if isinstance(stages, tuple)}
    return SimpleNamespace(**{kind: map(_faulty, stages) for kind, stages in kinds.items()})


class Faults(AppConfig):
    name = "tests.jobs.faults"
    path = str(Path(__file__).parent)

    def ready(self):
        import_module("annotation.jobs.kinds").import_module = _faulty_kinds
