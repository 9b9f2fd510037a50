"""The parameters of a training or a cross-validation."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from learning.proteins import FEATURE_KEYS

Method = Literal["combined", "rules"]

FORMAT = 1  # of a model's folder

RULES_THRESHOLD = 0.70  # the paper's; `combined` chooses one per feature in training
LANGUAGE_THRESHOLD = 0.5  # of ACT_SITE with a language model, which is asked for to miss fewer
LOWEST_TREE_SCORE = 0.40  # the paper's curves start here, and weaker rules are not kept
LOWEST_SCORE = 0.05  # of the candidates that `combined` reports at all


class Settings(Struct, frozen=True, forbid_unknown_fields=True):
    method: Method = "combined"
    threshold: Annotated[float, Meta(ge=0, le=1)] | None = None
    folds: Annotated[int, Meta(ge=2, le=100)] = 4
    split: Literal["random", "cluster"] = "random"
    families: tuple[str, ...] = ()  # only the members of these InterPro entries; all proteins if empty
    features: tuple[str, ...] = FEATURE_KEYS
    seed: Annotated[int, Meta(ge=0, lt=2**32)] = 0
    include_unreviewed: bool = False
    sequence_only: bool = False  # hide the signatures and taxon of held-out proteins, as FASTA would
    language_model: str = ""  # an ESM-2 model's name or folder; none if empty
    release: str = ""  # of the input data; only recorded

    @property
    def asks_language_model(self) -> bool:
        return bool(self.language_model) and "ACT_SITE" in self.features


DEFAULTS = Settings()


class Description(Struct, frozen=True):
    """A model's account of itself."""

    format: int
    settings: Settings
    proteins: int
    simulated: bool
    thresholds: dict[str, float]  # of `combined`, by feature key
