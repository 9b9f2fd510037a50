"""What people have said about one entry."""

from msgspec import Struct

from annotation.models.proteins import Entry
from annotation.models.reviews import Feedback, Review, Verdict


class Panel(Struct, frozen=True):
    entry: Entry
    reviews: list[Review]  # one is stale if its checksum is not the entry's
    feedback: list[Feedback]  # only what a curator has published


def entry_panel(entry: Entry) -> Panel:
    reviews = Review.objects.filter(entry=entry).exclude(verdict=Verdict.OPEN).select_related("decision")
    feedback = Feedback.objects.filter(entry=entry).order_by("-pk")
    return Panel(
        entry,
        list(reviews.order_by("start", "end", "pk")),
        list(feedback.filter(state=Feedback.State.PUBLISHED)),
    )
