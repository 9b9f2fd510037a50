"""Each real sample against a reader that shares no code with ours, or against counts of its lines."""

import csv
import json
import re
from collections import Counter
from xml.etree import ElementTree

import pytest
from Bio import SeqIO, SwissProt
from Bio.UniProt import GOA
from xopen import xopen

from annotation.formats import go, interpro
from annotation.formats.features import KEY_BY_NAME, KEY_NAMES
from annotation.formats.interproscan import read_interproscan
from annotation.formats.labels import read_labels
from annotation.formats.proteins import read_proteins
from annotation.formats.queries import Queries
from annotation.formats.sources import open_source
from annotation.formats.subcell import read_subcell


def unexpected(problem):
    pytest.fail(str(problem))


def ours(*paths):
    return {protein.accession: protein for protein in read_proteins(paths, unexpected)}


def text_of(path):
    with xopen(path, threads=0) as file:
        return file.read()


def by_biopython(path):
    with xopen(path, threads=0) as file:
        if ".xml" not in path.name:
            for entry in SwissProt.parse(file):
                links = {link[1] for link in entry.cross_references if link[0] == "InterPro"}
                yield (
                    entry.accessions[0],
                    entry.sequence,
                    links,
                    sum(f.type in KEY_NAMES for f in entry.features),
                )
            return
        for entry in SeqIO.parse(file.buffer, "uniprot-xml"):
            links = {link.partition(":")[2] for link in entry.dbxrefs if link.startswith("InterPro:")}
            yield entry.id, str(entry.seq), links, sum(f.type in KEY_BY_NAME for f in entry.features)


def by_json(path):
    document = json.loads(text_of(path))
    for entry in document.get("results", [document]):
        links = {link["id"] for link in entry["uniProtKBCrossReferences"] if link["database"] == "InterPro"}
        count = sum(feature["type"].lower() in KEY_BY_NAME for feature in entry.get("features", []))
        yield entry["primaryAccession"], entry["sequence"]["value"], links, count


def by_csv(path):
    for row in csv.DictReader(text_of(path).splitlines(), delimiter="\t"):
        cells = "\t".join(row.values())
        count = len(re.findall(rf"(?:\t|; )(?:{'|'.join(KEY_NAMES)}) [\d<?]", cells))
        links = set(re.findall(r"IPR\d+", row.get("xref_interpro", "")))
        yield row.get("Entry") or row["accession"], row.get("Sequence") or row["sequence"], links, count


@pytest.mark.parametrize(
    ("name", "reader"),
    [
        *((name, by_biopython) for name in ("columns-2012.dat.gz", "current.dat.gz", "enolase.dat")),
        *((name, by_biopython) for name in ("2019-metal.xml", "2022.xml.gz")),
        *((name, by_json) for name in ("rest-entry.json", "rest-search.json.gz")),
        *((name, by_csv) for name in ("field-name-headers.tsv", "id-mapping.tsv")),
    ],
)
def test_uniprot_samples_agree_with_an_independent_reader(real_data, name, reader):
    path = real_data / "formats/uniprot" / name
    proteins = read_proteins([path], unexpected)
    assert [(p.accession, p.sequence, set(p.interpro or ()), len(p.features)) for p in proteins] == list(
        reader(path)
    )


def test_the_inactive_sample_is_reported(real_data):
    problems = []
    assert not list(read_proteins([real_data / "formats/uniprot/rest-inactive.json"], problems.append))
    assert [problem.inactive for problem in problems] == [True]


def test_an_entry_that_is_in_two_samples_is_the_same_protein(real_data):
    flat, rest = (
        ours(real_data / "formats/uniprot" / name) for name in ("current.dat.gz", "rest-search.json.gz")
    )
    (shared,) = flat.keys() & rest.keys()
    assert flat[shared] == rest[shared]


def test_the_training_files_give_exactly_the_curated_sites_of_the_truth(real_data):
    proteins = ours(real_data / "sites/entries.dat.gz", real_data / "sites/sequence-only.tsv.gz")
    truth = list(csv.DictReader(text_of(real_data / "sites/truth.tsv.gz").splitlines(), delimiter="\t"))
    scope = {(row["protein"], row["feature"]) for row in truth}
    labels = {}
    for accession, key in scope:
        for _, site in proteins[accession].sites():
            if site.key == key:
                place = (accession, key, str(site.start), str(site.end))
                labels.setdefault(place, set()).add(site.ligand if key == "BINDING" else site.description)
    placed = [((r["protein"], r["feature"], r["start"], r["end"]), r) for r in truth if r["start"]]
    assert labels.keys() <= {place for place, _ in placed}
    for place, row in placed:
        if not row["optional"]:
            label = row["ligand"] if row["feature"] == "BINDING" else row["description"]
            assert label in labels[place] | {""}


def scanned_entries(path):
    """The InterPro entries of each id, found by searching each record's text."""
    text = text_of(path)
    if ".json" in path.name:
        pairs = [(xref["id"], json.dumps(r)) for r in json.loads(text)["results"] for xref in r["xref"]]
    elif ".xml" in path.name:
        proteins = ElementTree.fromstring(text)
        pairs = [(x.get("id"), str(ElementTree.tostring(p))) for p in proteins for x in p.findall("{*}xref")]
    else:
        pairs = [(line.partition("\t")[0], line) for line in text.splitlines() if "\t" in line]
    found = {}
    for name, record in pairs:
        name = name.split("|")[1] if name.count("|") == 2 else name
        found.setdefault(name, set()).update(re.findall(r"IPR\d{6}", record))
    return found


@pytest.mark.parametrize(
    "name",
    [
        *("v5-2018.tsv.gz", "v5.gff3.gz", "v5.json.gz", "v5.xml"),
        *("v6-alpha.gff3.gz", "v6-alpha.tsv.gz", "v6-alpha.xml", "v6.json"),
    ],
)
def test_interproscan_samples_give_every_protein_its_entries(real_data, name):
    path = real_data / "formats/interproscan" / name
    with open_source(path) as source:
        matches = read_interproscan(source, unexpected)
    assert {name: set(each.interpro) for name, each in matches.items()} == scanned_entries(path)


def test_a_scan_as_tsv_and_as_gff3_gives_its_input_the_same_signatures(real_data):
    folder = real_data / "formats/interproscan"
    fasta = folder / "v6-alpha-input.fasta.gz"
    by_tsv, by_gff3 = (
        list(Queries([fasta], lambda _: None, folder / f"v6-alpha.{form}.gz")) for form in ("tsv", "gff3")
    )
    with xopen(fasta, threads=0) as file:
        assert [p.sequence for p in by_tsv] == [str(record.seq) for record in SeqIO.parse(file, "fasta")]
    assert by_tsv == by_gff3
    assert all(protein.signatures is not None for protein in by_tsv)


@pytest.mark.parametrize("name", ["2.1.gaf", "2.2.gaf"])
def test_gaf_samples_agree_with_biopython(real_data, name):
    path = real_data / "formats/go" / name
    with path.open(encoding="utf-8") as file, open_source(path) as source:
        rows = (row for row in GOA._gaf20iterator(file) if "NOT" not in row["Qualifier"])
        expected = Counter((row["DB_Object_ID"], row["GO_ID"], row["Evidence"]) for row in rows)
        assert Counter(go.read_gaf(source, unexpected)) == expected


@pytest.mark.parametrize(
    ("name", "reader", "record_start"),
    [
        ("reference/entry.list.gz", interpro.read_entry_list, "IPR"),
        ("reference/ParentChildTreeFile.txt.gz", interpro.read_hierarchy, "-*IPR"),
        ("reference/interpro2go.gz", interpro.read_interpro2go, "InterPro:"),
        ("reference/go-basic.obo.gz", lambda source, _: go.read_obo(source), "id: GO:"),
        ("reference/subcell.txt.gz", lambda source, _: read_subcell(source), "ID   "),
        ("localization/targetp-test.tsv.gz", read_labels, "[A-Z]"),
    ],
)
def test_reference_files_give_a_value_for_each_record(real_data, name, reader, record_start):
    with open_source(real_data / name) as source:
        count = sum(1 for _ in reader(source, unexpected))
    assert count == len(re.findall(f"(?m)^{record_start}", text_of(real_data / name)))
