"""What every release stored, as `record.py` kept it, opens whole."""

import json
import re
import tarfile
from pathlib import Path

import pytest
import requests

from tests.command_line import Installation


def calls(table, columns):
    return [line.split("\t")[:columns] for line in table.splitlines()]


@pytest.mark.parametrize("release", ["0.1.0"])
def test_a_data_folder_opens_whole(release, tmp_path):
    with tarfile.open(Path(__file__).with_name(f"{release}.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    sitepred = Installation(tmp_path)

    now = {
        (row["model"], str(row["pk"])): row["fields"]
        for row in json.loads(sitepred("dumpdata", "annotation").stdout)
    }
    rows = json.loads((tmp_path / "rows.json").read_text())
    assert all(row["fields"].items() <= now[row["model"], str(row["pk"])].items() for row in rows)

    assert calls(sitepred("predict", "queries.fasta").stdout, 8) == calls(
        (tmp_path / "sites.tsv").read_text(), 8
    )
    locations = sitepred("localize", "predict", "queries.fasta").stdout
    assert calls(locations, 2) == calls((tmp_path / "locations.tsv").read_text(), 2)

    review = next(row["fields"] for row in rows if row["model"] == "annotation.review")
    with sitepred.serving("serve") as said, requests.Session() as client:
        client.trust_env, address = False, re.search(r"http://\S+/", said)[0]
        assert "ACT_SITE" in client.get(address).text
        assert "Conserved." in client.get(f"{address}entry/{review['entry']}/").text
