"""The parameters of a localization training or evaluation, and a model's account of itself."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

FORMAT = 1  # of a model's folder

Method = Literal["goasvm", "interprogosvm", "pairprosvm", "fusionsvm", "ensemble"]
Vector = Literal["1-0", "tf", "isf", "tf-isf"]
Postprocessing = Literal["none", "vector-norm", "geometric-mean"]

METHOD_NAMES: dict[str, str] = {
    "goasvm": "GOASVM",
    "interprogosvm": "InterProGOSVM",
    "pairprosvm": "PairProSVM",
    "fusionsvm": "FusionSVM",
    "ensemble": "Ensemble",
}

# The methods that read each kind of evidence.
HOMOLOG_METHODS = ("goasvm", "ensemble")
SIGNATURE_METHODS = ("interprogosvm", "fusionsvm")
PROFILE_METHODS = ("pairprosvm", "fusionsvm")
EMBEDDING_METHODS = ("ensemble",)


class Settings(Struct, frozen=True, forbid_unknown_fields=True):
    method: Method | None = None  # None is the best one that the data allows
    vector: Vector = "tf"
    postprocessing: Postprocessing = "vector-norm"
    homologs: Annotated[int, Meta(ge=1, le=50)] = 10  # whose GO terms are pooled; the chapter takes 1
    by_accession: bool = False  # use a protein's own GO terms where it has some
    max_identity: Annotated[float, Meta(gt=0, le=1)] | None = None  # leave out nearer homologs in evaluation
    folds: Annotated[int, Meta(ge=2, le=100)] = 5
    leave_one_out: bool = False
    split: Literal["random", "cluster"] = "random"  # `cluster` keeps homologs in one fold
    seed: Annotated[int, Meta(ge=0, lt=2**32)] = 0
    language_model: str = ""  # the ensemble's ESM-2 model, by name or folder; the default one if empty


class Description(Struct, frozen=True):
    format: int
    method: Method
    locations: tuple[str, ...]
    proteins: int  # that it was trained on
    settings: Settings
    simulated: bool = False
    release: str = ""  # of the labels
    language_model_fingerprint: str = ""  # of the weights that made its embeddings
