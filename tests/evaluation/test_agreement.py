import pytest

from learning.evaluation.agreement import compare_sites, mark_sites
from tests.evaluation.held_out import curated, held_out, random_run, site

DONOR = curated("ACT_SITE", 20, label="Proton donor")


@pytest.mark.parametrize(
    ("features", "sites", "marks"),
    [
        ([DONOR], [site("ACT_SITE", 20, label="Proton donor")], ["agreeing"]),
        ([DONOR], [site("ACT_SITE", 20, label="Nucleophile")], ["differently described"]),
        ([DONOR], [site("ACT_SITE", 30, label="Proton donor")], ["shifted"]),
        ([DONOR], [site("ACT_SITE", 31, label="Proton donor")], ["missed", "new"]),
        ([DONOR], [site("ACT_SITE", 21, label="Nucleophile")], ["missed", "new"]),
        ([DONOR], [site("SITE", 20, label="Proton donor")], ["new", "missed"]),
        ([DONOR], [site("ACT_SITE", at, label="Proton donor") for at in (19, 20)], ["new", "agreeing"]),
        (
            [curated("BINDING", at, label="ATP") for at in (5, 6)],
            [site("BINDING", 5, 6, "ATP")],
            ["agreeing"],
        ),
        ([curated("BINDING", 5, 9, "ATP")], [site("BINDING", 7, 11, "ATP")], ["shifted"]),
        ([curated("DISULFID", 2, 50)], [site("DISULFID", 2, 90)], ["shifted"]),
        ([curated("DISULFID", 2, 90)], [site("DISULFID", 30, 50)], ["missed", "new"]),
        ([curated("REGION", 1, 30, "Disordered")], [], []),
    ],
)
def test_sites_are_marked_against_the_curated_ones(features, sites, marks):
    assert [row.agreement for row in mark_sites(held_out(features).protein, sites)] == marks


def test_every_predicted_site_gets_one_row():
    for one in random_run(0):
        rows = mark_sites(one.protein, one.rules.sites)
        assert sorted(id(row.predicted) for row in rows if row.predicted) == sorted(map(id, one.rules.sites))


def test_two_runs_differ_by_sites_that_appeared_moved_or_vanished():
    before = [site("ACT_SITE", 5, score=0.8), site("ACT_SITE", 30), site("BINDING", 60, label="ATP")]
    after = [site("ACT_SITE", 5, score=0.9), site("ACT_SITE", 32), site("BINDING", 61, label="GTP")]
    changes = compare_sites("P1", before, after)
    assert [(change.kind, change.before, change.after) for change in changes] == [
        ("moved", before[1], after[1]),
        ("vanished", before[2], None),
        ("appeared", None, after[2]),
    ]
