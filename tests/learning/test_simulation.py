from collections import Counter, defaultdict

import pytest

from learning.proteins import FEATURE_KEYS, SIMULATED_PREFIX, Target
from learning.simulation import describe_entry, entry_terms, simulate


@pytest.fixture(scope="module")
def proteins():
    return list(simulate(families=8, members=150, seed=3))


def members(proteins, family):
    return [protein for protein in proteins if family in protein.interpro]


def test_the_seed_decides_everything():
    assert list(simulate(2, 10, seed=1)) == list(simulate(2, 10, seed=1)) != list(simulate(2, 10, seed=2))


def test_nothing_can_be_taken_for_a_real_protein(proteins):
    assert len({protein.accession for protein in proteins}) == 8 * 150
    for protein in proteins:
        assert all(name.startswith(SIMULATED_PREFIX) for name in (protein.accession, *protein.interpro))
        assert "simulated" in protein.name.lower()
        assert all(describe_entry(entry)[0].startswith("Simulated") for entry in protein.interpro)


def test_the_first_family_has_every_feature_key(proteins):
    assert {f.key for protein in members(proteins, "SIM_F00001") for f in protein.features} == set(
        FEATURE_KEYS
    )


def test_features_follow_their_residues_through_indels(proteins):
    residues, starts = defaultdict(set), set()
    for protein in members(proteins, "SIM_F00001"):
        for target, feature in protein.sites():
            stretch = protein.sequence[feature.start - 1 : feature.end]
            residues[target].add(stretch[0] + stretch[-1] if target.key == "DISULFID" else stretch)
            starts.add(feature.start)
    assert residues[Target("ACT_SITE", "Nucleophile")] == {"S"}
    assert residues[Target("ACT_SITE", "Charge relay system")] == {"D", "H"}
    assert residues[Target("BINDING", ligand="ATP")] == {"GESGAGKS"}
    assert residues[Target("DISULFID")] == {"CC"}
    assert len(starts) > 3 * len(residues)


def test_a_doubled_domain_has_its_sites_twice(proteins):
    doubled = [p for p in members(proteins, "SIM_R00001") if p.reviewed and not p.fragment]
    assert doubled
    for protein in doubled:
        metal = [protein.sequence[f.start - 1] for f in protein.features if f.ligand == "Mg(2+)"]
        assert sorted(metal) == list("DDDDEE")


def test_a_whole_phylum_has_lost_its_catalytic_site(proteins):
    active = defaultdict(list)
    for protein in members(proteins, "SIM_F00001"):
        if protein.reviewed and not protein.fragment:
            active[protein.lineage[1]].append(any(feature.key == "ACT_SITE" for feature in protein.features))
    assert sum(not any(flags) for flags in active.values()) == 1


def test_only_reviewed_members_are_annotated(proteins):
    assert 0.1 < sum(not protein.reviewed for protein in proteins) / len(proteins) < 0.3
    assert 0 < sum(protein.fragment for protein in proteins) < 60
    assert {feature.experimental for protein in proteins for feature in protein.features} == {True, False}
    for protein in proteins:
        assert len(protein.locations) == protein.reviewed
        assert protein.reviewed or not protein.features
        assert {term for entry in protein.interpro for term in entry_terms(entry)} <= set(protein.go_terms)


def test_superfamilies_gather_whole_families_of_the_asked_sizes():
    sizes = Counter(entry for p in simulate(12, (10, 20), superfamilies=(50, 30)) for entry in p.interpro)
    assert 50 <= sizes["SIM_S00001"] < 70
    assert 30 <= sizes["SIM_S00002"] < 50
    assert all(10 <= sizes[f"SIM_F{number:05}"] <= 20 for number in range(1, 13))
