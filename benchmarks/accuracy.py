"""Sites from FASTA alone: sitepred beside DIAMOND's best hit and HMMER, on the same folds."""

import argparse
import tempfile
from collections.abc import Sequence
from itertools import chain
from pathlib import Path

from msgspec.structs import replace

from annotation.formats.proteins import read_proteins
from benchmarks.measure import best_of, print_table
from benchmarks.peers import Profiles, copy_best_hits, diamond, diamond_database, write_fasta
from learning.annotations import Annotation, HeldOut
from learning.evaluation.report import evaluate
from learning.evaluation.summary import MethodScore, Summary
from learning.sites.experiment import cross_validate
from learning.sites.settings import Settings

FEATURES = ("ACT_SITE", "BINDING", "DISULFID")


def with_diamond(held_out: Sequence[HeldOut], folds: int) -> list[HeldOut]:
    """In place of the built-in best hit. It searches every whole protein of the other folds."""
    results = []
    for fold in range(folds):
        own = [each for each in held_out if each.fold == fold]
        templates = [each.protein for each in held_out if each.fold != fold and not each.protein.fragment]
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            queries = write_fasta((each.protein.sequence for each in own), folder / "queries.fasta")
            diamond(queries, diamond_database((p.sequence for p in templates), folder), folder / "hits")
            copies = copy_best_hits(folder / "hits", [each.protein for each in own], templates)
        results += [replace(each, best_hit=copy) for each, copy in zip(own, copies, strict=True)]
    return results


def figures(score: MethodScore) -> str:
    return " / ".join(
        f"{figure:.3f}" for figure in (score.counts.precision, score.counts.recall, score.counts.f1)
    )


def print_gains(summary: Summary, name: str, peer_name: str) -> None:
    rows = []
    for feature in summary.features:
        own, peer = feature.methods["combined"], feature.methods["best_hit"]
        gain = own.intervals["f1_gain"]
        labels = (f"{score.label_accuracy:.3f}" if score.label_accuracy else "" for score in (own, peer))
        interval = f"{gain.value:+.3f} ({gain.low:+.3f} to {gain.high:+.3f})"
        rows.append(
            (
                feature.feature,
                figures(own),
                figures(peer),
                interval,
                *labels,
                f"{feature.calibration_error:.3f}",
            )
        )
    header = "Feature", f"{name} P / R / F1", f"{peer_name} P / R / F1", "F1 gain (95% interval)"
    print_table([*header, "Right label", f"Right label, {peer_name}", "Calibration error"], rows)
    if active := summary.feature("ACT_SITE"):
        own_bands, peer_bands = (active.methods[method].by_identity for method in ("combined", "best_hit"))
        print_table(
            ["Identity to the nearest training protein", "Active sites", f"{name} F1", f"{peer_name} F1"],
            ((band, counts.curated, counts.f1, peer_bands[band].f1) for band, counts in own_bands.items()),
        )


def print_first_fold(held_out: Sequence[HeldOut], settings: Settings) -> None:
    own = [each for each in held_out if each.fold == 0]
    profiles = Profiles([each.protein for each in held_out if each.fold != 0 and not each.protein.fragment])
    said: list[Annotation] = []
    seconds = best_of(lambda: said.extend(profiles.predict([each.protein for each in own])), 1)
    beside_diamond = evaluate(own, settings)
    beside_hmmer = evaluate(
        [replace(each, best_hit=one) for each, one in zip(own, said, strict=True)], settings
    )
    tools = {
        "sitepred": (beside_diamond, "combined"),
        "DIAMOND": (beside_diamond, "best_hit"),
        f"HMMER, {len(profiles.clusters):,} profiles, {seconds:.0f} s": (beside_hmmer, "best_hit"),
    }
    print_table(
        [f"First fold, {len(own):,} proteins", *(f"{key} P / R / F1" for key in FEATURES)],
        (
            (name, *(figures(each.methods[method]) for each in summary.features if each.feature in FEATURES))
            for name, (summary, method) in tools.items()
        ),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, help="curated entries")
    parser.add_argument("--folds", type=int, default=5)
    parser.add_argument("--seeds", type=int, nargs="+", default=[2, 3, 4], help="their results are pooled")
    parser.add_argument(
        "--signatures", action="store_true", help="give held-out proteins their signatures and taxon"
    )
    parser.add_argument("--no-hmmer", action="store_true")
    parser.add_argument(
        "--language-model", metavar="NAME", help="also measure what this adds, on the first seed"
    )
    parser.add_argument("--embeddings", type=Path, help="a folder that keeps its results")
    options = parser.parse_args()
    proteins = list(read_proteins(options.files, print))
    runs = [
        Settings(folds=options.folds, seed=seed, sequence_only=not options.signatures)
        for seed in options.seeds
    ]
    results = [with_diamond(list(cross_validate(proteins, each)), each.folds) for each in runs]
    # A cluster keeps its name from seed to seed, so the bootstrap draws all its repeats together.
    print_gains(evaluate(chain(*results), runs[0]), "sitepred", "DIAMOND")
    if not options.no_hmmer:
        print_first_fold(results[0], runs[0])
    if options.language_model:
        without = {each.protein.accession: each.predicted for each in results[0]}
        settings = replace(runs[0], language_model=options.language_model)
        held_out = cross_validate(proteins, settings, embeddings=options.embeddings)
        pairs = [replace(each, best_hit=without[each.protein.accession]) for each in held_out]
        print_gains(evaluate(pairs, settings), "with it", "without")


if __name__ == "__main__":
    main()
