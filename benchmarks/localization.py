"""The accuracy tables of docs/localization.md, each figure from `sitepred localize evaluate`.

    python -m benchmarks.localization LABELS_FOLDER [--import FILE...] [--only vectors|targetp|deeploc]

The folder holds {targetp,deeploc}-{train,test}.tsv.gz. The reference is that of SITEPRED_DATA_DIR.
"""

import argparse
import subprocess
from itertools import product
from pathlib import Path
from typing import get_args

import msgspec

from benchmarks.measure import SITEPRED, print_table
from learning.localization.results import Report
from learning.localization.settings import Postprocessing, Vector

_CHAPTER = "--method goasvm --homologs 1 --postprocessing none"
_TESTS = {
    "targetp": {
        "InterProGOSVM": "--method interprogosvm",
        "PairProSVM": "--method pairprosvm",
        "FusionSVM": "--method fusionsvm",
    },
    "deeploc": {
        "GOASVM as in the chapter": _CHAPTER,
        "GOASVM, ten homologs pooled": "--method goasvm",
        "Ensemble": "--method ensemble",
        "Ensemble, no homolog above 80% identity": "--method ensemble --max-identity 0.8",
        "Ensemble, no homolog above 30% identity": "--method ensemble --max-identity 0.3",
        "GOASVM by accession (a look-up)": f"{_CHAPTER} --by-accession",
    },
}


def evaluate(labels: Path, options: str, test: Path | None = None) -> Report:
    command = [SITEPRED, "localize", "evaluate", labels, *(["--test", test] if test else []), "--json"]
    done = subprocess.run([*map(str, command), *options.split()], check=True, stdout=subprocess.PIPE)
    return msgspec.json.decode(done.stdout, type=Report)


def accuracy(report: Report) -> str:
    return "{:.1%} ({:.1%} to {:.1%})".format(report.accuracy, *report.interval)


def print_vectors(labels: Path) -> None:
    """By cross-validation, so that no test set has a say in the defaults."""
    methods = {"InterProGOSVM": "--method interprogosvm", "GOASVM": "--method goasvm"}

    def row(vector: str, postprocessing: str) -> list[str]:
        options = f"--split cluster --vector {vector} --postprocessing {postprocessing}"
        figures = (accuracy(evaluate(labels, f"{method} {options}")) for method in methods.values())
        return [vector.upper(), postprocessing, *figures]

    choices = product(get_args(Vector), get_args(Postprocessing))
    print_table(["Vector", "Post-processing", *methods], (row(*each) for each in choices))


def print_tests(folder: Path, name: str) -> None:
    def row(title: str, options: str) -> list[str]:
        report = evaluate(folder / f"{name}-train.tsv.gz", options, folder / f"{name}-test.tsv.gz")
        others = (report.unknown, report.accuracy / (1 - report.unknown))
        return [
            title,
            accuracy(report),
            *(f"{each:.1%}" for each in others),
            f"{report.calibration_error:.3f}",
        ]

    header = [name, "Accuracy (95% interval)", "Unknown", "Accuracy where known", "Calibration error"]
    print_table(header, (row(*each) for each in _TESTS[name].items()))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--import", dest="files", nargs="+", metavar="FILE", help="import these first")
    parser.add_argument("--only", choices=["vectors", *_TESTS])
    arguments = parser.parse_args()
    if arguments.files:
        subprocess.run([SITEPRED, "import", *arguments.files], check=True)
    if arguments.only in (None, "vectors"):
        print_vectors(arguments.folder / "targetp-train.tsv.gz")
    for name in _TESTS:
        if arguments.only in (None, name):
            print_tests(arguments.folder, name)


if __name__ == "__main__":
    main()
