"""The parameters of a localization training or evaluation."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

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


class Settings(Struct, frozen=True, forbid_unknown_fields=True):
    method: Method | None = None  # None is the best one that the data allows
    vector: Vector = "tf"
    postprocessing: Postprocessing = "vector-norm"
    homologs: Annotated[int, Meta(ge=1, le=50)] = 10  # whose GO terms are pooled; the chapter takes 1
    by_accession: bool = False  # use a protein's own GO terms where it has some
    max_identity: Annotated[float, Meta(gt=0, le=1)] | None = None  # leave out nearer homologs in evaluation
    folds: Annotated[int, Meta(ge=2, le=100)] = 5
    leave_one_out: bool = False
    seed: Annotated[int, Meta(ge=0, lt=2**32)] = 0
    language_model: str = ""  # the ensemble's ESM-2 model, by name or folder; the default one if empty
