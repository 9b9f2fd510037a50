"""The API's addresses, which `benchmarks.pages` measures beside the pages."""


def api_addresses(before: int, run: int, annotation: int, token: str) -> dict[str, str]:
    """For two cross-validations, an annotation run and a submission."""
    from annotation.models.predictions import Prediction

    reviewed, unreviewed = (Prediction.objects.filter(run=pk).earliest("pk") for pk in (run, annotation))
    # The copies of a prediction sort after it, so this one stays half way down the list.
    ranked = Prediction.objects.filter(run=run).order_by("-score", "pk")
    middle = ranked[ranked.count() // 2]
    predictions = f"runs/{run}/predictions/"
    addresses = {
        "overview": "",
        "search by accession": f"search/?q={reviewed.entry_id.lower()}",
        "search by a word": "search/?q=simulated",
        "entries, half way": f"entries/?after={middle.entry_id}",
        "unreviewed entries": "entries/?reviewed=false",
        "a family's members": f"entries/?family={reviewed.family}",
        "entry": f"entries/{reviewed.entry_id}/",
        "families": "families/",
        "family": f"families/{reviewed.family}/",
        "tree": f"families/{reviewed.family}/targets/0/",
        "runs": "runs/",
        "cross-validation": f"runs/{run}/",
        "accuracy by family": f"runs/{run}/families/",
        "comparison": f"runs/compare/?before={before}&after={run}",
        "predictions": predictions,
        "predictions, half way": f"{predictions}?after={middle.pk}",
        "predictions of a feature": f"{predictions}?feature=ACT_SITE&min_score=0.5",
        "predictions of a family": f"{predictions}?family={reviewed.family}",
        "predictions of an entry": f"{predictions}?entry={reviewed.entry_id}",
        "prediction": f"predictions/{unreviewed.pk}/",
        "submission": f"submissions/{token}/",
        "review queue": "queues/unreviewed/",
        "disagreements": "queues/disagreements/",
    }
    return {f"API: {name}": f"/api/v1/{address}" for name, address in addresses.items()}
