import csv
import gzip
from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from annotation import access
from annotation.jobs.control import cancel
from annotation.jobs.kinds import submission
from annotation.jobs.steps import work_off
from annotation.models.runs import Run
from annotation.views.predict import DOWNLOADS


def submit(client, **fields):
    return client.post("/predict/", fields, follow=True)


def test_a_pasted_sequence_shows_its_sites_at_once(client, world):
    sequence = world.protein(world.unreviewed).sequence
    pasted = "\r\n".join(f"{start + 1} {sequence[start : start + 60].lower()}" for start in range(0, 600, 60))
    report = submit(client, sequences=pasted).context["report"]
    assert report.protein.sequence == sequence
    assert "ACT_SITE" in {row.feature for row in report.sites}


def test_an_upload_waits_for_a_worker_and_is_listed_nowhere(client, world):
    upload = SimpleUploadedFile("proteome.fasta.gz", gzip.compress(world.fasta().encode()))
    response = submit(client, file=upload)
    address = response.request["PATH_INFO"]
    assert "Waiting for a free worker" in response.text
    assert client.get(f"{address}download/tsv/").status_code == 404

    run = Run.objects.get(kind="submission")
    assert client.get(f"/runs/{run.pk}/").status_code == 404
    for listing in ("/", "/runs/", "/runs/?kind=submission"):
        assert f"/runs/{run.pk}/" not in client.get(listing).text

    work_off(run)
    response = client.get(address)
    assert len(response.context["page"].rows) == world.fasta().count(">")
    assert "no-store" in response["Cache-Control"]
    number, result = response.context["page"].rows[1]
    assert client.get(f"{address}{number}/").context["report"].annotation == result.annotation


def test_a_cancelled_submission_stops_waiting(client, world):
    address = submit(client, sequences=world.fasta()).request["PATH_INFO"]
    cancel(Run.objects.get(kind="submission"))
    text = client.get(address).text
    assert "was stopped" in text
    assert "data-live" not in text


def test_downloads_hold_what_the_page_shows(client, world):
    response = submit(client, sequences=world.fasta(world.unreviewed))
    address = response.request["PATH_INFO"]
    files = {name: client.get(f"{address}download/{name}/").getvalue().decode() for name in DOWNLOADS}
    assert all(world.unreviewed in text for text in files.values())
    starts = [int(row["start"]) for row in csv.DictReader(files["tsv"].splitlines(), delimiter="\t")]
    assert starts == [site.start for site in response.context["report"].annotation.sites]


def test_results_expire(client, world, monkeypatch):
    address = submit(client, sequences=world.fasta(world.unreviewed)).request["PATH_INFO"]
    later = timezone.now() + timedelta(days=8)
    monkeypatch.setattr(timezone, "now", lambda: later)
    for ending in ("", "1/", "download/tsv/"):
        assert client.get(address + ending, follow=True).status_code == 404


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"sequences": " "}, "Paste sequences or choose a file"),
        ({"sequences": ">a\nMKVLAAGHST", "threshold": "2"}, "less than or equal to 1"),
        ({"sequences": '{"a": 1}'}, "The input"),
    ],
)
def test_bad_input_is_explained_and_kept(client, world, fields, message):
    response = submit(client, **fields)
    assert response.status_code == 400
    assert message in str(response.context["form"].errors)
    assert response.context["form"]["sequences"].value() == fields["sequences"]


def test_an_empty_record_has_a_page_that_says_so(client, world):
    address = submit(client, sequences=">empty\n" + world.fasta(world.unreviewed)).request["PATH_INFO"]
    text = client.get(f"{address}1/").text
    assert "No site is predicted: unusable input." in text
    assert "sequence.js" not in text


def test_an_unknown_organism_is_pointed_out(client, world):
    response = submit(client, sequences=world.fasta(world.unreviewed), taxon="Nowhere at all")
    assert "Nowhere at all" in response.text.partition("About your input")[2]


def test_a_file_past_the_limit_is_refused(client, world, monkeypatch):
    monkeypatch.setattr(submission, "MAX_BYTES", 100)
    response = submit(client, file=SimpleUploadedFile("large.fasta", world.fasta().encode()))
    assert "A file may have" in response.text


def test_visitors_are_rate_limited(client, world, monkeypatch):
    monkeypatch.setattr(
        "annotation.views.predict.SUBMISSIONS", access.Limit("submissions", 1, timedelta(hours=1))
    )
    first, second = (submit(client, sequences=world.fasta(world.unreviewed)) for _ in range(2))
    assert (first.status_code, second.status_code) == (200, 429)
    assert int(second["Retry-After"]) > 3000
