"""`sitepred predict` as a whole process, beside DIAMOND's search of the same training proteins."""

import argparse
import csv
import random
import tempfile
from pathlib import Path

from annotation.formats.proteins import read_proteins
from benchmarks.measure import SITEPRED, installation, print_table, run
from benchmarks.peers import diamond, diamond_database, write_fasta


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, help="curated entries to train on")
    parser.add_argument("--queries", type=Path, required=True, help="FASTA to draw from")
    parser.add_argument("--sizes", type=int, nargs="+", default=[1, 2000, 20_000])
    parser.add_argument("--all", action="store_true", help="also predict all the queries, without DIAMOND")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    rng = random.Random(options.seed)
    pool = [protein.sequence for protein in read_proteins([options.queries], print)]

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        env = installation(folder / "data")
        run([SITEPRED, "import", *options.files], env)
        run([SITEPRED, "train"], env)
        database = diamond_database(
            (p.sequence for p in read_proteins(options.files, print) if p.reviewed and p.trainable), folder
        )
        queries, output = folder / "queries.fasta", folder / "sites.tsv"
        predict = [SITEPRED, "predict", queries, "-o", output]

        rows: list[tuple[object, ...]] = []
        for size in options.sizes:
            write_fasta(rng.sample(pool, size), queries)
            pairs = [(run(predict, env), diamond(queries, database, folder / "hits")) for _ in range(2)]
            own, peer = map(min, zip(*pairs, strict=True))
            rows.append((f"{size:,}", *own, size / own.seconds, *peer, peer.seconds / own.seconds))
        if options.all:
            write_fasta(pool, queries)
            own = run(predict, env)
            rows.append((f"{len(pool):,}", *own, len(pool) / own.seconds, "", "", ""))
        print_table(["Proteins", "sitepred, s", "MB", "Proteins a second", "DIAMOND, s", "MB", "Ratio"], rows)

        shuffled = [
            "".join(rng.sample(sequence, len(sequence))) for sequence in rng.sample(pool, max(options.sizes))
        ]
        write_fasta(shuffled, queries)
        run(predict, env)
        with output.open() as file:
            fooled = {
                row["protein"] for row in csv.DictReader(file, delimiter="\t") if row["feature"] == "ACT_SITE"
            }
        print(f"Of {len(shuffled):,} shuffled sequences, {len(fooled)} get an active site.")


if __name__ == "__main__":
    main()
