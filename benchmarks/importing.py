"""Importing a flat file, storing included, beside one process of Biopython that only reads it.

    python -m benchmarks.importing SAMPLE.dat... [--entries 57000 570000] [--reference FASTA GAF]

The samples' entries are repeated under new accessions and entry names. Each size is imported into an empty
data folder, and then once more.
"""

import argparse
import itertools
import re
import sys
import tempfile
from pathlib import Path

from xopen import xopen

from benchmarks.measure import SITEPRED, installation, print_table, run

_BIOPYTHON = """
import gzip, sys, warnings
from Bio import SwissProt
warnings.simplefilter("ignore")
for _ in SwissProt.parse((gzip.open if sys.argv[1].endswith(".gz") else open)(sys.argv[1], "rt")): pass
"""
_NAMES = re.compile(r"\AID   [^_]+(.*\n)AC   \w+")


def write_entries(samples: list[Path], count: int, path: Path) -> int:
    """Returns the size of the text."""
    entries = []
    for sample in samples:
        with xopen(sample, "rt") as file:
            entries += re.findall(r"(?ms)^ID   .*?^//\n", file.read())
    size = 0
    with xopen(path, "wt") as file:
        for number, entry in zip(range(count), itertools.cycle(entries)):
            # Out of order, as in Swiss-Prot, which is sorted by entry name: sorted keys are easier to index.
            accession = f"B{number * 48_271 % 999_999_937:09}"
            size += file.write(_NAMES.sub(rf"ID   N{number}\1AC   {accession}", entry))
    return size


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("samples", nargs="+", type=Path)
    parser.add_argument("--entries", nargs="+", type=int, default=[57_000, 570_000])
    parser.add_argument("--plain", action="store_true", help="leave the file uncompressed")
    parser.add_argument(
        "--reference", nargs="+", type=Path, default=[], help="FASTA and GAF files to time too"
    )
    options = parser.parse_args()

    rows = []
    for count in options.entries:
        with tempfile.TemporaryDirectory() as scratch:
            path = Path(scratch) / ("entries.dat" if options.plain else "entries.dat.gz")
            size = write_entries(options.samples, count, path)
            env = installation(Path(scratch) / "data")
            peer = run([sys.executable, "-c", _BIOPYTHON, path])
            first, again = (run([SITEPRED, "import", path], env) for _ in range(2))
            ratio = peer.seconds / first.seconds
            rows.append(
                [f"{count:,}", size / 1e6, peer.seconds, first.seconds, ratio, again.seconds, first.peak_mb]
            )
    header = [
        "Entries",
        "MB",
        "Biopython reads (s)",
        "Import (s)",
        "Times as fast",
        "Import again (s)",
        "Peak MB",
    ]
    print_table(header, rows)

    if options.reference:
        with tempfile.TemporaryDirectory() as scratch:
            env = installation(scratch)
            print_table(
                ["Reference import (s)", "Peak MB"], [run([SITEPRED, "import", *options.reference], env)]
            )


if __name__ == "__main__":
    main()
