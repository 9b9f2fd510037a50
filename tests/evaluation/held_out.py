"""Made-up results of a cross-validation."""

import random

from learning.annotations import Annotation, HeldOut, Site, Status
from learning.proteins import FEATURE_KEYS, Feature, Protein, Target

KEYS = ("ACT_SITE", "BINDING", "DISULFID")
_LABELS = {"ACT_SITE": ("Nucleophile", "Proton donor", ""), "BINDING": ("ATP", "Zn(2+)"), "DISULFID": ("",)}


def site(key, start, end=None, label="", score=0.9):
    description, ligand = ("", label) if key == "BINDING" else (label, "")
    return Site(key, start, end or start, "", description, ligand, "", score)


def curated(key, start, end=None, label="", experimental=False):
    description, ligand = ("", label) if key == "BINDING" else (label, "")
    return Feature(key, start, end or start, description, ligand, evidence=("ECO:0000269",) * experimental)


def held_out(features=(), rules=(), best_hit=(), combined=None, trees=(), group="a", identity=0.0, **fields):
    protein = Protein(
        **{"accession": "P1", "sequence": "ACDEFGHIKC" * 10, "features": tuple(features)} | fields
    )

    def annotation(sites):
        return Annotation(protein.accession, Status.PREDICTED, tuple(sites), identity=identity)

    thresholds = dict.fromkeys(FEATURE_KEYS, 0.7 if combined is None else 0.5)
    combined = None if combined is None else annotation(combined)
    return HeldOut(
        protein, 0, group, tuple(trees), annotation(rules), annotation(best_hit), combined, thresholds
    )


def random_run(seed, proteins=80):
    """Sites crowd on a few residues, so that ranges overlap and labels disagree."""
    draw = random.Random(seed)

    def located():
        for _ in range(draw.randrange(6)):
            key, start = draw.choice(KEYS), draw.randrange(1, 8)
            yield key, start, start + (key != "ACT_SITE") * draw.randrange(3), draw.choice(_LABELS[key])

    def sites():
        return [site(*where, score=round(draw.random(), 2)) for where in located()]

    return [
        held_out(
            [curated(*where, experimental=draw.random() < 0.3) for where in located()],
            rules=sites(),
            best_hit=sites(),
            combined=sites(),
            trees=[(Target("ACT_SITE", label), round(draw.random(), 2)) for label in _LABELS["ACT_SITE"]],
            group=str(draw.randrange(20)),
            identity=draw.random(),
            accession=f"P{number}",
            interpro=("IPR1", f"IPR{2 + number % 3}"),
            known_keys=draw.choice([FEATURE_KEYS, ("ACT_SITE", "BINDING")]),
        )
        for number in range(proteins)
    ]
