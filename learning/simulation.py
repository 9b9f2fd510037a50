"""Made-up protein families, for the demo, the tests and the scale benchmarks.

A family's ancestor evolves down a small taxonomy by substitutions and by loops that come and go. Its sites
and their neighbours are conserved, except in members that lose their catalytic residue. The data is far
cleaner than Swiss-Prot, so accuracy on it says nothing about real proteins.
"""

import datetime
import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from fsm.alphabet import BACKGROUND, LETTERS, STANDARD, encode
from fsm.compiled import Codes, Flags, Floats, Ints
from learning.proteins import EXPERIMENTAL, SIMULATED_PREFIX, Feature, Location, Protein

_CREATED = datetime.date(2020, 1, 1)
_FIRST_TAXON_ID = 2_000_000_000  # far above NCBI's
_RANKS = ("Simregnum", "Simphylum", "Simclassis", "Simgenus")
_LINEAGES = [
    tuple(f"{rank} {''.join(path[: depth + 1])}" for depth, rank in enumerate(_RANKS))
    for path in itertools.product("ABC", repeat=len(_RANKS))
]
_GENERA_PER_PHYLUM = 9
_BRANCH = 0.12  # substitutions per column from one rank to the next
_BLOCK = 4  # columns that are inserted or deleted together
_SLOT = 12  # columns set aside for one site
_SIMILAR = ("AGSTP", "ILVMF", "FYWH", "DENQ", "KRQH", "CASV")
_ASCII = np.frombuffer(LETTERS.encode(), np.uint8)

# Each feature with its ancestral residues. A DISULFID's are those of its pair.
_CATALYSIS = (
    (("S", "Nucleophile"), ("D", "Charge relay system"), ("H", "Charge relay system")),
    (("E", "Proton donor"), ("K", "Proton acceptor")),
    (("C", "Nucleophile"), ("H", "Proton acceptor")),
)
_METALS = (("HHC", "Zn(2+)", "ChEBI:CHEBI:29105"), ("DED", "Mg(2+)", "ChEBI:CHEBI:18420"))
_OTHER_SITES = (
    ("GESGAGKS", Feature("BINDING", 0, 0, ligand="ATP", ligand_id="ChEBI:CHEBI:30616")),
    ("CC", Feature("DISULFID", 0, 0)),
    ("R", Feature("SITE", 0, 0, "Transition state stabilizer")),
    ("T", Feature("MOD_RES", 0, 0, "Phosphothreonine")),
    ("DEAH", Feature("MOTIF", 0, 0, "DEAH box")),
    ("WLNPYFQE", Feature("REGION", 0, 0, "Dimerization")),
)
# Each location with its GO term and the residues that its N-terminal signal is drawn from.
_LOCATIONS = (
    ("Cytoplasm", "GO:0005737", "DEGNQT"),
    ("Secreted", "GO:0005576", "LLLAVF"),
    ("Mitochondrion", "GO:0005739", "RRSLAT"),
    ("Nucleus", "GO:0005634", "KKKRPE"),
)
_ENTRY_TYPES = {"F": "Family", "C": "Family", "D": "Domain", "R": "Repeat", "S": "Homologous_superfamily"}


class _Fold(NamedTuple):
    """An ancestral domain. Its sites' positions are 0-based columns."""

    residues: Codes
    rates: Floats
    loops: Flags  # by block: whether it may be absent
    sites: list[Feature]  # the first is the catalytic residue that members can lose


def simulate(
    families: int = 8,
    members: int | tuple[int, int] = 30,
    seed: int = 0,
    unreviewed: float = 0.2,
    superfamilies: Sequence[int] = (),
) -> Iterator[Protein]:
    """Yield the members of one family after another. The first family has every feature key.

    `members` is each family's size, or the least and the greatest. `unreviewed` is the share that come
    without features or location. Each of `superfamilies` is a number of proteins: successive families descend
    from one ancestor, and share an InterPro entry, until they hold that many.
    """
    rng = np.random.default_rng(seed)
    least, greatest = (members, members) if isinstance(members, int) else members
    room = list(superfamilies)
    shared = [_fold(number, rng) for number in range(len(room))]
    for number in range(families):
        size = int(rng.integers(least, greatest + 1))
        group = next((group for group, left in enumerate(room) if left > 0), None)
        if group is None:
            yield from _family(number, _fold(number, rng), (), size, unreviewed, rng)
        else:
            room[group] -= size
            fold = shared[group]
            fold = fold._replace(residues=_mutate(fold.residues, 5 * _BRANCH * fold.rates, rng))
            yield from _family(number, fold, (_accession("S", group),), size, unreviewed, rng)


def describe_entry(accession: str) -> tuple[str, str]:
    """The name and the type of a simulated InterPro entry."""
    label = accession.removeprefix(SIMULATED_PREFIX)
    kind = _ENTRY_TYPES.get(label[:1], "Family")
    return f"Simulated {kind.lower().replace('_', ' ')} {label}", kind


def entry_terms(accession: str) -> tuple[str, ...]:
    """What interpro2go would say of a simulated InterPro entry."""
    label = accession.removeprefix(SIMULATED_PREFIX)
    return (f"{SIMULATED_PREFIX}GO:{label[1:]}",) if label.startswith("F") else ()


def _accession(kind: str, number: int) -> str:
    return f"{SIMULATED_PREFIX}{kind}{number + 1:05}"


def _fold(number: int, rng: np.random.Generator) -> _Fold:
    metal_residues, metal, metal_id = _METALS[number % len(_METALS)]
    wanted = [(residue, Feature("ACT_SITE", 0, 0, role)) for residue, role in _CATALYSIS[number % 3]]
    wanted += [
        (residue, Feature("BINDING", 0, 0, ligand=metal, ligand_id=metal_id)) for residue in metal_residues
    ]
    wanted += [site for order, site in enumerate(_OTHER_SITES) if number % (2 + order % 3) == 0]
    slots = int(rng.integers(16, 34))
    residues = rng.choice(STANDARD, slots * _SLOT, p=BACKGROUND / BACKGROUND.sum()).astype(np.uint8)
    rates = rng.gamma(2, 0.6, len(residues))
    loops = rng.random((slots, _SLOT // _BLOCK)) < 0.25
    free = iter(rng.permutation(slots).tolist())
    sites = []
    for letters, feature in wanted:
        columns: list[int] = []
        for piece in letters if feature.key == "DISULFID" else [letters]:
            slot = next(free)
            loops[slot] = False
            rates[slot * _SLOT : (slot + 1) * _SLOT] *= 0.4
            first = slot * _SLOT + (_SLOT - len(piece)) // 2
            columns += range(first, first + len(piece))
        residues[columns] = encode(letters)
        rates[columns] = 0
        sites.append(replace(feature, start=min(columns), end=max(columns)))
    return _Fold(residues, rates, loops.ravel(), sites)


def _replacements() -> Codes:
    """For each residue, a hundred draws of what replaces it: mostly one like it."""
    anything = np.searchsorted(np.cumsum(BACKGROUND), np.linspace(0.01, 0.99, 40))
    similar = ("".join(group for group in _SIMILAR if letter in group) for letter in LETTERS[:STANDARD])
    return np.array([[*np.resize(encode(group), 60), *anything] for group in similar], np.uint8)


_REPLACEMENTS = _replacements()


def _mutate(residues: Codes, rates: Floats, rng: np.random.Generator) -> Codes:
    changed = rng.random(residues.shape, np.float32) < rates
    mutated = residues.copy()
    mutated[changed] = _REPLACEMENTS[residues[changed], rng.integers(100, size=changed.sum())]
    return mutated


def _evolve(fold: _Fold, genera: Ints, rng: np.random.Generator) -> tuple[Codes, Flags]:
    """One descendant in each of the genera: its residues, and which of the columns it has."""
    residues = fold.residues[None]
    blocks = ~(fold.loops & (rng.random(len(fold.loops)) < 0.5))[None]
    for parents in [*(np.arange(3 ** (depth + 1)) // 3 for depth in range(len(_RANKS))), genera]:
        residues = _mutate(residues[parents], _BRANCH * fold.rates, rng)
        blocks = blocks[parents] ^ (fold.loops & (rng.random((len(parents), len(fold.loops))) < 0.06))
    return residues, blocks.repeat(_BLOCK, axis=1)


def _family(
    number: int, fold: _Fold, shared: tuple[str, ...], size: int, unreviewed: float, rng: np.random.Generator
) -> Iterator[Protein]:
    genera = rng.integers(len(_LINEAGES), size=size)
    phyla = genera // _GENERA_PER_PHYLUM
    inactive_phylum, moved_phylum = rng.permutation(len(_LINEAGES) // _GENERA_PER_PHYLUM)[:2]
    inactive = (rng.random(size) < 0.03) | ((phyla == inactive_phylum) & (number % 2 == 0))
    residues, present = _evolve(fold, genera, rng)
    residues[inactive, fold.sites[0].start] = LETTERS.index("A")
    columns = [column for site in fold.sites for column in (site.start, site.end)]
    positions = present.cumsum(axis=1)[:, columns].reshape(size, -1, 2).tolist()
    places = (number + (phyla == moved_phylum)) % len(_LOCATIONS)
    signals = np.array([list(signal.encode()) for *_, signal in _LOCATIONS], np.uint8)
    signals = signals[places[:, None], rng.integers(signals.shape[1], size=(size, 20))]
    family = _accession("F", number)

    for member, (review, experiment, doubling, breaking) in enumerate(rng.random((size, 4)).tolist()):
        reviewed, doubled = review >= unreviewed, number % 4 == 3 and doubling < 0.2
        evidence = (EXPERIMENTAL if experiment < 0.15 else "ECO:0000250",)
        copies = [residues[member]]
        if doubled:
            copies.append(_mutate(residues[member], 2 * _BRANCH * fold.rates, rng))
        sequence = "M" + signals[member].tobytes().decode()
        features = []
        for copy in copies:
            features += [
                replace(site, start=len(sequence) + start, end=len(sequence) + end, evidence=evidence)
                for site, (start, end) in zip(fold.sites, positions[member], strict=True)
                if reviewed and not (inactive[member] and site.key == "ACT_SITE")
            ]
            sequence += _ASCII[copy[present[member]]].tobytes().decode()
        if fragment := breaking < 0.02:
            sequence = sequence[: len(sequence) // 2]
        genus = int(genera[member])
        lineage = _LINEAGES[genus]
        location, component, _ = _LOCATIONS[places[member]]
        entries = (family, _accession("D", number), _accession("C", number) + lineage[0][-1], *shared)
        entries += (_accession("R", 0),) * doubled
        signatures = [_accession("PF", number), _accession("PTHR", number) + lineage[1][-2:]]
        if number % 3 == 1 and not inactive[member]:  # a pattern that needs the catalytic residue
            signatures.append(_accession("PS", number))
        yield Protein(
            accession=f"{_accession('P', number)}_{member + 1:03}",
            sequence=sequence,
            identifier=f"SIM{number + 1}M{member + 1}_{lineage[-1].split()[-1]}",
            name=f"Simulated {'pseudoenzyme' if inactive[member] and reviewed else 'enzyme'} {number + 1}",
            created=_CREATED,
            reviewed=reviewed,
            fragment=fragment,
            organism=f"{lineage[-1]} (simulated)",
            taxon_id=_FIRST_TAXON_ID + genus,
            lineage=lineage,
            interpro=tuple(sorted(entries)),
            signatures=tuple(sorted(signatures)),
            features=tuple(sorted((f for f in features if f.end <= len(sequence)), key=lambda f: f.start)),
            go_terms=(component,) * reviewed + entry_terms(family),
            locations=(Location(location, experimental=True),) * reviewed,
        )
