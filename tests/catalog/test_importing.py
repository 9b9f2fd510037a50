import gzip
import io
import random
import sys
import tarfile
import threading
from contextlib import suppress

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command

from annotation.catalog import batches, checking
from annotation.catalog.counts import counts
from annotation.catalog.entries import load_proteins
from annotation.catalog.journal import turn
from annotation.catalog.reference import load_reference
from annotation.catalog.snapshots import write_snapshot
from annotation.catalog.taxa import resolver
from annotation.catalog.updates import Update
from annotation.formats import flatfile, sources
from annotation.formats.proteins import read_proteins
from annotation.jobs.control import delete, resume
from annotation.jobs.kinds.importing import launch_import, launch_import_of
from annotation.jobs.steps import work_off
from annotation.models.proteins import CuratedFeature, Entry, InterProEntry
from annotation.models.runs import Run, Step
from fsm.alphabet import spell
from learning.errors import Refusal
from learning.simulation import simulate

pytestmark = pytest.mark.django_db

ENTRY = """\
ID   TEST{0}_TESTO             Reviewed;           8 AA.
AC   Q{0:05}; P{0:05};
DT   03-FEB-2001, integrated into UniProtKB/Swiss-Prot.
DT   03-FEB-2001, sequence version 1.
DT   05-MAR-2024, entry version 9.
DE   RecName: Full=Test lipase;
OS   Testus ordinarius.
OC   Bacteria; Firmicutes.
OX   NCBI_TaxID=77;
CC   -!- SUBCELLULAR LOCATION: Secreted.
DR   GO; GO:0000001; F:testing; IDA:UniProtKB.
DR   InterPro; IPR000001; Test_lip.
DR   Pfam; PF00001; Test; 1.
FT   ACT_SITE        3
FT                   /note="Nucleophile"
FT   BINDING         2
FT                   /ligand="Zn(2+)"
SQ   SEQUENCE   8 AA;  900 MW;  0000000000000000 CRC64;
     MHSAKLDE
//
"""


def flat(*numbers):
    return "".join(map(ENTRY.format, numbers))


def gaf(*rows):
    line = (
        "UniProtKB\t{0}\t{0}\t\tGO:{1:07}\tGO_REF:1\tIEA\t\tP\t\t\tprotein\ttaxon:1\t20140101\tUniProt\t\t\n"
    )
    return "!gaf-version: 2.1\n" + "".join(line.format(*row) for row in rows)


def imported(*contents):
    files = [
        SimpleUploadedFile(f"file{number}", content.encode() if isinstance(content, str) else content)
        for number, content in enumerate(contents, 1)
    ]
    return work_off(launch_import(files))


def stored():
    return list(load_proteins(Entry.objects.all()))


@pytest.fixture
def small_pieces(monkeypatch):
    monkeypatch.setattr(sources, "_BLOCK", 1024)
    monkeypatch.setattr(flatfile, "_CHUNK_SIZE", 1)
    monkeypatch.setattr(checking, "CHUNKS_IN_A_PIECE", 1)


def test_the_command_reads_several_files_and_standard_input(tmp_path, monkeypatch):
    (tmp_path / "a.gz").write_bytes(gzip.compress(flat(1, 2).encode()))
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(flat(2, 3).encode())))
    messages = io.StringIO()
    call_command("import", tmp_path / "a.gz", "-", stderr=messages)
    assert "Entries: 3 added, 0 updated, 1 unchanged." in messages.getvalue()
    assert Entry.objects.get(pk="Q00001").release == "a.gz (as of 2024-03-05)"
    assert InterProEntry.objects.get().short_name == "Test_lip"
    assert list(Run.objects.get().folder.iterdir()) == []


def test_importing_again_updates_and_never_duplicates():
    imported(flat(1, 2))
    run = imported(flat(1) + flat(2).replace("Nucleophile", "Proton donor"))
    assert [run.summary[change] for change in ("added", "updated", "unchanged")] == [0, 1, 1]
    assert CuratedFeature.objects.count() == counts().sites == 4


def test_pieces_are_steps_and_keep_the_order_and_the_line_numbers_of_their_file(small_pieces):
    broken = flat(11).replace("8 AA.", "9 AA.")
    run = imported(flat(*range(1, 11)) + broken + flat(1).replace("Test lipase", "Later name"))
    assert run.steps.filter(stage="parsing").count() > 3
    assert (len(stored()), stored()[0].name, run.summary["broken"]) == (10, "Later name", 1)
    assert run.summary["problems"] == [
        "file1, line 201, Q00011: the sequence has 8 residues, but the entry says 9"
    ]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (flat(*range(2, 9))[:-40], "file2 is truncated"),
        (gzip.compress(flat(*range(2, 999)).encode())[:-30], "file2 is truncated"),
        (flat(2).replace("8 AA.", "9 AA."), "file2 has no record that can be imported"),
        (flat(*range(2, 9)) + flat(9).replace("Test lipase", "Test\0"), "NUL"),
    ],
    ids=["cut", "cut and compressed", "all broken", "NUL"],
)
def test_a_file_that_fails_as_a_whole_leaves_everything_as_it_was(small_pieces, content, cause):
    run = imported(flat(1), content)
    assert run.state == "failed"
    assert cause in run.message
    assert stored() == []


@pytest.mark.parametrize(
    ("content", "cause"),
    [("<html>502</html>", "HTML page"), ("", "is empty"), ("protein\tlocation\nA\tB\n", "localize train")],
)
def test_the_wrong_kind_of_file_is_refused_before_a_run_is_made(content, cause):
    with pytest.raises(Refusal, match=cause):
        imported(flat(1), content)
    assert not Run.objects.exists()


def test_a_missing_file_is_refused(tmp_path):
    with pytest.raises(Refusal, match="cannot be read"):
        launch_import([tmp_path / "absent.dat"])


def test_a_value_that_no_table_can_hold_breaks_its_record_only():
    run = imported(
        flat(1) + flat(2).replace("IPR000001", "IPR" + "1" * 40) + flat(3).replace("TEST3", "T" * 70)
    )
    assert (run.summary["added"], run.summary["broken"]) == (1, 2)


@pytest.mark.parametrize(
    "clean",
    [
        flat(1, 2),
        gaf(("A", 1), ("B", 2)),
        ">A\nMEEEF\n>B\nMKLVF\n",
        "Entry\tSequence\tSite\nA\tMEEF\tSITE 3\n",
    ],
    ids=["flat file", "GAF", "FASTA", "table"],
)
def test_no_mangled_file_crashes_a_step(clean):
    rng = random.Random(1)
    for _ in range(15):
        place = rng.randrange(len(clean))
        damage = rng.choice(["", "9" * 30, "\n", "\t", "é", "x" * 300, '"'])
        with suppress(Refusal):
            imported(clean[:place] + damage + clean[place + rng.randrange(4) :])
    assert Run.objects.filter(state="finished").exists()
    assert not Step.objects.filter(crashes__gt=0).exists()


def test_an_export_erases_nothing_that_it_has_no_column_for():
    imported(flat(1))
    [before] = stored()
    imported('Entry\tSequence\tActive site\nQ00001\tMHSAKLDE\tACT_SITE 3; /note="Nucleophile"\n')
    imported("Entry\tSequence\nQ00001\tMHSAKLDE\n")
    assert stored() == [before]
    imported("Entry\tSequence\tActive site\nQ00001\tMHSAKLDE\t\n")
    assert [(protein.reviewed, [f.key for f in protein.features]) for protein in stored()] == [
        (True, ["BINDING"])
    ]


def test_an_inactive_entry_stays_stored_but_trains_nothing():
    imported(flat(1, 2))
    run = imported(
        '{"entryType": "Inactive", "primaryAccession": "Q00001",'
        ' "inactiveReason": {"inactiveReasonType": "MERGED", "mergeDemergeTo": ["Q00002"]}}'
    )
    assert (run.summary["withdrawn"], run.summary["broken"]) == (1, 0)
    assert "Q00002" in Entry.objects.get(pk="Q00001").inactive
    assert write_snapshot(run, Entry.objects.all()) == 1


def test_proteins_from_no_file_are_imported_like_any_others():
    run = work_off(launch_import_of(simulate(2, 5), "simulation"))
    assert (run.summary["added"], stored()) == (10, list(simulate(2, 5)))


@pytest.fixture
def half_written(small_pieces, monkeypatch):
    write = Update.write

    def fail_after_one_batch(update):
        if Entry.objects.exists():
            raise OSError(28, "No space left on device")
        return write(update)

    with monkeypatch.context() as patch:
        patch.setattr(batches, "ROWS_IN_A_TRANSACTION", 4)
        patch.setattr(Update, "write", fail_after_one_batch)
        run = imported(flat(*range(1, 11)))
    assert run.state == "failed"
    assert 0 < counts().entries < 10
    return run


def test_the_pieces_of_a_file_share_their_transactions(small_pieces, monkeypatch):
    sizes, write = [], Update.write

    def counted(update):
        sizes.append((changes := write(update))["added"])
        return changes

    monkeypatch.setattr(Update, "write", counted)
    monkeypatch.setattr(batches, "ROWS_IN_A_TRANSACTION", 20)
    run = imported(flat(*range(1, 31)))
    assert run.steps.filter(stage="parsing").count() > 10
    assert (len(sizes), sum(sizes)) == (2, 30)
    assert InterProEntry.objects.get().short_name == "Test_lip"


def test_an_interrupted_import_resumes_and_counts_each_entry_once(half_written):
    with pytest.raises(Refusal, match="Resume it first"):
        delete(half_written)
    resume(half_written)
    assert (work_off(half_written).summary["added"], half_written.summary["unchanged"]) == (10, 0)
    delete(half_written)
    assert counts().entries == 10


def test_a_snapshot_never_sees_a_half_written_import(half_written):
    assert write_snapshot(Run.objects.create(kind=Run.Kind.TRAIN), Entry.objects.all()) == 10


def test_a_resumed_import_does_not_undo_a_later_one(half_written):
    imported(flat(10).replace("Test lipase", "Later name"))
    resume(half_written)
    work_off(half_written)
    assert (len(stored()), stored()[-1].name) == (10, "Later name")


def test_whoever_waits_for_a_turn_can_be_cancelled():
    calls = []

    def progress(done, total):
        calls.append(done)
        if len(calls) == 2:
            raise SystemExit

    def wait():
        with pytest.raises(SystemExit), turn(progress):
            calls.append("entered")

    with turn():
        waiter = threading.Thread(target=wait)
        waiter.start()
        waiter.join()
    assert calls == [0, 0]


def test_interpro_files_each_fill_in_their_own_fields():
    entry_list = (
        "ENTRY_AC\tENTRY_TYPE\tENTRY_NAME\nIPR000001\tDomain\tTest lipase\nIPR000002\tFamily\tTests\n"
    )
    imported(entry_list, "IPR000002::Tests::\n--IPR000001::Test lipase::\n", flat(1))
    assert InterProEntry.objects.values_list().get(pk="IPR000001") == (
        "IPR000001", "Test lipase", "Test_lip", "Domain", "IPR000002",
    )  # fmt: skip
    assert counts().families == 2


def test_fasta_and_gaf_files_join_the_reference_and_alter_no_entry():
    imported(flat(1, 2))
    before = stored()
    imported(">Q00001\nWWWWW\n>B\nMKLVF\n>A\nMEEEF\n", gaf(("B", 2), ("Q00001", 5), ("B", 3), ("B", 2)))
    reference = load_reference()
    rows = range(reference.sequences.size)
    assert {reference.accession(row): spell(reference.sequences.get(row)) for row in rows} == {
        "A": "MEEEF", "B": "MKLVF", "Q00001": "MHSAKLDE", "Q00002": "MHSAKLDE",
    }  # fmt: skip
    assert reference.terms("B") == ("GO:0000002", "GO:0000003", "GO:0000002")
    assert [reference.terms(name) for name in ("Q00001", "P00002", "A")] == [
        ("GO:0000005",),
        ("GO:0000001",),
        (),
    ]
    assert (reference.row("P00002"), reference.row("Q000021")) == (3, None)
    assert stored() == before


def test_importing_a_reference_again_replaces_what_it_mentions(data_folder):
    imported(">A\nMEEEF\n>B\nMKLVF\n", gaf(("A", 1), ("B", 2)))
    first = load_reference()
    imported(">B\nMKKKF\n", gaf(("B", 3)), gaf(("B", 4)))
    reference = load_reference()
    assert reference.version != first.version
    assert spell(reference.sequences.codes) == "MEEEFMKKKF"
    assert (reference.terms("A"), reference.terms("B")) == (("GO:0000001",), ("GO:0000003", "GO:0000004"))
    assert (counts().reference_sequences, counts().go_annotations) == (2, 3)
    assert len(list((data_folder / "reference").iterdir())) == 3


def test_unusable_and_contradicting_reference_sequences_are_reported():
    run = imported(">A\nMEEEF\n>A\nMEEEF\n>A\nMKLVF\n>B\n\n")
    assert [problem.split(":")[0] for problem in run.summary["problems"]] == [
        "file1, line 5, A",
        "file1, line 7, B",
    ]
    assert spell(load_reference().sequences.codes) == "MEEEF"


def test_the_ontology_brings_old_go_ids_up_to_date():
    ontology = (
        "format-version: 1.2\n\n[Term]\nid: GO:0000001\nname: one\nalt_id: GO:0000002\n\n"
        "[Term]\nid: GO:0000003\nname: three\nis_obsolete: true\nreplaced_by: GO:0000001\n\n"
        "[Term]\nid: GO:0000004\nname: four\nis_obsolete: true\n"
    )
    imported(gaf(("A", 2), ("A", 3), ("A", 4), ("A", 5)), "InterPro:IPR000001 Test > GO:one ; GO:0000002\n")
    imported(ontology)
    assert load_reference().terms("A") == ("GO:0000001", "GO:0000001", "GO:0000005")
    assert load_reference().interpro2go == {"IPR000001": ("GO:0000001",)}


def test_simulated_and_real_references_stay_apart():
    work_off(launch_import_of(simulate(1, 5), "simulation"))
    imported(flat(1), ">A\nMEEEF\n")
    assert (load_reference().sequences.size, load_reference(simulated=True).sequences.size) == (2, 5)
    assert load_reference(simulated=True).interpro2go == {"SIM_F00001": ("SIM_GO:00001",)}


def test_taxa_are_resolved_by_the_entries_and_then_by_the_taxdump():
    tables = {
        "merged.dmp": [(9, 4)],
        "names.dmp": [
            *(
                (n, name, "", "scientific name")
                for n, name in enumerate(["root", "Archaea", "Alius", "Alius rarus"], 1)
            ),
            (4, "odd one", "", "common name"),
        ],
        "nodes.dmp": [(1, 1, "no rank"), (2, 1, "domain"), (3, 2, "genus"), (4, 3, "species")],
    }
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w:gz") as tar:
        for name, rows in tables.items():
            text = "".join("\t|\t".join(map(str, row)) + "\t|\n" for row in rows).encode()
            member = tarfile.TarInfo(name)
            member.size = len(text)
            tar.addfile(member, io.BytesIO(text))
    imported(flat(1))
    assert (resolver().resolve("77").lineage, resolver().resolve("4")) == (("Bacteria", "Bacillota"), None)
    imported(archive.getvalue())
    for text in ("4", "9", "alius RARUS", "Odd one"):
        assert resolver().resolve(text).lineage == ("Archaea", "Alius", "Alius rarus")
    assert counts().taxa == 4
    imported(flat(2).replace("Bacteria; Firmicutes", "Archaea"))
    assert [Entry.objects.in_taxon(taxon).get().pk for taxon in ("firmicutes", "2")] == ["Q00001", "Q00002"]


@pytest.mark.parametrize(
    "name", ["current.dat.gz", "2022.xml.gz", "rest-search.json.gz", "field-name-headers.tsv"]
)
def test_real_files_are_stored_as_they_are_read(real_data, name):
    path = real_data / "formats" / "uniprot" / name
    assert work_off(launch_import([path])).state == "finished"
    read = {protein.accession: protein for protein in read_proteins([path], print)}
    assert {protein.accession: protein for protein in stored()} == read
