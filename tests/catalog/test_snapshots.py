import pytest
from msgspec.structs import replace

from annotation.catalog.entries import store_proteins
from annotation.catalog.snapshots import write_snapshot
from annotation.models.proteins import Entry
from annotation.models.runs import Run
from learning.proteins import Protein
from learning.records import Records
from learning.simulation import simulate

pytestmark = pytest.mark.django_db

REAL = Protein("Q00001", "MHSAKLDE", reviewed=True)


@pytest.fixture
def run():
    return Run.objects.create(kind=Run.Kind.TRAIN)


def frozen(run):
    return list(Records(Protein, run.folder / "snapshot"))


def test_a_snapshot_records_its_release_and_that_it_is_simulated(run):
    proteins = list(simulate(2, 5))
    store_proteins(proteins[:5], "first")
    store_proteins(proteins[5:], "second")
    assert write_snapshot(run, Entry.objects.all()) == 10
    assert frozen(run) == proteins
    assert Run.objects.values_list("release", "simulated").get() == ("first; second", True)


def test_simulated_and_withdrawn_proteins_are_not_frozen_with_real_ones(run):
    store_proteins(simulate(1, 5), "simulation")
    store_proteins([REAL, replace(REAL, accession="Q00002")], "2025_01")
    Entry.objects.filter(pk="Q00002").update(inactive="deleted")
    write_snapshot(run, Entry.objects.all())
    assert (frozen(run), run.release, run.simulated) == ([REAL], "2025_01", False)


def test_a_second_attempt_keeps_the_first_snapshot(run):
    store_proteins([REAL], "2025_01")
    write_snapshot(run, Entry.objects.all())
    store_proteins([replace(REAL, sequence="MAAA")], "2025_02")
    write_snapshot(run, Entry.objects.all())
    assert (frozen(run), run.release) == ([REAL], "2025_01")


def test_a_snapshot_of_nothing_is_empty_and_not_simulated(run):
    assert (write_snapshot(run, Entry.objects.all()), run.simulated) == (0, False)
