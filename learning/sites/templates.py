"""The training proteins as templates: their sequences, searchable, and their sites as arrays."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

from fsm.alphabet import Sequences
from fsm.anchors import Anchors
from fsm.arrays import load_arrays, save_arrays
from fsm.compiled import Flags, Ints
from fsm.search import index_references
from fsm.seeds import SeedIndex
from learning.proteins import FEATURE_KEYS, Protein, Target
from learning.records import Records, write_records
from learning.sites.units import binds_metal, needs_its_residue, units_of


class SiteTable(NamedTuple):
    """A row per unit, by template."""

    bounds: Ints  # template i has the rows `bounds[i]:bounds[i + 1]`
    known: Ints  # per template, a bit for each of FEATURE_KEYS that its source speaks about
    key: Ints  # an index into FEATURE_KEYS
    target: Ints
    group: Ints  # the same for the units of one ligand, or of one active site, within a template
    first: Ints
    last: Ints
    start: Ints  # of the whole feature, 1-based
    end: Ints
    strict: Flags
    metal: Flags
    experimental: Flags
    named: Flags  # whether it has a role or a ligand


class Template(msgspec.Struct, frozen=True, gc=False):
    """What a query can inherit from a training protein, besides its sites."""

    accession: str
    entries: tuple[str, ...]  # of InterPro
    clusters: tuple[str, ...]  # its family by sequence, if it is in no entry
    signatures: tuple[str, ...] | None


class Templates:
    def __init__(self, folder: Path) -> None:
        self.records = Records(Template, folder / "records")
        self.record = lru_cache(50_000)(self.records.__getitem__)
        self.sequences = load_arrays(Sequences, folder / "sequences")
        self.index = load_arrays(SeedIndex, folder / "index")
        self.anchors = load_arrays(Anchors, folder / "anchors")
        self.sites = load_arrays(SiteTable, folder / "sites")
        self.active_units = np.flatnonzero(self.sites.key == FEATURE_KEYS.index("ACT_SITE"))
        named = msgspec.json.decode((folder / "targets.json").read_bytes(), type=list[tuple[Target, str]])
        self.targets = [target for target, _ in named]
        self.ligand_ids = [ligand_id for _, ligand_id in named]
        self.target_numbers = {target: number for number, target in enumerate(self.targets)}


def write_templates(
    proteins: Iterable[tuple[Protein, tuple[str, ...]]], keys: tuple[str, ...], folder: Path
) -> None:
    """Store proteins, each given with its clusters."""
    numbers = {Target("ACT_SITE"): 0}  # which a language model can call, whatever the templates have
    ligand_ids: defaultdict[Target, Counter[str]] = defaultdict(Counter)
    sequences, records, known, tables = [], [], [], []
    for protein, clusters in proteins:
        sequences.append(protein.sequence)
        records.append(
            msgspec.Raw(
                msgspec.msgpack.encode(
                    Template(protein.accession, protein.interpro or (), clusters, protein.signatures)
                )
            )
        )
        known.append(sum(1 << FEATURE_KEYS.index(key) for key in protein.known_keys if key in keys))
        groups: dict[tuple[str, ...], int] = {}
        rows = []
        for target, first, last, _, feature in units_of(protein, keys):
            if feature.ligand_id:
                ligand_ids[target][feature.ligand_id] += 1
            rows.append((
                FEATURE_KEYS.index(target.key), numbers.setdefault(target, len(numbers)),
                groups.setdefault((target.key, target.ligand, feature.ligand_label), len(groups)),
                first, last, feature.start, feature.end,
                needs_its_residue(target), binds_metal(target), feature.experimental,
                target != Target(target.key),
            ))  # fmt: skip
        tables.append(np.array(rows, np.int32).reshape(-1, 11))

    columns = np.concatenate(tables).T
    bounds = np.cumsum([0, *map(len, tables)], dtype=np.int64)
    table = SiteTable(
        bounds,
        np.array(known, np.int32),
        *map(np.ascontiguousarray, columns[:7]),
        *(column > 0 for column in columns[7:]),
    )
    packed = Sequences.pack(sequences)
    save_arrays(table, folder / "sites")
    save_arrays(packed, folder / "sequences")
    index = index_references(packed)
    save_arrays(index, folder / "index")
    save_arrays(_anchor(table, packed, index), folder / "anchors")
    write_records(records, folder / "records")
    named = [
        (target, max(ligand_ids[target], key=ligand_ids[target].__getitem__, default=""))
        for target in numbers
    ]
    (folder / "targets.json").write_bytes(msgspec.json.encode(named))


def _anchor(sites: SiteTable, sequences: Sequences, index: SeedIndex) -> Anchors:
    """At the residues that remote homologs keep: catalytic ones, ligands of metals, and bonded cysteines."""
    units = np.flatnonzero(sites.strict & (sites.key != FEATURE_KEYS.index("MOD_RES")))
    return Anchors.build(
        sequences, index, np.searchsorted(sites.bounds, units, "right") - 1, sites.first[units]
    )
