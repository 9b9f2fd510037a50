"""The README's commands and the library's example, exactly as they are printed."""

import json
import re
import shlex
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from tests.command_line import Installation
from tests.sites.families import NUCLEOPHILE, relative

ROOT = Path(__file__).parents[2]
ENTRIES = [
    {
        "primaryAccession": f"Q{number:05}",
        "uniProtkbId": f"TEST{number}_TESTO",
        "entryType": "UniProtKB reviewed (Swiss-Prot)",
        "sequence": {"value": relative(1, number)},
        "uniProtKBCrossReferences": [{"database": "InterPro", "id": "IPR000941"}],
        "features": [
            {
                "type": "Active site",
                "description": "Nucleophile",
                "location": {"start": {"value": NUCLEOPHILE}, "end": {"value": NUCLEOPHILE}},
            }
        ],
    }
    for number in range(12)
]


class MadeUpUniProt(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.send_header("X-Total-Results", len(ENTRIES))
        self.send_header("X-UniProt-Release", "2025_01")
        self.end_headers()
        self.wfile.write(json.dumps({"results": ENTRIES}).encode())


@pytest.fixture
def sitepred(tmp_path):
    installation = Installation(tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), MadeUpUniProt) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        installation.env |= {
            "SITEPRED_UNIPROT_URL": f"http://127.0.0.1:{server.server_port}",
            "no_proxy": "127.0.0.1",
        }
        yield installation
        server.shutdown()


def test_the_commands_of_the_readme_work(sitepred, tmp_path):
    (tmp_path / "proteome.fasta").write_text(f">query\n{relative(1, 99)}\n")
    lines = re.findall(
        r"(?m)^sitepred ((?:download|crossvalidate|train|predict|user|serve)\b.*)",
        (ROOT / "README.md").read_text(),
    )
    *commands, last = (shlex.split(line, comments=True) for line in lines)
    printed = "".join(sitepred(*command).stdout for command in commands)
    assert "ACT_SITE Nucleophile" in printed
    assert (
        f"query\tACT_SITE\t{NUCLEOPHILE}\t{NUCLEOPHILE}\tS\tNucleophile"
        in (tmp_path / "sites.tsv").read_text()
    )
    with sitepred.serving(*last) as said:
        assert "http://127.0.0.1:" in said


def test_the_example_of_the_library_works_without_django(tmp_path):
    (example,) = re.findall(r"(?s)```python\n(.*?)```", (ROOT / "docs" / "library.md").read_text())
    (tmp_path / "entries.dat").write_text(json.dumps({"results": ENTRIES}))  # the content tells the format
    (tmp_path / "queries.fasta").write_text(f">query\n{relative(1, 99)}\n")
    program = example + "import sys; assert 'django' not in sys.modules"
    printed = subprocess.run(
        [sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True, check=True
    )
    assert printed.stdout.startswith(f"query predicted\n   ACT_SITE Nucleophile {NUCLEOPHILE} {NUCLEOPHILE} ")


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name
)
def test_links_between_pages_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
