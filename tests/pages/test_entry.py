import pytest
from django.contrib.auth.models import User
from msgspec.structs import replace

from annotation.browsing.reports import entry_report
from annotation.catalog.entries import store_proteins
from annotation.curation.decisions import Correction, decide
from annotation.models.predictions import Outcome, Prediction
from annotation.models.proteins import Entry
from learning.proteins import Feature


def report_of(accession, run=None):
    return entry_report(Entry.objects.get(pk=accession), run)


def test_a_training_protein_shows_its_held_out_prediction(client, world):
    origin = report_of(world.reviewed).origin
    assert origin.run == world.cross_validation.pk
    assert origin.fold is not None
    assert "a cross-validation that had not seen it" in client.get(f"/entry/{world.reviewed}/").text
    assert report_of(world.reviewed, run=world.annotation.pk).origin == origin


def test_without_a_cross_validation_a_training_protein_shows_no_prediction(client, world):
    accession = world.reviewed
    world.cross_validation.delete()
    text = client.get(f"/entry/{accession}/").text
    assert "No cross-validation has held this entry out" in text
    assert "Missed" not in text
    assert "FT lines" not in text


def test_every_kind_of_agreement_is_marked(client, world):
    protein = world.protein(world.reviewed)
    first, second, third, *others = report_of(protein.accession).annotation.sites
    curated = (
        Feature(first.feature, first.start, first.end, first.description, first.ligand),
        Feature(second.feature, second.start + 1, second.end + 1, second.description, second.ligand),
        Feature(third.feature, third.start, third.end, "Another role", "Another ligand"),
        Feature("MOTIF", 1, 2, "Overlooked"),
    )
    store_proteins([replace(protein, features=curated)])
    marked = {row.predicted: row.agreement for row in report_of(protein.accession).sites}
    assert marked == {
        first: "agreeing",
        second: "shifted",
        third: "differently described",
        None: "missed",
        **dict.fromkeys(others, "new"),
    }
    assert f"curated at {second.start + 1}" in client.get(f"/entry/{protein.accession}/").text


def test_a_feature_that_the_run_did_not_look_for_is_not_missed(client, world):
    run = world.cross_validation
    run.predictions.exclude(feature="ACT_SITE").delete()
    assert "Missed" in client.get(f"/entry/{world.reviewed}/").text
    run.parameters["features"] = ["ACT_SITE"]
    run.save()
    assert "Missed" not in client.get(f"/entry/{world.reviewed}/").text


def test_a_prediction_shows_its_rule_and_its_template(client, world):
    sites = report_of(world.unreviewed).annotation.sites
    site = next(site for site in sites if site.rule and site.template)
    text = client.get(f"/entry/{world.unreviewed}/").text
    assert f'Rule: in <a href="/family/{site.rule.family}/"' in text
    assert f"tree score {site.rule.score:.2f}" in text
    assert f"{site.template.accession}</a> at {site.template.start}" in text
    assert "Language model only" not in text


def test_a_site_that_rests_on_the_language_model_says_so(client, world):
    accession = world.unreviewed
    Prediction.objects.update(language_model_only=True, rule=None, template=None)
    for address in (f"/entry/{accession}/", f"/runs/{world.annotation.pk}/predictions/"):
        assert "Language model only" in client.get(address).text


def test_positions_are_never_laid_on_a_changed_sequence(client, world):
    protein = world.protein(world.unreviewed)
    store_proteins([replace(protein, sequence=protein.sequence[5:])])
    assert report_of(protein.accession).sites == []
    assert "The sequence has changed since run" in client.get(f"/entry/{protein.accession}/").text


def test_a_lost_site_is_shown(client, world):
    outcome = Outcome.objects.exclude(lost=[]).earliest("pk")
    assert outcome.lost[0]["message"] in client.get(f"/entry/{outcome.entry_id}/").text


@pytest.mark.parametrize("status", ["no homolog", "tree said no", "weak alignment", "residue lost"])
def test_silence_has_its_reason(client, world, status):
    accession = world.unreviewed
    Prediction.objects.all().delete()
    Outcome.objects.update(status=status)
    assert f"No site is predicted: {status}." in client.get(f"/entry/{accession}/").text


def test_ft_lines_follow_the_curators_decisions(world):
    curator = User.objects.create_user("curator", is_staff=True)
    predictions = world.annotation.predictions.filter(entry=world.unreviewed)
    accepted, rejected, corrected = [row for row in predictions.order_by("pk") if row.start == row.end][:3]
    decide(curator, [(accepted, 0)], "accepted")
    decide(curator, [(rejected, 0)], "rejected")
    decide(curator, [(corrected, 0)], "corrected", correction=Correction(start=corrected.start + 1))
    features = report_of(world.unreviewed).ft_lines.replace("\nFT" + " " * 19, " ").splitlines()
    checked = {line.split()[2] for line in features if "ECO:0000255" in line}
    assert checked == {str(accepted.start), str(corrected.start + 1)}
    assert sum("ECO:0000256" in line for line in features) == predictions.count() - 3


def test_the_features_of_an_unreviewed_entry_are_not_called_curated(client, world):
    protein = world.protein(world.unreviewed)
    store_proteins([replace(protein, features=(Feature("SITE", 3, 3, "Cleavage"),))])
    drawn = client.get(f"/entry/{protein.accession}/").context["drawn"]
    assert {track.source for track in drawn["tracks"]} == {"automatic", "predicted"}


def test_a_position_on_an_isoform_is_listed_but_not_drawn(client, world):
    protein = world.protein(world.reviewed)
    store_proteins([replace(protein, features=(Feature("SITE", 0, 0, "Cleavage", inexact="SIM_P1-2:32"),))])
    response = client.get(f"/entry/{protein.accession}/")
    assert "SIM_P1-2:32" in response.text
    assert all(track.source == "predicted" for track in response.context["drawn"]["tracks"])
