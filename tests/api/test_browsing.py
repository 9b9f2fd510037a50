"""What anyone can read: entries, families, runs and predictions."""

import pytest

from annotation.catalog.entries import store_proteins
from annotation.jobs.kinds.sites import launch_cross_validation
from annotation.jobs.steps import work_off
from annotation.models.predictions import Prediction
from annotation.models.runs import Run
from annotation.results.comparison import compare_runs
from annotation.results.summaries import summary_of
from tests.curation.desk import SEQUENCE, Desk, protein


def test_the_root_leads_to_the_current_runs_and_the_documentation(world, visitor):
    overview = visitor.get("")
    assert overview["cross_validation"] == world.cross_validation.pk
    assert overview["annotation"] == world.annotation.pk
    assert overview["models"] == {"sites": world.model.name}
    assert overview["imported"]["simulated"] == len(world.proteins)
    assert visitor.get(overview["schema"])["openapi"] == "3.1.0"


def test_a_search_accounts_for_each_identifier_and_finds_words(desk, visitor):
    matches = visitor.get("search/", q="q00001, Q99999 ipr000002")["matches"]
    assert [[entry["accession"] for entry in match["entries"]] for match in matches] == [["Q00001"], [], []]
    assert matches[2]["family"]["accession"] == "IPR000002"
    assert len(visitor.get("search/", q="made-up kinase")["entries"]["rows"]) == 4


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ({}, "P00001 Q00001 Q00002 Q00003"),
        ({"reviewed": "true"}, "P00001"),
        ({"family": "ipr000001", "reviewed": "false"}, "Q00001 Q00002 Q00003"),
        ({"family": "IPR000002"}, "Q00003"),
    ],
)
def test_entries_are_listed_by_accession(desk, visitor, query, expected):
    assert [entry["accession"] for entry in visitor.all("entries/", limit=2, **query)] == expected.split()


def test_an_entry_has_its_curated_and_predicted_sites_side_by_side(desk, visitor):
    entry = visitor.get("entries/p00001-2/")
    assert entry["protein"]["sequence"] == SEQUENCE
    shifted, agreeing = entry["sites"]
    assert (shifted["agreement"], shifted["predicted"]["start"], shifted["curated"]["start"]) == (
        "shifted",
        10,
        11,
    )
    assert shifted["predicted"]["rule"]["text"] == "PF00001 = yes"
    assert shifted["stored"] == {"id": desk.site("P00001").pk, "verdict": ""}
    assert agreeing["predicted"]["rule"] is None
    assert "FT   ACT_SITE        10" in entry["uniprot_features"]


def test_every_key_is_there_at_any_depth_even_with_its_default(desk, visitor):
    entry = visitor.get("entries/P00001/")
    assert entry["protein"]["features"][0]["ligand"] == ""
    assert entry["annotation"]["sites"][1]["rule"] is None


def test_an_unknown_or_ambiguous_accession_says_so(visitor):
    store_proteins(
        [protein(accession, secondary_accessions=("P99999",)) for accession in ("Q00001", "Q00002")]
    )
    assert "Q00001, Q00002" in visitor.get("entries/P99999/", 400)["detail"]
    assert "P12345" in visitor.get("entries/P12345/", 404)["detail"]


def test_a_run_that_has_not_seen_an_entry_is_not_answered_for_by_another(desk, visitor):
    assert visitor.get("entries/Q00001/", run=desk.run.pk)["location"]["result"]["location"] == "Nucleus"
    visitor.get("entries/P00001/", 404, run=desk.run.pk)


def test_a_family_leads_to_its_trees_and_machines(world, visitor):
    first = visitor.get("families/")["results"][0]["accession"]
    target = visitor.get(f"families/{first.lower()}/")["targets"][0]
    assert 0 < target["counts"]["recall"] <= 1
    address = f"families/{first}/targets/{target['number']}/"
    learned = visitor.get(address)
    assert learned["target"] == target["target"]
    assert learned["tree"]["positives"] > 0
    mark = learned["rules"][0]["marks"][0]
    profile = visitor.get(f"families/{first}/machines/{mark['machine']}/")
    column = profile["frequencies"][mark["first"]]
    assert profile["letters"][column.index(max(column))] in mark["residues"]
    visitor.get(f"families/{first}/targets/999/", 404)

    pynini = pytest.importorskip("pynini")
    assert (
        pynini.Fst.read_from_string(visitor.get(f"{address}machines/{mark['machine']}/")).num_states() > 100
    )


def test_a_cross_validation_has_the_figures_of_its_page(world, visitor):
    run = visitor.get(f"runs/{world.cross_validation.pk}/")
    counts = summary_of(world.cross_validation).evaluation.features[0].methods["combined"].counts
    served = run["evaluation"]["features"][0]["methods"]["combined"]["counts"]
    assert (served["tp"], served["precision"]) == (counts.tp, counts.precision)
    assert (run["state"], run["active"], run["simulated"], run["failures"]) == ("finished", False, True, {})
    families = visitor.all(f"runs/{run['id']}/families/")
    assert sum(row["counts"]["tp"] for row in families) >= counts.tp > 0
    assert [each["id"] for each in visitor.all("runs/", kind="train")] == [world.training.pk]


def test_only_curators_are_told_why_a_run_failed(visitor, curator):
    cause = "No such file: /srv/private"
    run = Run.objects.create(kind="train", state="failed", message=cause)
    run.steps.create(label="IPR000001", state="failed", message=cause)
    assert curator.get(f"runs/{run.pk}/")["failures"] == {"IPR000001": cause}
    assert curator.all("runs/")[0]["message"] == cause
    public = visitor.get(f"runs/{run.pk}/")
    assert list(public["failures"]) == ["IPR000001"]
    assert "private" not in str([public, visitor.all("runs/")])


def test_two_runs_are_compared_down_to_their_sites(world, visitor):
    other = work_off(launch_cross_validation({"method": "rules", "features": ["ACT_SITE"], "folds": 2}))
    expected = compare_runs(world.cross_validation, other)
    compared = visitor.get(
        "runs/compare/", before=world.cross_validation.pk, after=other.pk, change="vanished"
    )
    assert compared["vanished"] == expected.vanished > 50
    assert compared["settings"]["method"] == ["combined", "rules"]
    following = visitor.get(compared["changes"]["next"])["changes"]["results"]
    assert all(
        change["after"] is None and change not in compared["changes"]["results"] for change in following
    )
    assert "before" in visitor.get("runs/compare/", 400, before=world.training.pk, after=other.pk)["fields"]


@pytest.mark.parametrize("sort", ["-score", "score", "family", "feature", "taxon"])
def test_the_cursor_meets_every_prediction_once_although_scores_tie(visitor, sort):
    run = Desk(entries=12).run
    paged = visitor.all(f"runs/{run.pk}/predictions/", sort=sort, limit=5)
    assert paged == visitor.get(f"runs/{run.pk}/predictions/", sort=sort)["results"]
    assert sorted(row["id"] for row in paged) == sorted(run.predictions.values_list("pk", flat=True))


def test_predictions_are_filtered(desk, visitor):
    def found(**query):
        rows = visitor.all(f"runs/{desk.run.pk}/predictions/", **query)
        return [(row["accession"], row["site"]["feature"]) for row in rows]

    assert found(taxon="Metazoa", min_score=0.9) == [("Q00003", "ACT_SITE")]
    assert found(entry="q00002", feature="BINDING") == [("Q00002", "BINDING")]
    assert found(rule=desk.site().rule_id, family="IPR000002") == [("Q00003", "ACT_SITE")]


def test_a_prediction_on_an_earlier_sequence_is_not_listed(desk, visitor):
    store_proteins([protein("Q00001", sequence="M" + SEQUENCE)])
    assert {row["accession"] for row in visitor.all(f"runs/{desk.run.pk}/predictions/")} == {
        "Q00002",
        "Q00003",
    }


def test_a_cursor_on_a_row_that_is_gone_does_not_start_the_list_again(desk, visitor):
    page = visitor.get(f"runs/{desk.run.pk}/predictions/", limit=2)
    Prediction.objects.filter(pk=page["results"][-1]["id"]).delete()
    assert "after" in visitor.get(page["next"], 400)["fields"]
