"""Every feature through every interface, on small and large simulated inputs, with time and peak memory.

Learning is measured at each of `--sizes`. Predicting is measured with the first size's models, on proteins of
its families that were not trained on.
"""

import argparse
import re
import secrets
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import cycle, islice
from pathlib import Path

import requests

from benchmarks.measure import SITEPRED, best_of, environment, installation, print_table, run
from learning.proteins import Protein
from learning.simulation import simulate

_FAMILY_SIZES, _UNREVIEWED = (50, 500), 0.1
_SUPERFAMILY_SHARE = 20_000 / 430_000  # of each of three
_IMPORT = """
import sys
from annotation.management.installation import open_installation
open_installation()
from annotation.catalog.entries import store_proteins
from benchmarks.scale import proteins
store_proteins(proteins(int(sys.argv[1])))
"""
_LIBRARY = """
import sys
from annotation.formats.proteins import read_proteins
from learning.sites.model import SiteModel
for _ in SiteModel(sys.argv[1]).predict(read_proteins([sys.argv[2]], print)): pass
"""

Row = tuple[object, ...]


def proteins(reviewed: int) -> Iterator[Protein]:
    total = round(reviewed / (1 - _UNREVIEWED))
    superfamilies = [round(reviewed * _SUPERFAMILY_SHARE)] * 3
    return islice(simulate(total, _FAMILY_SIZES, 9, _UNREVIEWED, superfamilies), total)


def learn(size: int, env: dict[str, object]) -> Iterator[Row]:
    run([sys.executable, "-c", _IMPORT, size], env | {"DJANGO_SETTINGS_MODULE": "sitepred_web.settings"})
    for command in ("crossvalidate", "train"):
        yield command, f"{size:,}", *run([SITEPRED, command], env)


@contextmanager
def serving(env: dict[str, object]) -> Iterator[tuple[requests.Session, str]]:
    """A server, and a client that is logged in as a curator, whom no rate limit slows."""
    password = secrets.token_urlsafe()
    adding = [str(SITEPRED), "user", "add", "timer", "--role", "curator", "--password-stdin"]
    subprocess.run(adding, env=environment(env), input=password, text=True, check=True, capture_output=True)
    with subprocess.Popen(
        [SITEPRED, "serve", "--port", "0"], env=environment(env), stderr=subprocess.PIPE, text=True
    ) as server:
        assert server.stderr
        try:
            address = next(found[0] for line in server.stderr if (found := re.search(r"http://\S+/", line)))
            client = requests.Session()
            client.trust_env = False
            client.hooks["response"] = [lambda response, **_: response.raise_for_status()]
            login = client.get(address + "review/").url
            client.post(
                login,
                {
                    "username": "timer",
                    "password": password,
                    "csrfmiddlewaretoken": client.cookies["csrftoken"],
                },
            )
            client.headers["X-CSRFToken"] = client.cookies["csrftoken"]
            yield client, address
        finally:
            server.terminate()
            server.communicate()


def median_of(call: Callable[[], object], repeats: int) -> float:
    return statistics.median(best_of(call, 1) for _ in range(repeats))


def predict(size: int, counts: list[int], folder: Path, env: dict[str, object]) -> Iterator[Row]:
    (model,) = (folder / "models").iterdir()
    yield (
        "localize train",
        "command line",
        f"{size:,}",
        *run([SITEPRED, "localize", "train", "--method", "goasvm"], env),
    )
    yield "--help", "command line", "", *run([SITEPRED, "--help"], env)
    unseen = [protein for protein in proteins(size) if not protein.reviewed]
    files = {count: folder / f"{count}.fasta" for count in counts}
    for count, path in files.items():
        path.write_text("".join(f">q{n}\n{p.sequence}\n" for n, p in enumerate(islice(cycle(unseen), count))))
        yield "predict", "command line", f"{count:,}", *run([SITEPRED, "predict", path], env)
        yield "predict", "library", f"{count:,}", *run([sys.executable, "-c", _LIBRARY, model, path], env)
        yield (
            "localize predict",
            "command line",
            f"{count:,}",
            *run([SITEPRED, "localize", "predict", path], env),
        )

    with serving(env) as (client, address):

        def through_api(path: Path) -> None:
            answer = client.post(address + "api/v1/submissions/", files={"file": path.read_bytes()}).json()
            while not answer["ready"]:
                time.sleep(0.1)
                answer = client.get(answer["address"]).json()

        def through_page(path: Path) -> None:
            page = client.post(address + "predict/", files={"file": path.read_bytes()}).url
            while not client.get(page.replace("/predict/", "/api/v1/submissions/")).json()["ready"]:
                time.sleep(0.1)
            client.get(page)

        yield (
            "entry",
            "page",
            1,
            median_of(lambda: client.get(f"{address}entry/{unseen[0].accession}/"), 21),
            "",
        )
        for count, path in files.items():
            repeats = 21 if count == 1 else 1
            yield "predict", "API", f"{count:,}", median_of(partial(through_api, path), repeats), ""
            yield (
                "predict and localize",
                "page",
                f"{count:,}",
                median_of(partial(through_page, path), min(repeats, 3)),
                "",
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[43_000, 430_000], help="reviewed proteins")
    parser.add_argument("--queries", type=int, nargs="+", default=[1, 4_000, 40_000])
    options = parser.parse_args()
    for size in options.sizes:
        with tempfile.TemporaryDirectory() as folder:
            env = installation(folder)
            print_table(["Command", "Proteins", "Seconds", "Peak MB"], learn(size, env))
            if size == options.sizes[0]:
                header = ["Feature", "Interface", "Proteins", "Seconds", "Peak MB"]
                print_table(header, predict(size, options.queries, Path(folder), env))


if __name__ == "__main__":
    main()
