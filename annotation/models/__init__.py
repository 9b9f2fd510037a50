"""The tables.

`proteins` and `catalog` are what was imported, `runs` and `predictions` what was computed, and `reviews` what
people said.
"""

from annotation.models import catalog, predictions, proteins, reviews, runs

__all__ = ["catalog", "predictions", "proteins", "reviews", "runs"]
