"""Small made-up families whose sites are known by construction."""

import numpy as np

from learning.proteins import Feature, Protein
from tests.fsm.sequences import random_sequence

NUCLEOPHILE, ACCEPTOR, BOND, ZINC, LOOP = 60, 150, (30, 180), (90, 94), (110, 114)
FEATURES = (
    Feature("DISULFID", *BOND),
    Feature("ACT_SITE", NUCLEOPHILE, NUCLEOPHILE, "Nucleophile", evidence=("ECO:0000269|PubMed:1",)),
    *(Feature("BINDING", at, at, ligand="Zn(2+)", ligand_id="ChEBI:CHEBI:29105") for at in ZINC),
    Feature("BINDING", *LOOP, ligand="ATP"),
    Feature("ACT_SITE", ACCEPTOR, ACCEPTOR, "Proton acceptor"),
)
_RESIDUES = {NUCLEOPHILE: "S", ACCEPTOR: "H", **dict.fromkeys(BOND, "C"), **dict.fromkeys(ZINC, "H")}
PLACES = [(feature.key, feature.start, feature.end) for feature in FEATURES]


def put(sequence, position, residue):
    return sequence[: position - 1] + residue + sequence[position:]


def relative(family, number, changed=0.2):
    """A sequence of 200 residues, with the residues of FEATURES in place."""
    rng = np.random.default_rng([family, number + 1])
    ancestor = random_sequence(np.random.default_rng(family), 200)
    sequence = "".join(np.where(rng.random(200) < changed, list(random_sequence(rng, 200)), list(ancestor)))
    for position, residue in _RESIDUES.items():
        sequence = put(sequence, position, residue)
    return sequence


def member(family, number, **fields):
    usual = {
        "reviewed": True,
        "features": FEATURES,
        "interpro": (f"SIM_F{family}",),
        "signatures": ("SIM_ACTIVE",),
        "lineage": ("Bacteria",),
    }
    return Protein(f"SIM_{family}_{number}", relative(family, number), **usual | fields)


def places(annotation):
    return [(site.feature, site.start, site.end) for site in annotation.sites]
