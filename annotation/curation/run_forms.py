"""The forms from which admins launch runs. A valid one has `launch`, which may still raise `Refusal`."""

import re
from typing import Any, get_args

import msgspec
from django import forms
from django.contrib.auth.models import User

from annotation.curation.filters import FEATURE_CHOICES
from annotation.formats.sources import Upload
from annotation.models.runs import Run
from learning import language
from learning.localization import settings as localization
from learning.sites import settings as sites

_SITES = sites.Settings()
_LOCALIZATION = localization.Settings()


class RunForm(forms.Form):
    """A field that is left empty takes the default of the run's settings."""

    def launch(self, owner: User) -> Run:
        raise NotImplementedError

    def _given(self) -> dict[str, Any]:
        return {name: value for name, value in self.cleaned_data.items() if value not in (None, "", [])}


class FilesField(forms.FileField):
    class widget(forms.FileInput):
        allow_multiple_selected = True

    def clean(self, data: Any, initial: Any = None) -> list[Any]:
        return [forms.FileField.clean(self, file, initial) for file in data or [None]]


class ImportForm(RunForm):
    files = FilesField(  # type: ignore[assignment]  # Django moves a field out of the attribute's way
        help_text="UniProtKB entries (flat file, XML, JSON, TSV, Excel), InterPro lists, NCBI taxonomy, "
        "GO files or FASTA, packed or not. Each is recognised by its content."
    )

    def launch(self, owner: User) -> Run:
        from annotation.jobs.kinds.importing import launch_import

        return launch_import(self.cleaned_data["files"], owner)


class DownloadForm(RunForm):
    query = forms.CharField(
        label="UniProtKB query",
        max_length=2000,
        help_text="As on uniprot.org. The enolases are: xref:interpro-IPR000941 AND reviewed:true",
    )

    def launch(self, owner: User) -> Run:
        from annotation.jobs.kinds.importing import launch_download

        return launch_download(self.cleaned_data["query"], owner)


def _seed() -> forms.IntegerField:
    return forms.IntegerField(required=False, min_value=0, max_value=2**32 - 1, initial=0)


def _folds(initial: int) -> forms.IntegerField:
    return forms.IntegerField(required=False, min_value=2, max_value=100, initial=initial)


class TrainingForm(RunForm):
    families = forms.CharField(
        required=False,
        max_length=20_000,
        help_text="InterPro ids, such as IPR000941. Empty for all proteins.",
    )
    features = forms.MultipleChoiceField(
        choices=FEATURE_CHOICES, initial=_SITES.features, widget=forms.CheckboxSelectMultiple
    )
    method = forms.ChoiceField(
        required=False,
        choices=[("combined", "Combined: rules and templates"), ("rules", "Rules alone, as in the paper")],
    )
    threshold = forms.FloatField(
        required=False,
        min_value=0,
        max_value=1,
        help_text=f"If empty, one is chosen for each feature; for rules alone, {sites.RULES_THRESHOLD:.2f}.",
    )
    seed = _seed()
    include_unreviewed = forms.BooleanField(
        label="Learn from unreviewed entries too",
        required=False,
        help_text="Their features are themselves predictions.",
    )
    language_model = forms.BooleanField(
        label="Add the language model",
        required=False,
        help_text="ESM-2 reaches proteins that have no curated homolog, and takes much longer.",
    )

    def clean_families(self) -> list[str]:
        return re.findall(r"[^\s,;]+", self.cleaned_data["families"].upper())

    def clean_language_model(self) -> str:
        return language.SITES_MODEL if self.cleaned_data["language_model"] else ""

    def launch(self, owner: User) -> Run:
        from annotation.jobs.kinds.sites import launch_training

        return launch_training(self._given(), owner)


class CrossValidationForm(TrainingForm):
    folds = _folds(_SITES.folds)
    split = forms.ChoiceField(
        required=False,
        choices=[("random", "Random"), ("cluster", "By cluster of homologs")],
        help_text="By cluster, no held-out protein has a close relative in training.",
    )
    sequence_only = forms.BooleanField(
        label="Predict from sequence alone",
        required=False,
        help_text="Hides the signatures and the taxon of held-out proteins, as a FASTA file would.",
    )

    field_order = ["families", "features", "folds", "split", "method", "threshold", "seed"]

    def launch(self, owner: User) -> Run:
        from annotation.jobs.kinds.sites import launch_cross_validation

        return launch_cross_validation(self._given(), owner)


class LocationTrainingForm(RunForm):
    labels = forms.FileField(
        required=False,
        help_text="A table with protein and location, and perhaps sequence and interpro. Without one: "
        "the imported Swiss-Prot entries that have one experimental location.",
    )
    method = forms.ChoiceField(
        required=False,
        choices=[("", "The best that the data allows"), *localization.METHOD_NAMES.items()],
        help_text="The ensemble stacks the language model with the GO terms of homologs.",
    )
    vector = forms.ChoiceField(
        label="GO vector",
        required=False,
        choices=[(name, name.upper()) for name in get_args(localization.Vector)],
        initial=_LOCALIZATION.vector,
    )
    postprocessing = forms.ChoiceField(
        label="Post-processing",
        required=False,
        choices=[
            (name, name.replace("-", " ").capitalize()) for name in get_args(localization.Postprocessing)
        ],
        initial=_LOCALIZATION.postprocessing,
    )
    homologs = forms.IntegerField(
        label="Homologs to pool", required=False, min_value=1, max_value=50, initial=_LOCALIZATION.homologs
    )
    seed = _seed()

    def launch(self, owner: User) -> Run:
        from annotation.jobs.kinds.localization import launch_training

        return launch_training(self._settings(), self._table("labels"), owner)

    def _settings(self) -> localization.Settings:
        given = {name: value for name, value in self._given().items() if name not in ("labels", "test")}
        return msgspec.convert(given, localization.Settings)

    def _table(self, name: str) -> Upload | None:
        file = self.cleaned_data[name]
        return Upload(file.name, file) if file else None


class LocationEvaluationForm(LocationTrainingForm):
    test = forms.FileField(
        label="Test set", required=False, help_text="A table like the labels. Without one: cross-validation."
    )
    folds = _folds(_LOCALIZATION.folds)
    max_identity = forms.FloatField(
        label="Leave out homologs above this identity",
        required=False,
        min_value=0.01,
        max_value=1,
        help_text="A fraction, such as 0.8. A protein's own entry is always left out.",
    )
    leave_one_out = forms.BooleanField(label="Leave one out, instead of folds", required=False)
    by_accession = forms.BooleanField(
        label="Use each protein's own GO terms",
        required=False,
        help_text="They restate its location, so the result is labelled as a look-up.",
    )

    field_order = ["labels", "test", "method", "vector", "postprocessing", "homologs", "folds", "seed"]

    def launch(self, owner: User) -> Run:
        from annotation.jobs.kinds.localization import launch_evaluation

        return launch_evaluation(self._settings(), self._table("labels"), self._table("test"), owner)


class AnnotationForm(RunForm):
    def launch(self, owner: User) -> Run:
        from annotation.jobs.kinds.sites import launch_annotation

        return launch_annotation(owner)


class LocalizationForm(RunForm):
    def launch(self, owner: User) -> Run:
        from annotation.jobs.kinds.localization import launch_localization

        return launch_localization(owner)
