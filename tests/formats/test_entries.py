import csv
import datetime
import io
import json
import pickle

import openpyxl
import pytest

from annotation.formats import flatfile
from annotation.formats.entries import parse_locations
from annotation.formats.ligands import Ligand, parse_ligand
from annotation.formats.proteins import read_records
from annotation.formats.sources import open_source
from learning.errors import Refusal
from learning.proteins import Feature, Location, Protein
from tests.formats.made_up import ENTRIES, FLAT, JSON_ENTRY, ROW, SEQUENCE, TSV, XML, only, read, upload

EXPECTED = Protein(
    accession="X0TEST",
    sequence=SEQUENCE,
    identifier="DEMO_EXAMP",
    name="Example hydrolase",
    created=datetime.date(2014, 7, 9),
    reviewed=True,
    organism="Exemplum fictum (Example bug)",
    taxon_id=424242,
    lineage=("Bacteria", "Bacillota", "Exemplum group", "Exemplum"),
    interpro=("IPR900001",),
    signatures=("G3DSA:9.10.20.30", "PF90001"),
    features=(
        Feature("ACT_SITE", 5, 5, "Proton donor", evidence=("ECO:0000250",)),
        Feature("BINDING", 4, 4, "", "Zn(2+)", "ChEBI:CHEBI:29105", "1", "catalytic"),
        Feature("BINDING", 11, 15, "", "ATP", "ChEBI:CHEBI:30616", evidence=("ECO:0000255",)),
        Feature("BINDING", 20, 22, "", "substrate"),
        Feature("DISULFID", 3, 17, evidence=("ECO:0000305",)),
        Feature("REGION", 0, 0, "Required for DNA binding", inexact="<1..?9"),
    ),
    go_terms=("GO:0005737",),
    locations=(Location("Cytoplasm, nucleoid"),),
)


def records(content):
    with open_source(upload(content)) as source:
        return list(read_records(source))


@pytest.mark.parametrize("form", ENTRIES)
def test_an_entry_is_the_same_protein_in_every_format_and_era(form):
    assert only(ENTRIES[form]) == EXPECTED


@pytest.mark.parametrize("form", ["flat", "xml", "json"])
def test_the_importer_gets_short_names_and_the_entry_date(form):
    (record,) = records(ENTRIES[form])
    assert record.interpro_names == {"IPR900001": "Example_hydro"}
    assert record.updated == datetime.date(2023, 5, 3)


def test_a_workbook_gives_the_protein_of_its_table_sheet():
    workbook = openpyxl.Workbook()
    workbook.active.append(["Notes on this export"])
    sheet = workbook.create_sheet()
    typed = {**ROW, "Length": 30, "Organism (ID)": 424242, "Date of creation": datetime.datetime(2014, 7, 9)}
    for row in [["My enzymes"], [], list(typed), list(typed.values())]:
        sheet.append(row)
    workbook.save(file := io.BytesIO())
    assert only(file.getvalue()) == EXPECTED
    with pytest.raises(Refusal, match="truncated or damaged workbook"):
        read(file.getvalue()[:-100])


@pytest.mark.parametrize("separator", "\t,;")
@pytest.mark.parametrize("date", ["2014/07/09", "9-Jul-2014", "41829"])
def test_a_table_saved_by_a_spreadsheet_gives_the_same_protein(separator, date):
    row = dict(reversed({**ROW, "Date of creation": date, "Organism (ID)": "424,242"}.items()))
    rows = [["Export", ""], [], [name.upper() for name in row], row.values(), [""] * len(row)]
    csv.writer(file := io.StringIO(), delimiter=separator).writerows(rows)
    assert only(file.getvalue().encode("utf-8-sig")) == EXPECTED


def test_a_date_with_two_readings_is_unknown():
    assert only(TSV.replace("2014-07-09", "09/07/2014")).created is None


def test_a_partial_export_leaves_the_rest_unknown():
    (record,) = records(f"Entry\tSequence\tActive site\tPfam\nlab1\t{SEQUENCE}\tACT_SITE 5\tPF90001;\n")
    protein = record.protein
    assert protein.known_keys == ("ACT_SITE",)
    assert (protein.lineage, protein.interpro, protein.signatures) == (None, None, None)
    assert {"name", "go_terms", "reviewed"} <= record.lacking
    assert not {"sequence", "features"} & record.lacking


def test_json_of_chosen_fields_does_not_say_that_other_features_are_absent():
    entry = {key: JSON_ENTRY[key] for key in ("primaryAccession", "sequence")}
    protein = only(
        json.dumps({"results": [{"from": "x", "to": entry | {"features": JSON_ENTRY["features"][1:2]}}]})
    )
    assert (protein.known_keys, protein.interpro) == (("ACT_SITE",), None)


@pytest.mark.parametrize(
    ("accession", "name", "site", "reviewed"),
    [
        ("lab1", "", "", True),
        ("P0X0X0", "DEMO_EXAMP", "", True),
        ("P0X0X0", "P0X0X0_EXAMP", "ACT_SITE 5", False),
        ("P0X0X0", "", 'ACT_SITE 5; /evidence="ECO:0000250"', True),
        ("P0X0X0", "", 'ACT_SITE 5; /evidence="ECO:0000256|PIRSR:1"', False),
    ],
)
def test_a_table_without_a_status_column_tells_reviewed_entries_by_other_signs(
    accession, name, site, reviewed
):
    table = f"Entry\tEntry Name\tActive site\tSequence\n{accession}\t{name}\t{site}\t{SEQUENCE}\n"
    assert only(table).reviewed == reviewed


@pytest.mark.parametrize(
    "cell",
    [
        'SITE 5; /note="Cleavage; by SITE 6"; /evidence="ECO:0000250"; SITE 7',
        "SITE 5 5 Cleavage; by SITE 6. {ECO:0000250}.; SITE 7 7",
    ],
)
def test_a_feature_cell_may_hold_semicolons(cell):
    assert only(f"Entry\tSite\tSequence\nq\t{cell}\t{SEQUENCE}\n").features == (
        Feature("SITE", 5, 5, "Cleavage; by SITE 6", evidence=("ECO:0000250",)),
        Feature("SITE", 7, 7),
    )


@pytest.mark.parametrize(
    "location", ["?", "?5", "<1", ">30", "?..9", "3..>30", "X0TEST-3:32", "X0TEST-3:2..99"]
)
def test_an_uncertain_or_isoform_position_is_kept_but_is_no_site(location):
    protein = only(FLAT.replace("ACT_SITE        5", f"ACT_SITE        {location}"))
    assert protein.features[0].inexact == location
    assert "ACT_SITE" not in [target.key for target, _ in protein.sites()]


def test_an_entry_copied_from_a_page_is_the_same_protein():
    assert only(FLAT.replace(" ", "\xa0")) == EXPECTED


def test_evidence_that_wraps_after_a_hyphen_is_joined():
    wrapped = (
        'ECO:0000255|HAMAP-\nFT                   Rule:MF_90001,\nFT                   ECO:0000269|PubMed:1"'
    )
    feature = only(FLAT.replace('ECO:0000250"', wrapped)).features[0]
    assert feature.evidence == ("ECO:0000255|HAMAP-Rule:MF_90001", "ECO:0000269|PubMed:1")


@pytest.mark.parametrize(
    ("description", "ligand"),
    [
        (
            "Calcium 2; via carbonyl oxygen",
            Ligand("Ca(2+)", "ChEBI:CHEBI:29108", "2", "", "via carbonyl oxygen"),
        ),
        ("Substrate; shared with dimeric partner", Ligand("substrate", note="shared with dimeric partner")),
        ("Iron-sulfur 3 (4Fe-4S-S-AdoMet)", Ligand("[4Fe-4S] cluster", "ChEBI:CHEBI:49883", "3")),
        (
            "Iron (heme B 1 axial ligand)",
            Ligand("heme b", "ChEBI:CHEBI:60344", "1", "", "axial binding residue"),
        ),
        ("Heme (covalent; via N)", Ligand("heme", "ChEBI:CHEBI:30413", residue_note="covalent; via N")),
        ("Magnesium or manganese 2", Ligand("Mg(2+)", "ChEBI:CHEBI:18420", "2", "or manganese")),
        ("Allosteric activator ADP", Ligand("ADP", "ChEBI:CHEBI:456216", note="allosteric activator")),
        ("Coenzyme A", Ligand("CoA", "ChEBI:CHEBI:57287")),
        ("Copper B", Ligand("Cu cation", "ChEBI:CHEBI:23378", "B")),
        ("Examplomycin A", Ligand("Examplomycin A")),
    ],
)
def test_an_older_ligand_gets_todays_name(description, ligand):
    assert parse_ligand(description) == ligand


def test_locations_are_those_of_the_displayed_sequence_with_their_own_evidence():
    comments = [
        "Cell membrane {ECO:0000305}; Lipid-anchor {ECO:0000269|PubMed:1}. Nucleus {ECO:0000269|Ref.2}.",
        "[Isoform Long]: Cell membrane. Lysosome.",
        "[Isoform 1]: Secreted.",
        "Cleaved peptide: Vacuole.",
    ]
    assert parse_locations(comments, ["Long"]) == (
        Location("Cell membrane"),
        Location("Nucleus", experimental=True),
        Location("Lysosome"),
    )


@pytest.mark.parametrize(
    ("old", "new", "line", "cause"),
    [
        ("ACT_SITE        5", "ACT_SITE        five", 25, "ACT_SITE        five"),
        ("ACT_SITE        5", "ACT_SITE        31", 1, "does not lie on the 30 residues"),
        ("FT   ACT_SITE        5", "FT ACT_SITE 5", 25, "FT ACT_SITE 5"),
        ("RN   [1]", "stray words", 12, "stray words"),
        (" FVNIESTAHD", "", 1, "has 20 residues, but the entry says 30"),
        ("09-JUL", "39-JUL", 1, "not a date"),
        ("//\n", "", 1, "does not end in '//'"),
        (FLAT.partition("AC   ")[0], "", 1, "no ID line"),
    ],
)
def test_a_broken_entry_is_reported_with_its_line_and_the_others_are_kept(old, new, line, cause):
    proteins, (problem,) = read(FLAT + FLAT.replace(old, new).replace("X0TEST", "X1TEST") + FLAT)
    assert proteins == [EXPECTED, EXPECTED]
    assert (problem.file, problem.line, problem.record) == ("input", FLAT.count("\n") + line, "X1TEST")
    assert cause in problem.cause


def test_a_broken_row_or_element_leaves_the_others():
    proteins, (problem,) = read(TSV.replace("ACT_SITE 5", "Glu5") + TSV)
    assert (proteins, problem.line) == ([EXPECTED], 2)
    entry = XML[XML.index("<entry") : XML.index("</uniprot>")]
    proteins, (problem,) = read(XML.replace(entry, entry.replace('length="30"', 'length="31"') + entry))
    assert (proteins, problem.line) == ([EXPECTED], 3)


def test_an_inactive_entry_is_reported_as_such():
    reason = {"inactiveReasonType": "MERGED", "mergeDemergeTo": ["X0TEST"]}
    in_json = json.dumps({"primaryAccession": "X1TEST", "inactiveReason": reason})
    for content in in_json, "Entry\tProtein names\tSequence\nX1TEST\tmerged into X0TEST\t\n":
        (problem,) = records(content)
        assert (problem.inactive, problem.record) == (True, "X1TEST")
        assert "merged into X0TEST" in problem.cause


def test_chunks_parse_in_another_process_to_the_same_records(monkeypatch):
    monkeypatch.setattr(flatfile, "_CHUNK_SIZE", 1000)
    with open_source(upload(FLAT * 400)) as source:
        chunks = [pickle.loads(pickle.dumps(chunk)) for chunk in flatfile.read_chunks(source)]
    parsed = [record for chunk in chunks for record in flatfile.parse_chunk(chunk)]
    assert len(chunks) > 2
    assert [(record.protein, record.line) for record in parsed] == [
        (EXPECTED, 1 + number * FLAT.count("\n")) for number in range(400)
    ]


def test_a_copy_number_is_no_role():
    ((target, _),) = only(f'Entry\tSequence\tActive site\nq\t{SEQUENCE}\tACT_SITE 5; /note="2"\n').sites()
    assert str(target) == "ACT_SITE"


def test_an_export_with_one_go_id_in_its_fifth_column_is_no_gaf():
    header = "Entry\tEntry Name\tReviewed\tLength\tGene Ontology IDs\tSequence\n"
    protein = only(f"{header}X0TEST\tTEST_EXAMP\treviewed\t{len(SEQUENCE)}\tGO:0005737\t{SEQUENCE}\n")
    assert protein.go_terms == ("GO:0005737",)


def test_the_quotation_marks_of_older_releases_give_todays_target():
    old, new = (
        only(f'Entry\tSequence\tMotif\nq\t{SEQUENCE}\tMOTIF 5..9; /note="{mark}HIGH{mark} region"\n')
        for mark in "\"'"
    )
    assert old.sites() == new.sites() != []
