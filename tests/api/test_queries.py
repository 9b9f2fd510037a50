"""No endpoint makes more queries for more rows."""

from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from annotation.curation.claims import claim_of
from annotation.curation.decisions import decide, undo
from annotation.jobs.kinds.submission import submit
from annotation.models.predictions import LocationPrediction
from annotation.models.reviews import Feedback
from annotation.models.runs import TrainedModel
from tests.api.callers import arguments, furnish, readable
from tests.curation.desk import Desk, account, finished


def queries(call, *args, **kwargs):
    with CaptureQueriesContext(connection) as captured:
        call(*args, **kwargs)
    return len(captured)


def test_reading_takes_as_many_queries_for_many_rows_as_for_few(world, admin):
    furnished = furnish(world)
    few = readable(furnished)
    for address in few.values():
        admin.get(address)  # what a process loads once does not count
    before = {name: queries(admin.get, address) for name, address in few.items()}

    for number, site in enumerate(world.annotation.predictions.order_by("pk")[1:20]):
        decision = decide(account(f"curator{number}"), [(site, 0)], "accepted")
        Feedback.objects.create(**claim_of(site), kind="right", state=["pending", "published"][number % 2])
        TrainedModel.objects.create(
            name=f"model{number}", task="sites", description={}, run=finished("train")
        )
        location = {"checksum": site.checksum, "score": 0.5, "result": furnished.location.result}
        LocationPrediction.objects.get_or_create(
            run=furnished.location.run, entry=site.entry, defaults=location
        )
    undo(furnished.user, decision)
    decide(furnished.user, [(furnished.review, 1)], "accepted", "on second thought too")
    furnished.submission = submit(
        world.fasta(*(protein.accession for protein in world.proteins[:5])).encode()
    )

    assert {name: queries(admin.get, address) for name, address in readable(furnished).items()} == before
    assert max(before.values()) <= 20, before
    # The lists that were long from the start:
    filled = arguments(furnished)
    for name in ("api-entries", "api-run-predictions", "api-unreviewed", "api-disagreements"):
        address = "http://testserver" + reverse(name, args=filled.get(name))
        assert queries(admin.get, address, limit=1) == queries(admin.get, address, limit=500)


def test_deciding_takes_as_many_queries_for_many_rows_as_for_few(curator):
    sites = list(Desk(entries=20).run.predictions.all())

    def cost(some):
        ids = [Feedback.objects.create(**claim_of(site), kind="right").pk for site in some]
        rows = {site.pk: 0 for site in some}
        return [
            queries(
                curator.post, "feedback/moderate/", rows=dict.fromkeys(ids, "pending"), verdict="declined"
            ),
            queries(curator.post, "decisions/sites/", 201, rows=rows, verdict="accepted"),
            queries(curator.post, f"decisions/{curator.response.json()['id']}/undo/", 201),
        ]

    assert cost(sites[:2]) == cost(sites[2:])
