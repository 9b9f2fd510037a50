"""The tables. `proteins` is what was imported, `runs` and `predictions` what was computed, `reviews` what people said."""

from annotation.models import predictions, proteins, reviews, runs

__all__ = ["predictions", "proteins", "reviews", "runs"]
