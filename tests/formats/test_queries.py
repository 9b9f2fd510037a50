import pytest

from annotation.formats.queries import Queries
from annotation.formats.taxa import Taxon, Taxonomy
from learning.errors import Refusal
from tests.formats.made_up import FASTA, SCANS, SEQUENCE, only, read, upload

BACILLI = ("Bacteria", "Bacillota", "Bacilli")
ANIMALS = ("Eukaryota", "Metazoa")
TAXONOMY = Taxonomy(
    [
        (11, "Exemplum fictum (strain A)", ["Bacteria", "Firmicutes", "Bacilli", "Exemplum"]),
        (12, "Exemplum fictum (strain B)", ["Bacteria", "Bacillati", "Bacillota", "Bacilli", "Exemplum"]),
        (21, "Exemplum animale (Example bug)", [*ANIMALS, "Exemplum"]),
    ],
    fallback={"99": Taxon("Aliud", 99, ("Archaea",))}.get,
)


def prepare(*contents, **options):
    problems = []
    queries = Queries(map(upload, contents), problems.append, taxonomy=lambda: TAXONOMY, **options)
    return list(queries), [str(problem) for problem in problems]


@pytest.mark.parametrize(
    "text",
    [
        f">q1 a query\r\n\r\n{SEQUENCE.lower()}*\r\n",
        f"; a comment\n>q1 a query\n  1 {SEQUENCE[:10]} {SEQUENCE[10:20]}\n 21 {SEQUENCE[20:]}.",
        f'"> q1 a query"\t\r{SEQUENCE}\t\r',
    ],
)
def test_a_pasted_sequence_is_the_clean_one(text):
    assert only(text) == only(FASTA)


def test_a_sequence_needs_no_header():
    assert only(f"1 {SEQUENCE[:10]} {SEQUENCE[10:]}\n").sequence == SEQUENCE


def test_an_inner_stop_is_an_x_with_a_note():
    protein = only(">q\nMKC*EYD*\n")
    assert (protein.sequence, protein.usable) == ("MKCXEYD", True)
    assert "position 4" in protein.note


@pytest.mark.parametrize("sequence", ["MUOXBZJ", SEQUENCE * 1200, "GATTACA", "AAT" * 9])
def test_rare_letters_titin_and_short_peptides_are_usable(sequence):
    protein = only(f">q\n{sequence}\n")
    assert (protein.sequence, protein.usable, protein.note) == (sequence, True, "")


@pytest.mark.parametrize(
    ("sequence", "note"),
    [
        ("atggcgaaRcttgacgtaNNa", "nucleotides"),
        ("", "no sequence"),
        ("MKC", "too short"),
        ("MKC$EYD", "'$' at position 4"),
        pytest.param(SEQUENCE * 4000, "limit", id="too long"),
    ],
)
def test_an_unusable_record_says_why_and_the_others_go_on(sequence, note):
    (bad, good), _ = read(f">bad\n{sequence}\n{FASTA}")
    assert (bad.usable, good.usable) == (False, True)
    assert note in bad.note


def test_a_uniprot_header_gives_accession_and_taxon():
    (protein,), _ = prepare(f">tr|X0TEST-2|X0TEST_EXAMP Hydrolase (Fragment) OS=E. f. OX=11 SV=1\n{SEQUENCE}")
    assert (protein.accession, protein.name, protein.fragment) == ("X0TEST-2", "Hydrolase", True)
    assert (protein.taxon_id, protein.lineage) == (11, (*BACILLI, "Exemplum"))
    assert (protein.known_keys, protein.interpro) == ((), None)


@pytest.mark.parametrize("name", ["gi|1|ref|NP_1.2|", "sp|not-uniprot", "g1.t1;x=é", "007"])
def test_any_other_id_comes_back_unchanged(name):
    assert only(f">{name} title\n{SEQUENCE}\n").accession == name


def test_records_that_straddle_blocks_keep_their_sequences_and_lines():
    proteins, problems = prepare("".join(f">q{n}\n{SEQUENCE}\n{SEQUENCE}\n" for n in range(9000)) + ">last\n")
    assert [protein.sequence for protein in proteins] == [SEQUENCE * 2] * 9000 + [""]
    assert problems == ["input, line 27001, last: the record has no sequence"]


def test_a_repeated_id_counts_once_and_is_reported_if_its_sequence_differs():
    proteins, (problem,) = prepare(FASTA * 2, FASTA.replace("MKC", "MKA"))
    assert [protein.sequence for protein in proteins] == [SEQUENCE]
    assert "q1: an earlier record has this id and another sequence" in problem


def test_a_file_without_proteins_is_refused():
    with pytest.raises(Refusal, match="holds no protein"):
        prepare("Entry\tSequence\n")


@pytest.mark.parametrize("form", SCANS)
def test_interproscan_gives_the_same_signatures_in_every_format(form):
    (scanned, other), problems = prepare(FASTA + ">q2\nMKLLEEF\n", interproscan=upload(SCANS[form]))
    assert (scanned.interpro, scanned.signatures) == (("IPR900001",), ("PF90001",))
    assert scanned.go_terms == ("GO:0005737",)
    assert (other.interpro, problems) == (None, [])


@pytest.mark.parametrize("form", SCANS)
def test_matches_of_another_sequence_are_reported_and_not_used(form):
    (protein,), (problem,) = prepare(FASTA + "KK\n", interproscan=upload(SCANS[form]))
    assert protein.signatures is None
    assert "q1: InterProScan saw another sequence" in problem
    assert "another sequence" in protein.note


def test_a_scan_without_the_lookup_of_entries_leaves_the_families_unknown():
    row = "\t".join(SCANS["tsv"].split("\t")[:11]) + "\n"
    (protein,), _ = prepare(FASTA, interproscan=upload(row))
    assert (protein.interpro, protein.signatures) == (None, ("PF90001",))


def test_a_renamed_sequence_is_found_by_its_md5_and_a_foreign_scan_is_reported():
    (protein,), problems = prepare(FASTA.replace("q1", "new"), interproscan=upload(SCANS["tsv"]))
    assert (protein.signatures, problems) == (("PF90001",), [])
    _, (problem,) = prepare(">new\nMKLLEEF\n", interproscan=upload(SCANS["tsv"]))
    assert "lacks 1 of its 1 proteins, such as q1" in problem


@pytest.mark.parametrize(
    ("text", "lineage"),
    [
        ("11", (*BACILLI, "Exemplum")),
        ("NCBI_TaxID=12", (*BACILLI, "Exemplum")),
        ("exemplum  FICTUM", (*BACILLI, "Exemplum")),
        ("example bug", (*ANIMALS, "Exemplum")),
        ("firmicutes", BACILLI[:2]),
        ("Bacillota", BACILLI[:2]),
        ("Bacteria; Bacilli; Novum.", (*BACILLI, "Novum")),
        ("d__Bacteria;p__Firmicutes;c__", BACILLI[:2]),
        ("Bacilli (class), Bacteria (superkingdom)", BACILLI),
        ("Viruses; Nova", ("Viruses", "Nova")),
        ("99", ("Archaea",)),
    ],
)
def test_a_taxon_is_a_name_an_id_or_a_lineage(text, lineage):
    (protein,), problems = prepare(FASTA, taxon=text)
    assert (protein.lineage, problems) == (lineage, [])


@pytest.mark.parametrize("text", ["Nusquam", "77", "Exemplum"])
def test_an_unknown_or_ambiguous_taxon_is_reported_and_treated_as_unknown(text):
    (protein,), (problem,) = prepare(FASTA, taxon=text)
    assert protein.lineage is None
    assert text in problem


def test_a_headers_taxon_comes_before_the_jobs_unless_it_is_unknown():
    proteins, (problem,) = prepare(f">a OX=21\n{SEQUENCE}\n>b OX=77\n{SEQUENCE}\n", taxon="Bacilli")
    assert [protein.lineage for protein in proteins] == [(*ANIMALS, "Exemplum"), BACILLI]
    assert problem.endswith(": 77")
