"""Against a loopback server that pages, and fails, as UniProt's does."""

import io
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

import pytest
from django.core.management import call_command

from annotation.formats import download
from annotation.jobs.control import resume
from annotation.jobs.kinds.importing import launch_download
from annotation.jobs.steps import work_off
from annotation.models.proteins import Entry
from learning.errors import Refusal

pytestmark = pytest.mark.django_db


def entry(number):
    return {
        "entryType": "UniProtKB reviewed (Swiss-Prot)",
        "primaryAccession": f"Q{number:05}",
        "uniProtkbId": f"TEST{number}_TESTO",
        "sequence": {"value": "MHSAKLDE", "length": 8},
    }


class UniProt(BaseHTTPRequestHandler):
    """Five entries, two to a page. `server.faults` says, by page, how its next answers differ."""

    def do_GET(self):
        parameters = {name: values[0] for name, values in parse_qs(urlsplit(self.path).query).items()}
        page = int(parameters.get("cursor", 0))
        self.server.requests.append(parameters)
        faults = self.server.faults.get(page)
        fault = faults.pop(0) if faults else {}
        if "until" in fault:
            fault["until"].wait(10)
        results = [entry(number) for number in range(5)[2 * page : 2 * page + 2]]
        body = fault.get("body", json.dumps({"results": results})).encode()
        following = f"{self.server.url}/uniprotkb/search?fields=accession,id&cursor={page + 1}"
        headers = {
            "Content-Length": len(body),
            "X-Total-Results": 5,
            "X-UniProt-Release": "2025_01",
            "Link": f'<{following}>; rel="next"' if page < 2 else "",
        }
        self.send_response(fault.get("status", 200))
        for name, value in (headers | fault.get("headers", {})).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body[: fault.get("cut")])

    def log_message(self, *arguments):
        pass


@pytest.fixture
def uniprot(settings, monkeypatch):
    monkeypatch.setattr(download, "RETRY", download.RETRY.new(backoff_factor=0))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), UniProt) as server:
        settings.UNIPROT_URL = server.url = f"http://127.0.0.1:{server.server_port}"
        server.faults, server.requests = {}, []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_the_command_imports_every_page_under_its_release(uniprot):
    messages = io.StringIO()
    call_command("download", "name:a&b", "AND", "reviewed:true", stderr=messages)
    assert uniprot.requests[0] == {"query": "name:a&b AND reviewed:true", "format": "json", "size": "500"}
    assert uniprot.requests[1] == {"fields": "accession,id", "cursor": "1"}
    assert list(Entry.objects.values_list("release", flat=True)) == ["2025_01"] * 5
    assert "UniProtKB 2025_01: 5 records" in messages.getvalue()


def test_passing_failures_are_tried_again(uniprot):
    uniprot.faults = {0: [{"status": status} for status in (429, 500, 502, 503, 504)], 1: [{"cut": 30}] * 2}
    assert work_off(launch_download("x")).summary["added"] == 5
    assert len(uniprot.requests) == 3 + 7


@pytest.mark.parametrize(
    ("faults", "cause"),
    [
        ({0: [{"status": 400, "body": '{"messages": ["No field \'colour\'"]}'}]}, "No field 'colour'"),
        ({0: [{"body": '{"results": []}', "headers": {"X-Total-Results": 0, "Link": ""}}]}, "No entry"),
        ({1: [{"status": 503}] * 7}, "answered 503"),
        ({1: [{"cut": 30}] * 7}, "No complete answer"),
        ({1: [{"body": "<html>Maintenance</html>"}]}, "Page 2 is not a whole page"),
        ({1: [{"body": '{"results": [{}\nError encountered when streaming data.'}]}, "not a whole page"),
        ({1: [{"headers": {"X-UniProt-Release": "2025_02"}}]}, "from release 2025_01 to 2025_02"),
        ({1: [{"headers": {"Link": ""}}]}, "announced 5 entries and sent 4"),
        ({1: [{"body": '{"results": []}'}]}, "announced 5 entries and sent 2"),
    ],
)
def test_a_download_that_fails_names_the_cause_and_stores_nothing(uniprot, faults, cause):
    uniprot.faults = faults
    run = work_off(launch_download("x"))
    assert run.state == "failed"
    assert cause in run.message
    assert not Entry.objects.exists()


def test_a_link_to_another_server_is_not_followed(uniprot):
    elsewhere = f"http://localhost:{uniprot.server_port}/uniprotkb/search?cursor=1"  # the same, renamed
    uniprot.faults = {0: [{"headers": {"Link": f'<{elsewhere}>; rel="next"'}}]}
    assert "another server" in work_off(launch_download("x")).message
    assert len(uniprot.requests) == 1


def test_a_resumed_download_goes_on_from_the_page_that_failed(uniprot):
    uniprot.faults = {2: [{"status": 404}]}
    run = work_off(launch_download("x"))
    resume(run)
    assert work_off(run).summary["added"] == 5
    assert [request.get("cursor") for request in uniprot.requests] == [None, "1", "2", "2"]


def test_a_silent_server_does_not_hold_up_a_cancellation(uniprot):
    def cancel(done, total):
        raise Refusal("cancelled")

    answer = threading.Event()
    uniprot.faults = {0: [{"until": answer}]}
    with pytest.raises(Refusal, match="cancelled"):
        next(download.pages(download.start("x", uniprot.url), cancel))
    answer.set()


@pytest.mark.parametrize("query", ["", " \n", "a\0b", "x" * 10_001], ids=range(4))
def test_what_is_no_query_launches_nothing(uniprot, query):
    with pytest.raises(Refusal, match="A query is"):
        launch_download(query)
