import bz2
import gzip
import io
import lzma
import random
import sys
import zipfile

import pytest

from annotation.formats import go, homologs, interpro, limits
from annotation.formats.interproscan import read_interproscan
from annotation.formats.kinds import INTERPROSCAN_KINDS, PROTEIN_KINDS, Kind
from annotation.formats.labels import read_labels
from annotation.formats.proteins import read_proteins, read_records
from annotation.formats.sources import Problem, open_source
from annotation.formats.subcell import read_subcell
from learning.errors import Refusal
from tests.formats import made_up
from tests.formats.made_up import ENTRIES, FASTA, FLAT, JSON, TSV, XML, only, read, upload

READERS = {
    **dict.fromkeys(PROTEIN_KINDS, lambda source, _: read_records(source)),
    **dict.fromkeys(INTERPROSCAN_KINDS, lambda source, report: read_interproscan(source, report).items()),
    Kind.LABELS: read_labels,
    Kind.ENTRY_LIST: interpro.read_entry_list,
    Kind.HIERARCHY: interpro.read_hierarchy,
    Kind.INTERPRO2GO: interpro.read_interpro2go,
    Kind.GAF: go.read_gaf,
    Kind.OBO: lambda source, _: go.read_obo(source),
    Kind.SUBCELL: lambda source, _: read_subcell(source),
    Kind.HITS: homologs.read_hits,
    Kind.PSSM: lambda source, _: [homologs.read_pssm(source)],
}
OTHERS = "FASTA GAF OBO ENTRY_LIST HIERARCHY INTERPRO2GO SUBCELL LABELS HITS PSSM"
FILES = {
    **ENTRIES,
    **{f"interproscan {form}": text for form, text in made_up.SCANS.items()},
    **{name: getattr(made_up, name) for name in OTHERS.split()},
}
SCRAPS = [
    b"",
    b"\n",
    b"\t",
    b" ",
    b'"',
    b"9" * 30,
    b"-1",
    b"\xff",
    b"\xc2\xb2",
    b"//",
    b"null",
    b"[]",
    b"<",
    b"..",
]


def read_any(content):
    problems = []
    with open_source(upload(content)) as source:
        values = list(READERS[source.kind](source, problems.append))
    return values, problems


@pytest.mark.parametrize("name", FILES)
def test_a_file_saved_by_windows_or_compressed_reads_as_the_clean_one(name):
    text = FILES[name]
    values, problems = clean = read_any(text)
    assert values
    assert not problems
    for encoding in "utf-8-sig", "utf-16", "cp1252":
        assert read_any(text.replace("\n", "\r\n").encode(encoding)) == clean
    for library in gzip, bz2, lzma:
        assert read_any(library.compress(text.encode())) == clean
    assert read_any(text.rstrip("\n")) == clean


@pytest.mark.parametrize("name", FILES)
def test_no_mangled_file_ends_in_a_traceback(name):
    generator = random.Random(name)
    noticed = 0
    for _ in range(300):
        content = bytearray(FILES[name].encode())
        for _ in range(generator.randint(1, 3)):
            start, other = (generator.randrange(len(content) + 1) for _ in range(2))
            scrap = generator.choice([*SCRAPS, content[other : other + 40]])
            content[start : start + generator.choice([0, 1, 1, 5, 80])] = scrap
        try:
            values, problems = read_any(bytes(content))
            noticed += bool(problems) or any(isinstance(value, Problem) for value in values)
        except Refusal:
            noticed += 1
    assert noticed


@pytest.mark.parametrize("form", ENTRIES)
def test_an_entry_cut_anywhere_is_refused(form):
    text = ENTRIES[form].rstrip()
    for end in range(text.index("X0TEST") + 1, len(text), 7):
        with pytest.raises(Refusal, match="truncated"):
            read(text[:end])


@pytest.mark.parametrize("library", [gzip, bz2, lzma])
def test_a_compressed_file_cut_anywhere_is_refused(library):
    content = library.compress(FASTA.encode() * 50)
    for end in range(10, len(content)):
        with pytest.raises(Refusal, match="truncated"):
            read(content[:end])


@pytest.mark.parametrize("text", [FASTA, FLAT, TSV])
def test_a_download_that_failed_midway_is_refused(text):
    with pytest.raises(Refusal, match="error message of UniProt's server"):
        read(text + "\n\nError encountered when streaming data. Please try again later.\n")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (" \n", "is empty"),
        ("<!DOCTYPE html>\n<html><body>502</body></html>", "HTML page"),
        ('{"url": "x", "messages": ["bad query"]}', "error message of UniProt's API"),
        (b"%PDF-1.7\n\x00", "PDF"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1\x00", "old Excel"),
        ("@read\nACGT\n+\nIIII\n", "FASTQ"),
        ("X0TEST\tUniProtKB\tActive site\t5\t5\t.\t.\t.\t\n", "no ligands"),
        ("P0X0X0\nP0X0X1\n", "is a list of accessions, without sequences"),
        ("please predict my protein", "not in a format"),
        ("Entry\tLength\nX0TEST\t30\n", "no column named Sequence"),
        ('Entry\tSequence\n"a\tMKLLE\nb\tMKLLE\n', "quotation mark on line 2"),
        (made_up.GAF, r"is a GO annotation file \(GAF\), but FASTA"),
        (XML.replace("<uniprot", '<!DOCTYPE u [<!ENTITY a "b">]><uniprot'), "DOCTYPE"),
    ],
)
def test_a_wrong_kind_of_file_is_refused_with_its_cause(content, cause):
    with pytest.raises(Refusal, match=cause):
        read(content)


def test_content_and_not_the_name_tells_compression(tmp_path, monkeypatch):
    (tmp_path / "plain.gz").write_text(FASTA)
    (tmp_path / "packed.txt").write_bytes(gzip.compress(FLAT.encode()))
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(TSV.encode()))))
    proteins = read_proteins([tmp_path / "plain.gz", tmp_path / "packed.txt", "-"], print)
    assert list(proteins) == [only(FASTA), only(FLAT), only(TSV)]
    for path in tmp_path / "absent", tmp_path:
        with pytest.raises(Refusal, match="cannot be read"):
            list(read_proteins([path], print))


@pytest.mark.parametrize(
    "start", [FASTA, FLAT[:200], TSV, '{"primaryAccession": "', "<uniprot><entry><name>"], ids=range(5)
)
def test_a_record_past_the_limit_is_refused_before_the_rest_is_read(start, monkeypatch):
    monkeypatch.setattr(limits, "RECORD_SIZE", 500_000)
    given = upload(start + "K" * 5_000_000)
    with pytest.raises(Refusal, match="record of more than 500,000"):
        list(read_proteins([given], print))
    assert given.stream.tell() < 1_500_000


@pytest.mark.parametrize("text", ["<uniprot><entry>" + "<a>" * 999, '{"primaryAccession":' + "[" * 999])
def test_deep_nesting_is_refused(text):
    with pytest.raises(Refusal, match="nested"):
        read(text)


@pytest.mark.parametrize("text", [XML, JSON], ids=["xml", "json"])
def test_a_record_of_too_many_items_is_refused(text, monkeypatch):
    monkeypatch.setattr(limits, "RECORD_NODES", 1000)
    with pytest.raises(Refusal, match="1,000 items"):
        read(
            text.replace("<protein>", "<a/>" * 2000).replace(
                '"comments": [', '"comments": [' + "0," * 200_000
            )
        )


def test_unpacking_is_limited(monkeypatch):
    with pytest.raises(Refusal, match="more than 100 bytes"):
        list(read_proteins([upload(gzip.compress(FASTA.encode() * 9), limit=100)], print))
    monkeypatch.setattr(limits, "UNPACKING_ALLOWANCE", 1000)
    with pytest.raises(Refusal, match="500 times its size"):
        read(gzip.compress(b"\n" * 3_000_000))
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as workbook:
        workbook.writestr("xl/workbook.xml", " " * 3_000_000)
    with pytest.raises(Refusal, match="limit for a workbook"):
        read(file.getvalue())
