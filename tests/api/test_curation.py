"""Feedback, queues and decisions."""

import json

from annotation.models.reviews import Decision, Review
from tests.api.callers import Caller


def seen(*rows):
    return {row["id"]: row["version"] for row in rows}


def test_a_curator_works_off_the_queue_and_downloads_what_was_accepted(desk, curator):
    first, second, third = curator.all("queues/unreviewed/", feature="ACT_SITE")
    made = curator.post(
        "decisions/sites/", 201, rows=seen(first, second), verdict="accepted", reason="conserved"
    )
    assert (made["size"], made["curator"]) == (2, "cleo")
    curator.post("decisions/sites/", 201, rows=seen(third), verdict="corrected", start=11)
    assert curator.all("queues/unreviewed/", feature="ACT_SITE") == []
    assert len(curator.all("reviews/", decision=made["id"])) == 2
    lines = curator.get("accepted/uniprot/").decode()
    assert (lines.count("ACT_SITE        10"), lines.count("ACT_SITE        11")) == (2, 1)
    assert lines.count("ECO:0000255") == 3
    assert curator.get("accepted/tsv/", entry="Q00003").count(b"\n") == 2


def test_deciding_while_paging_skips_nothing(desk, curator):
    page, decided = curator.get("queues/unreviewed/", limit=2), 0
    while True:
        decided += curator.post("decisions/sites/", 201, rows=seen(*page["results"]), verdict="rejected")[
            "size"
        ]
        if not page["next"]:
            break
        page = curator.get(page["next"])
    assert decided == 6


def test_the_second_of_two_curators_gets_a_conflict_and_overwrites_nothing(desk, curator):
    row, other = curator.all("queues/unreviewed/")[:2]
    Caller(desk.ada).post("decisions/sites/", 201, rows=seen(row), verdict="rejected", reason="lost His")
    refused = curator.post("decisions/sites/", 409, rows=seen(row, other), verdict="accepted")
    assert "rejected by ada" in refused["detail"]
    assert list(Review.objects.values_list("verdict", flat=True)) == ["rejected"]
    curator.post(
        "decisions/sites/", 201, rows=seen(curator.get(f"predictions/{row['id']}/")), verdict="accepted"
    )


def test_a_decision_on_a_rule_is_undone_and_stays_in_the_history(desk, curator):
    made = curator.post(f"decisions/rules/{desk.site().rule_id}/", 201, verdict="rejected")
    review = curator.all("reviews/")[0]
    assert (made["size"], len(curator.all("queues/unreviewed/"))) == (3, 3)
    undo = curator.post(f"decisions/{made['id']}/undo/", 201, reason="too hasty")
    curator.post(f"decisions/{made['id']}/undo/", 409)
    assert len(curator.all("queues/unreviewed/")) == 6
    assert curator.all("decisions/", limit=1) == [undo, made | {"undone_by_id": undo["id"]}]
    history = curator.get(f"reviews/{review['id']}/")["history"]
    assert [(each["verdict"], each["reason"]) for each in history] == [
        ("open", "too hasty"),
        ("rejected", ""),
    ]


def test_a_verdict_is_changed_after_its_run_is_gone(desk, curator, admin):
    curator.post("decisions/sites/", 201, rows={desk.site().pk: 0}, verdict="accepted")
    admin.delete(f"runs/{desk.run.pk}/", 204)
    [review] = curator.all("reviews/", stale="false")
    curator.post(
        "decisions/reviews/", 201, rows={review["id"]: review["ruling"]["version"]}, verdict="rejected"
    )
    assert Review.objects.get().verdict == "rejected"


def test_what_was_rejected_is_offered_nowhere(desk, curator, visitor):
    curator.post(
        "decisions/sites/", 201, rows={desk.site().pk: 0, desk.site("P00001").pk: 0}, verdict="rejected"
    )
    curator.post(
        "decisions/locations/", 201, rows=seen(*curator.all("queues/locations/")), verdict="rejected"
    )
    entry = visitor.get("entries/Q00001/")
    assert [review["claim"]["feature"] for review in entry.pop("reviews")] == ["LOCATION", "ACT_SITE"]
    assert "Proton acceptor" not in json.dumps(entry)
    assert entry["location"] is None
    assert [row["agreement"] for row in visitor.get("entries/P00001/")["sites"]] == ["missed", "agreeing"]
    assert visitor.all(f"runs/{desk.run.pk}/predictions/", entry="Q00001", feature="ACT_SITE") == []
    assert visitor.all(f"runs/{desk.location.run_id}/locations/") == []
    assert curator.all("queues/disagreements/") == []


def test_an_impossible_correction_changes_nothing(desk, curator):
    refused = curator.post("decisions/sites/", 400, rows={desk.site().pk: 0}, verdict="corrected", start=999)
    assert "1 to 40" in refused["detail"]
    assert not Decision.objects.exists()


def test_feedback_shows_only_once_published_and_never_with_its_address(
    desk, visitor, curator, settings, mailoutbox
):
    settings.SENDS_MAIL = True
    said = {"kind": "elsewhere", "start": 11, "pubmed_id": 25219509, "email": "sender@example.org"}
    sent = visitor.post(f"predictions/{desk.site().pk}/feedback/", 201, **said)
    status = visitor.response["Location"]
    assert visitor.get("entries/Q00001/")["feedback"] == []
    [waiting] = curator.all("feedback/")
    assert (waiting["prediction_id"], waiting["proposed_start"]) == (desk.site().pk, 11)

    moderation = {"rows": {waiting["id"]: waiting["state"]}, "verdict": "published", "reason": "Thank you."}
    moderated = curator.post("feedback/moderate/", **moderation)
    curator.post("feedback/moderate/", 409, **moderation)
    curator.post("decisions/sites/", 201, rows={desk.site().pk: 0}, verdict="corrected", start=11)
    followed, entry = visitor.get(status), visitor.get("entries/Q00001/")
    assert (followed["feedback"]["reply"], followed["ruling"]["corrected_start"]) == ("Thank you.", 11)
    assert entry["feedback"] == moderated
    assert "example.org" not in json.dumps([sent, waiting, followed, entry])
    assert sent["token"] not in json.dumps([waiting, entry])
    assert sent["token"] in mailoutbox[0].body


def test_feedback_is_given_on_a_location_and_on_a_missing_site_up_to_a_limit(desk, visitor):
    sent = visitor.post(
        f"locations/{desk.location.pk}/feedback/", 201, kind="elsewhere", location="Cytoplasm"
    )
    assert sent["feedback"]["proposed_location"] == "Cytoplasm"
    for status in [201] * 19 + [429]:
        visitor.post("entries/q00002/feedback/", status, feature="DISULFID", start=18, end=30)
