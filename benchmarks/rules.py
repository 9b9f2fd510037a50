"""The paper's method: its accuracy in cross-validation, and its training time beside FAMSA and HMMER."""

import argparse
import tempfile
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

import pyhmmer
from msgspec.structs import replace

from annotation.formats.proteins import read_proteins
from benchmarks.measure import best_of, print_table
from benchmarks.peers import build_hmm, digital
from learning.evaluation.report import evaluate
from learning.proteins import Protein
from learning.records import Records, write_records
from learning.sites.experiment import Experiment, cross_validate
from learning.sites.family import Family
from learning.sites.settings import Settings

RULES = Settings(method="rules")
ONE_FAMILY = (
    replace(RULES, folds=10, families=("IPR013023",)),
    replace(RULES, folds=10, families=("IPR000941",), include_unreviewed=True),
)


def print_five_seeds(proteins: Sequence[Protein]) -> None:
    runs = [replace(RULES, seed=seed) for seed in range(5)]
    scores = [evaluate(cross_validate(proteins, each), each).features[0].methods for each in runs]
    views: dict[str, Sequence[object]] = {
        "Both stages, proteins of entries with 50 or more members": [
            each["rules"].large_families for each in scores
        ],
        "Trees alone, the same proteins": [each["tree"].large_families for each in scores],
        "Both stages, mean over those entries": [each["rules"].family_mean for each in scores],
        "Both stages, all proteins": [each["rules"].counts for each in scores],
    }
    print_table(
        ["ACT_SITE, four folds, mean of five seeds", "Precision", "Recall"],
        (
            (name, *(fmean(getattr(one, figure) for one in each) for figure in ("precision", "recall")))
            for name, each in views.items()
        ),
    )


def print_one_family(proteins: Sequence[Protein], settings: Settings) -> None:
    summary = evaluate(cross_validate(proteins, settings), settings)
    title = f"{settings.families[0]}: {summary.proteins} proteins, {summary.unreviewed} unreviewed"
    counts = [(each.target, each.methods["rules"]) for each in summary.targets]
    rows = (
        (target, one.curated, one.precision or "", one.recall) for target, one in counts if one.curated >= 9
    )
    print_table([title, "Curated", "Precision", "Recall"], rows)


def print_training_time(proteins: Sequence[Protein]) -> None:
    """One core each. sitepred's time includes its trees, and the three inner folds of its calibrator."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_records(proteins, folder / "snapshot")
        experiment = Experiment(folder, RULES, cross_validation=False)
        experiment.prepare(experiment.preparation_tasks()[0])
        tasks = experiment.family_tasks()
        experiment.learn(tasks[-1])  # loads the kernels
        learned: set[str] = set()
        own = best_of(
            lambda: learned.update(r.accession for task in tasks for r in experiment.learn(task) if r.rules),
            1,
        )
        families = [
            family
            for family in Records(Family, folder / "plan" / "families")
            if family.accessions[0] in learned
        ]

    def hmmer() -> None:
        for family in families:
            sequences = [proteins[number].sequence for number in family.members]
            pyhmmer.hmmalign(build_hmm("family", sequences)[0], digital(sequences), cpus=1)

    peer = best_of(hmmer, 1)
    print_table(
        ["Families with rules", "sitepred, s", "FAMSA, hmmbuild and hmmalign, s", "Ratio"],
        [(len(families), own, peer, peer / own)],
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("entries", type=Path, help="UniProtKB entries with their InterPro families")
    parser.add_argument("--only", choices=("accuracy", "time"))
    options = parser.parse_args()
    proteins = list(read_proteins([options.entries], print))
    if options.only != "time":
        print_five_seeds(proteins)
        for settings in ONE_FAMILY:
            print_one_family(proteins, settings)
    if options.only != "accuracy":
        print_training_time(proteins)


if __name__ == "__main__":
    main()
