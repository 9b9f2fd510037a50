import csv
import gzip
import io
import json
import subprocess
import sys

import msgspec
import pytest
from Bio import SwissProt
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from annotation.formats.ftlines import CURATOR_CHECKED, ft_lines
from annotation.formats.output import open_output
from annotation.formats.queries import Queries
from annotation.formats.writers import FORMATS, with_status, write_results
from learning.annotations import Annotation, LostSite, RuleEvidence, Site, Status, TemplateEvidence
from learning.errors import Refusal
from learning.proteins import FEATURE_KEYS, Protein
from learning.simulation import simulate
from tests.formats.made_up import FASTA, FLAT, FLAT_2012, SEQUENCE, XML, only, upload

RULE = RuleEvidence("r1", "IPR900001", "has PF90001", 40, 1, 0.87)
TEMPLATE = TemplateEvidence("X0TEST", 7, 7, 0.5, True, "CHEYD", "CHE-D", 2)
ACTIVE = Site("ACT_SITE", 5, 5, "E", "Proton donor", "", "", 0.95, RULE, TEMPLATE)
ZINC = Site("BINDING", 8, 8, "H", "", "Zn(2+)", "ChEBI:CHEBI:29105", 0.8, template=TEMPLATE)
BOND = Site("DISULFID", 3, 17, "CC", "", "", "", 0.7, RULE)

words = st.text("abcXYZ019-/(),;'=%&+[]é", min_size=1, max_size=70)
phrases = st.lists(words, min_size=1, max_size=6).map(lambda each: "A" + " ".join(each))


@st.composite
def sites(draw):
    key, start = draw(st.sampled_from(FEATURE_KEYS)), draw(st.integers(1, 30))
    ligand = draw(phrases) if key == "BINDING" else ""
    return Site(key, start, draw(st.integers(start, 30)), "E", draw(phrases), ligand, "", 0.5)


def result(*sites, name="q1"):
    return Protein(name, SEQUENCE, known_keys=()), Annotation(name, Status.PREDICTED, sites)


def written(format, *results, **options):
    write_results(out := io.StringIO(), format, results, "model-7", **options)
    return out.getvalue()


def rows(text):
    return list(csv.DictReader(io.StringIO(text), delimiter="\t"))


def places(items):
    return sorted((each[0], int(each[1]), int(each[2]), *each[3:]) for each in items)


def test_tsv_begins_with_the_nine_columns_and_names_its_evidence():
    header, row = written("tsv", result(ACTIVE)).splitlines()
    assert header.startswith("protein\tfeature\tstart\tend\tresidue\tdescription\tligand\tligand_id\tscore\t")
    assert row.replace("\t", "|") == (
        "q1|ACT_SITE|5|5|E|Proton donor|||0.9500|rule and template|IPR900001|0.8700|X0TEST|7|0.500|model-7"
    )


@given(st.lists(sites(), max_size=4))
def test_what_is_written_reads_back_to_the_same_sites(predicted):
    expected = places(
        (each.feature, each.start, each.end, each.description, each.ligand) for each in predicted
    )
    table = rows(written("tsv", result(*predicted)))
    assert (
        places((r["feature"], r["start"], r["end"], r["description"], r["ligand"]) for r in table) == expected
    )

    text = written("uniprot", result(*predicted))
    by_biopython = [
        (f.type, f.location.start + 1, f.location.end, f.qualifiers["note"], f.qualifiers.get("ligand", ""))
        for f in SwissProt.read(io.StringIO(text)).features
    ]
    assert places(by_biopython) == expected
    assert places((f.key, f.start, f.end, f.description, f.ligand) for f in only(text).features) == expected


def test_json_holds_the_full_evidence():
    lost = LostSite("ACT_SITE", "Nucleophile", 12, "S", "A", "X0TEST", "Ser expected, Ala found")
    protein, annotation = result(ACTIVE, ZINC)
    annotations = [replace(annotation, lost=(lost,)), Annotation("q1", Status.NO_HOMOLOG)]
    document = json.loads(written("json", *((protein, each) for each in annotations)))
    assert msgspec.convert(document["proteins"], list[Annotation]) == annotations
    assert document["proteins"][1]["sites"] == []
    assert json.loads(written("json"))["proteins"] == []


@pytest.mark.parametrize("format", FORMATS)
def test_every_output_names_its_model_and_a_site_of_the_language_model_alone(format):
    plain = written(format, result(ZINC))
    marked = written(format, result(replace(ZINC, language_model_only=True)))
    assert "model-7" in plain
    mark = {"json": '"language_model_only":true', "gff3": "language_model_only=true"}.get(format)
    mark = mark or "language model only"
    assert mark in marked.lower()
    assert mark not in plain.lower()


@pytest.mark.parametrize(("name", "cell"), [("=1+1", "'=1+1"), ("@x", "'@x"), ('"a', '"a'), ("a\tb", "a b")])
def test_an_id_stays_one_cell_of_text(name, cell):
    assert [row["protein"] for row in rows(written("tsv", result(ZINC, BOND, name=name)))] == [cell, cell]


def test_genometools_accepts_the_gff3_and_its_types(program, tmp_path):
    awkward = [replace(ZINC, feature=key, end=9, description="a;b=c,d%e&f\tg") for key in FEATURE_KEYS]
    results = [result(ACTIVE, ZINC, BOND), result(*awkward, name=">é;1#%"), result(name="q3")]
    (tmp_path / "out.gff3").write_text(written("gff3", *results), encoding="utf-8")
    command = [program("gt"), "gff3validator", "-typecheck", "so", tmp_path / "out.gff3"]
    checked = subprocess.run(command, capture_output=True, text=True)
    assert (checked.returncode, checked.stderr) == (0, "")


def test_a_disulfide_is_two_residues_with_one_id_in_gff3():
    first, second = (line.split("\t") for line in written("gff3", result(BOND)).splitlines() if "\t" in line)
    assert (first[3:5], second[3:5], first[8]) == (["3", "3"], ["17", "17"], second[8])


@pytest.mark.parametrize("entry", [FLAT, FLAT_2012], ids=["today", "2012"])
def test_an_entry_keeps_its_lines_and_gets_no_feature_twice(entry):
    queries = Queries([upload(entry)], print, keep_text=True)
    (protein,) = queries
    inside_curated_range = Site("BINDING", 12, 12, "A", "", "ATP", "", 0.9)
    annotation = Annotation("X0TEST", Status.PREDICTED, (BOND, ACTIVE, ZINC, inside_curated_range))
    text = written("uniprot", (protein, annotation), texts=queries.texts)
    caution = (
        "CC   -!- CAUTION: sitepred model model-7 added 1 feature with evidence\nCC       ECO:0000256.\n"
    )
    assert text == entry.replace("SQ   ", ft_lines([ZINC]) + "SQ   ").replace(
        "CC   ---", caution + "CC   ---"
    )
    assert len(only(text).features) == len(protein.features) + 1
    assert not queries.texts


def test_an_entry_of_another_format_reads_back_whole():
    protein = only(XML)
    again = only(written("uniprot", (protein, Annotation("X0TEST", Status.PREDICTED, (ACTIVE,)))))
    assert again == protein


def test_a_prediction_in_a_reviewed_entry_is_read_back_but_not_learned():
    protein = only(XML)
    again = only(
        written(
            "uniprot", (protein, Annotation("X0TEST", Status.PREDICTED, (replace(ACTIVE, start=6, end=6),)))
        )
    )
    assert len(again.features) == len(protein.features) + 1
    assert again.sites() == protein.sites()
    assert len(replace(again, reviewed=False).sites()) == len(protein.sites()) + 1


def test_a_simulated_protein_reads_back_with_its_signatures_unknown():
    protein = next(iter(simulate(families=1, seed=1)))
    again = only(written("uniprot", (protein, Annotation(protein.accession, Status.PREDICTED))))
    assert (again.taxon_id, again.interpro, again.signatures) == (protein.taxon_id, protein.interpro, None)


def test_ft_lines_are_in_todays_format_with_the_chosen_evidence():
    assert ft_lines([ZINC], CURATOR_CHECKED).splitlines() == [
        "FT   BINDING         8",
        'FT                   /ligand="Zn(2+)"',
        'FT                   /ligand_id="ChEBI:CHEBI:29105"',
        'FT                   /evidence="ECO:0000255"',
    ]


def test_the_status_table_accounts_for_every_record_in_order():
    inputs = [FASTA * 2 + ">q2\nMK\n>q1\nMKLLEEF\n", FLAT + FLAT.replace("30 AA.", "31 AA.")]
    queries = Queries(map(upload, inputs), lambda _: None)
    results = [
        (p, Annotation(p.accession, Status.NO_HOMOLOG if p.usable else Status.UNUSABLE)) for p in queries
    ]
    out = io.StringIO()
    assert list(with_status(out, results, "model-7", queries.skipped)) == results
    table = rows(out.getvalue())
    assert [(row["protein"], row["status"]) for row in table] == [
        ("q1", "no homolog"),
        ("q1", "repeated"),
        ("q2", "unusable input"),
        ("q1", "unusable input"),
        ("X0TEST", "no homolog"),
        ("X0TEST", "unusable input"),
    ]
    assert "too short" in table[2]["note"]
    assert table[3]["note"].startswith("input, line 7: an earlier record")


def test_a_failed_command_leaves_the_earlier_file_and_no_draft(tmp_path):
    path = tmp_path / "sites.tsv.gz"
    with open_output(path) as out:
        out.write("first")

    def fail():
        with open_output(path) as out:
            out.write("second")
            raise Refusal("The input is truncated.")

    with pytest.raises(Refusal, match="input is truncated"):
        fail()
    assert (list(tmp_path.iterdir()), gzip.decompress(path.read_bytes())) == ([path], b"first")


def test_an_output_that_cannot_be_made_is_refused(tmp_path):
    for path in tmp_path, tmp_path / "absent" / "sites.tsv":
        with pytest.raises(Refusal, match="cannot be written"), open_output(path):
            pass


def test_fasta_in_and_tsv_out_load_no_heavy_library():
    script = (
        "import sys; from annotation.formats import output, queries, writers;"
        "list(queries.Queries(['-'], print)); writers.write_results(sys.stderr, 'tsv', [], 'm');"
        "print(*{'Bio', 'django', 'ijson', 'numpy', 'openpyxl'} & set(sys.modules))"
    )
    done = subprocess.run(
        [sys.executable, "-c", script], input=FASTA, capture_output=True, text=True, check=True
    )
    assert done.stdout == "\n"
