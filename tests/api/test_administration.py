"""Runs, models and accounts."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from annotation.jobs.steps import work_off
from annotation.models.runs import Run, TrainedModel
from learning.proteins import FEATURE_KEYS
from tests.api.callers import Caller
from tests.curation.desk import SEQUENCE


def finish(caller):
    """The run that the caller has just launched, read from its address once it has ended."""
    address = caller.response["Location"]
    work_off(Run.objects.get(pk=caller.get(address)["id"]))
    run = caller.get(address)
    assert (run["state"], run["active"]) == ("finished", False), run["message"]
    return run


def test_files_are_imported_by_a_run(admin):
    header = "Entry\tReviewed\tProtein names\tSequence\n"
    files = [
        SimpleUploadedFile(
            f"{accession}.tsv", f"{header}{accession}\treviewed\tKinase\t{SEQUENCE}\n".encode()
        )
        for accession in ("P00001", "P00002")
    ]
    assert admin.upload("runs/import/", 202, files=files)["state"] == "waiting"
    assert finish(admin)["summary"]["added"] == 2
    assert admin.get("entries/P00002/")["annotation"] is None


def test_a_download_is_queued_cancelled_resumed_and_deleted(admin):
    run = admin.post("runs/download/", 202, query="reviewed:true")
    address = f"runs/{run['id']}/"
    assert run["parameters"] == {"query": "reviewed:true"}
    admin.delete(address, 409)
    admin.post(address + "resume/", 409)
    assert admin.post(address + "cancel/")["state"] == "cancelled"
    admin.post(address + "cancel/", 409)
    assert admin.post(address + "resume/", 202)["state"] == "waiting"
    admin.post(address + "cancel/")
    admin.delete(address, 204)
    admin.get(address, 404)


def test_a_run_gets_the_settings_that_were_sent_and_defaults_for_the_rest(world, admin):
    families = ["SIM_F00001", "SIM_F00002"]
    sent = {
        "families": families,
        "features": ["ACT_SITE", "BINDING"],
        "folds": 3,
        "split": "cluster",
        "seed": 7,
    }
    sent |= {"threshold": 0, "include_unreviewed": False, "sequence_only": True}
    assert admin.post("runs/crossvalidate/", 202, **sent)["parameters"].items() >= sent.items()
    assert admin.post("runs/train/", 202)["parameters"]["features"] == list(FEATURE_KEYS)
    assert admin.post("runs/annotate/", 202)["parameters"] == {"model": world.model.name}
    assert "IPR999999" in admin.post("runs/train/", 400, families="IPR999999")["detail"]


def test_localization_is_evaluated_trained_and_applied(world, admin, visitor):
    admin.post("runs/localize-evaluate/", 202, method="goasvm", folds=2)
    assert finish(admin)["localization"]["protocol"].startswith("2-fold")
    admin.post("runs/localize-train/", 202, method="goasvm")
    assert finish(admin)["summary"]["model"] == visitor.get("")["models"]["localization"]
    admin.post("runs/localize/", 202)
    [row] = visitor.all(f"runs/{finish(admin)['id']}/locations/", entry=world.unreviewed)
    assert visitor.get(f"entries/{world.unreviewed}/")["location"]["result"] == row["result"]
    for locate in (True, False):
        answer = visitor.post("submissions/", 201, sequences=world.fasta(world.unreviewed), locate=locate)
        assert bool(answer["results"][0]["location"]) == locate


def test_a_model_is_exported_deleted_imported_and_published(world, admin):
    address = f"models/{world.model.name}/"
    archive = admin.get(address + "export/")
    admin.delete(address, 409)
    TrainedModel.objects.update(published=None)
    admin.delete(address, 204)
    assert admin.all("models/") == []
    admin.upload("models/", 400, file=SimpleUploadedFile("model.zip", archive[:1000]))
    assert admin.upload("models/", 201, file=SimpleUploadedFile("model.zip", archive))["published"] is None
    assert admin.post(address + "publish/")["run"]["kind"] == "annotate"
    assert admin.get("")["models"] == {"sites": world.model.name}


def test_an_account_is_added_promoted_and_switched_off(admin, visitor):
    added = admin.post("users/", 201, name="eve", role="curator")
    token = visitor.post("token/", 201, username="eve", password=added["password"])["token"]
    eve, address = Caller(token=token), f"users/{added['account']['id']}/"
    eve.get("users/", 403)
    assert admin.patch(address, role="admin") == added["account"] | {"role": "admin"}
    assert [account["name"] for account in eve.all("users/", limit=1)] == ["root", "eve"]
    assert admin.patch(address, active=False)["role"] == "admin"
    eve.get("account/", 401)


@pytest.mark.parametrize("change", [{"role": "curator"}, {"active": False}])
def test_the_last_admin_stays(admin, change):
    assert "last admin" in admin.patch(f"users/{admin.user.pk}/", 409, **change)["detail"]
