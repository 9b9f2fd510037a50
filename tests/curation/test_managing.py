import io
import re

import pytest
from django.contrib.auth.models import User
from django.core.files.uploadedfile import SimpleUploadedFile

from annotation.jobs.steps import work_off
from annotation.models.runs import Run, TrainedModel
from learning import language
from learning.proteins import FEATURE_KEYS


@pytest.fixture(autouse=True)
def _own_folder(settings, tmp_path):
    settings.DATA_DIR = tmp_path


def launched(response):
    assert response.status_code == 302, response.context["form"].errors
    return Run.objects.latest("pk")


def test_the_form_gives_the_run_its_parameters(admin, desk, monkeypatch):
    monkeypatch.setattr(language, "is_installed", lambda: True)
    form = {"families": " ipr000001,\n", "features": ["ACT_SITE"], "folds": 3, "split": "cluster"}
    form |= {"threshold": 0, "seed": 7, "language_model": "on"}
    run = launched(admin.post("/manage/crossvalidate/", form))
    expected = form | {
        "families": ["IPR000001"],
        "language_model": language.SITES_MODEL,
        "method": "combined",
    }
    assert {name: run.parameters[name] for name in expected} == expected
    assert run.owner.username == "root"


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"families": "IPR999999"}, "No imported entry belongs to IPR999999"),
        ({"threshold": "70"}, "less than or equal to 1"),
        ({"features": []}, "required"),
        ({"language_model": "on"}, "pip install"),
    ],
)
def test_a_run_that_cannot_work_is_refused_on_its_form(admin, desk, monkeypatch, fields, message):
    monkeypatch.setattr(language, "is_installed", lambda: False)
    assert message in admin.post("/manage/train/", {"features": FEATURE_KEYS} | fields).text
    assert not Run.objects.filter(kind="train").exists()


def test_an_upload_that_is_empty_or_of_no_known_kind_is_refused(admin):
    assert "required" in admin.post("/manage/import/").text
    for content, message in ((b"", "empty"), (b"Dear colleague,\n", "letter.txt")):
        assert (
            message
            in admin.post("/manage/import/", {"files": SimpleUploadedFile("letter.txt", content)}).text
        )
    assert not Run.objects.exists()


def test_a_run_is_deleted_only_once_it_has_ended_and_only_by_post(admin, desk):
    run = launched(admin.post("/manage/train/", {"features": FEATURE_KEYS}))
    assert "Cancel it first" in admin.post(f"/manage/runs/{run.pk}/delete/", follow=True).text
    admin.post(f"/manage/runs/{run.pk}/cancel/")
    assert "already ended" in admin.post(f"/manage/runs/{run.pk}/cancel/", follow=True).text
    admin.get(f"/manage/runs/{run.pk}/delete/")
    assert Run.objects.filter(pk=run.pk).exists()
    admin.post(f"/manage/runs/{run.pk}/delete/")
    assert not Run.objects.filter(pk=run.pk).exists()


def test_a_model_comes_back_from_its_export(admin, world):
    name = world.model.name
    exported = io.BytesIO(admin.get(f"/manage/models/{name}/export/").getvalue())
    assert "is in use" in admin.post(f"/manage/models/{name}/delete/", follow=True).text
    TrainedModel.objects.update(published=None)
    admin.post(f"/manage/models/{name}/delete/")
    assert not TrainedModel.objects.exists()
    assert "not an exported model" in admin.post("/manage/models/", {"file": io.BytesIO(b"PK")}).text
    admin.post("/manage/models/", {"file": exported})
    assert "annotates the unreviewed" in admin.post(f"/manage/models/{name}/publish/", follow=True).text
    assert TrainedModel.objects.get(name=name).published


def test_a_new_password_is_shown_once_and_kept_from_caches_and_cookies(admin):
    answer = admin.post("/manage/users/", {"name": "kim", "role": "curator"})
    password = re.search('id="new-password">([^<]+)', answer.text)[1]
    assert User.objects.get(username="kim").check_password(password)
    assert "no-store" in answer["Cache-Control"]
    assert "messages" not in answer.cookies
    assert password not in admin.get("/manage/users/").text


def test_the_only_admin_cannot_step_down(admin):
    address = f"/manage/users/{User.objects.get().pk}/access/"
    assert "last admin" in admin.post(address, {"role": "curator", "active": "on"}, follow=True).text
    assert User.objects.get().is_superuser


def test_localization_is_launched_from_an_uploaded_table(admin, world):
    located = [each for each in world.proteins if each.locations]
    table = "protein,location\n" + "".join(f"{each.accession},{each.locations[0].name}\n" for each in located)
    form = {
        "labels": SimpleUploadedFile("labels.csv", table.encode()),
        "method": "goasvm",
        "vector": "tf-isf",
    }
    run = work_off(launched(admin.post("/manage/localize-evaluate/", form | {"folds": 2})))
    assert (run.summary["proteins"], run.summary["protocol"]) == (len(located), "2-fold cross-validation")
    assert work_off(launched(admin.post("/manage/localize-train/", {"method": "goasvm"}))).state == "finished"
    work_off(launched(admin.post("/manage/localize/")))
    assert "GO terms that weighed most" in admin.get("/review/locations/").text
