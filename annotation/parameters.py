"""The site predictor's settings as people give them, in a command, a form or the API."""

from collections.abc import Iterable, Mapping
from typing import Any

import msgspec
from msgspec.structs import replace

from learning.errors import Refusal
from learning.proteins import FEATURE_KEYS
from learning.sites.settings import Settings

_LIMITS = {
    "method": "combined or rules",
    "threshold": "a number from 0 to 1",
    "folds": "a whole number from 2 to 100",
    "split": "random or cluster",
    "seed": f"a whole number from 0 to {2**32 - 1}",
}


def parse_settings(parameters: Mapping[str, Any]) -> Settings:
    """A value that is None or empty takes its default."""
    given = {name: value for name, value in parameters.items() if value not in (None, "")}
    try:
        settings = msgspec.convert(given, Settings, strict=False)
    except msgspec.ValidationError as error:
        for name, limit in _LIMITS.items():
            if str(error).endswith(f"`$.{name}`"):
                raise Refusal(f"The {name} must be {limit}, not {given[name]}.") from None
        raise Refusal(f"The parameters are not valid: {error}.") from None
    keys = _names(settings.features)
    if unknown := [key for key in keys if key not in FEATURE_KEYS]:
        raise Refusal(f"{unknown[0]} is not a feature that is predicted: {', '.join(FEATURE_KEYS)} are.")
    features = tuple(key for key in FEATURE_KEYS if key in keys) or FEATURE_KEYS
    return replace(settings, families=_names(settings.families), features=features)


def parse_choices(method: str | None, threshold: float | str | None) -> dict[str, Any]:
    """Those arguments of `SiteModel.predict` that are not left to the model."""
    settings = parse_settings({"method": method, "threshold": threshold})
    choices = {"method": settings.method if method else None, "threshold": settings.threshold}
    return {name: value for name, value in choices.items() if value is not None}


def _names(texts: Iterable[str]) -> tuple[str, ...]:
    """Lists are typed with spaces or commas, in any letter case."""
    return tuple(dict.fromkeys(" ".join(texts).upper().replace(",", " ").replace(";", " ").split()))
