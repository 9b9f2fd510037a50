import datetime

import pytest
from msgspec.structs import replace

from annotation.catalog.counts import counts
from annotation.catalog.entries import load_protein, load_proteins, store_proteins
from annotation.models.proteins import CuratedFeature, Entry, InterProEntry, Membership
from learning.proteins import Feature, Location, Protein
from learning.simulation import simulate

pytestmark = pytest.mark.django_db

NUCLEOPHILE = Feature("ACT_SITE", 3, 3, "Nucleophile", evidence=("ECO:0000269|PubMed:1",))
ZINC = Feature("BINDING", 2, 2, "", "Zn(2+)", "ChEBI:CHEBI:29105", "1", "catalytic")
LIPASE = Protein(
    "Q00001",
    "MHSAKLDE",
    identifier="LIPA_TESTO",
    name="Cold-active lipase 2",
    secondary_accessions=("Q00009", "Q00008"),
    created=datetime.date(2001, 2, 3),
    reviewed=True,
    organism="Testus ordinarius (Common test)",
    taxon_id=77,
    lineage=("Bacteria", "Testota"),
    interpro=("IPR000002", "IPR000001"),
    signatures=("PF00001",),
    features=(NUCLEOPHILE, ZINC, Feature("SITE", 0, 0, "Cleavage", inexact="?4")),
    go_terms=("GO:0000001",),
    locations=(Location("Secreted", True),),
)
KINASE = Protein(
    "Q00002",
    "MKKK",
    identifier="KIN_OTHER",
    name="Lipid kinase",
    secondary_accessions=("Q00009",),
    lineage=("Eukaryota",),
    interpro=("IPR000002",),
)


def stored():
    return list(load_proteins(Entry.objects.all()))


def found(entries):
    return sorted(entries.values_list("pk", flat=True))


def test_proteins_come_back_as_they_were_stored_in_accession_order():
    unknown = Protein("A1", "MX", known_keys=(), note="read * as X", usable=False)
    empty = Protein("A2", "MA", lineage=(), interpro=(), signatures=())
    proteins = [unknown, empty, LIPASE, KINASE, *simulate(4, 10)]
    store_proteins(reversed(proteins))
    assert stored() == proteins
    assert load_protein(Entry.objects.get(pk="Q00001")) == LIPASE


def test_loading_takes_three_queries_and_repeats_nothing(django_assert_num_queries):
    store_proteins([LIPASE, KINASE])
    with django_assert_num_queries(3):
        assert list(load_proteins(Entry.objects.filter(families__in=LIPASE.interpro))) == [LIPASE, KINASE]


def test_storing_again_updates_and_never_duplicates():
    assert store_proteins([LIPASE, KINASE, LIPASE], "2025_01") == {"added": 2}
    revised = replace(LIPASE, features=(ZINC,), interpro=("IPR000003",), reviewed=False)
    assert store_proteins([revised, KINASE], "2025_02") == {"updated": 1, "unchanged": 1}
    assert stored() == [revised, KINASE]
    assert (CuratedFeature.objects.count(), Membership.objects.count()) == (1, 2)
    assert set(Entry.objects.values_list("release", flat=True)) == {"2025_02"}
    assert (counts().entries, counts().reviewed, counts().sites, counts().families) == (2, 0, 1, 3)


def test_a_partial_record_keeps_what_it_is_silent_about():
    store_proteins([LIPASE])
    donor = Feature("ACT_SITE", 7, 7, "Proton donor")
    partial = Protein("Q00001", LIPASE.sequence, features=(donor,), known_keys=("ACT_SITE",))
    store_proteins(
        [partial], lacking=set(Protein.__struct_fields__) - {"accession", "features", "known_keys"}
    )
    assert stored() == [replace(LIPASE, features=(LIPASE.features[2], ZINC, donor))]


def test_stored_sites_are_not_laid_on_a_changed_sequence():
    store_proteins([LIPASE])
    store_proteins([replace(LIPASE, sequence="MAAHSAKLDE", features=(), known_keys=("MOTIF",))])
    assert (stored()[0].features, stored()[0].known_keys) == ((), ("MOTIF",))


def test_simulated_families_say_so():
    store_proteins(simulate(1, 5))
    assert all(family.name.startswith("Simulated") for family in InterProEntry.objects.all())
    assert counts().simulated == 5


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (" q00001 ", ["Q00001"]),
        ("Q00009", ["Q00001", "Q00002"]),
        ("lipa_t", ["Q00001"]),
        ("lip", ["Q00001", "Q00002"]),
        ("LIPASE cold", ["Q00001"]),
        ("lipid cold", []),
        ("ipr000001", ["Q00001"]),
        ("%", []),
        ("kinase\0", ["Q00002"]),
        ("", []),
    ],
)
def test_search_finds_accessions_names_and_families(text, expected):
    store_proteins([LIPASE, KINASE])
    assert found(Entry.objects.search(text)) == expected


def test_a_renamed_entry_is_found_under_its_new_name_only():
    store_proteins([LIPASE])
    store_proteins([replace(LIPASE, name="Esterase")])
    assert (found(Entry.objects.search("cold")), found(Entry.objects.search("ester"))) == ([], ["Q00001"])


@pytest.mark.parametrize("taxon", ["bacteria", "Testus ordinarius", "common test", "77"])
def test_the_taxon_filter_takes_clades_organisms_and_ids(taxon):
    store_proteins([LIPASE, KINASE])
    assert found(Entry.objects.search("lip").in_taxon(taxon)) == ["Q00001"]


def test_an_entry_is_known_by_whole_names_only():
    store_proteins([LIPASE, KINASE])
    assert (
        found(Entry.objects.known_as("q00008")) == found(Entry.objects.known_as("lipa_testo")) == ["Q00001"]
    )
    assert found(Entry.objects.known_as("lipa")) == []


def test_search_and_the_taxon_filter_scan_no_table():
    assert "SCAN" not in Entry.objects.search("lipid kin").in_taxon("Eukaryota").explain()
