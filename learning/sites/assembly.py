"""Putting a model together from a training set and the rules of its families."""

import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import msgspec

from fsm.compiled import Ints
from learning.progress import Progress
from learning.proteins import Protein
from learning.records import Records
from learning.sites.calibration import calibrate, rehearse
from learning.sites.folds import INNER_FOLDS, Folds
from learning.sites.rulebook import RuleBook, write_rulebook
from learning.sites.settings import FORMAT, LANGUAGE_THRESHOLD, Description, Settings
from learning.sites.templates import Templates, write_templates


@dataclass(frozen=True)
class TrainingSet:
    snapshot: Records[Protein]
    folds: Folds
    numbers: Ints
    clusters: Mapping[int, tuple[str, ...]]  # the family of each protein that is in no InterPro entry
    rules: Callable[[int | None], Iterable[tuple[tuple[str, ...], msgspec.Raw]]]  # without an inner fold

    def with_clusters(self, progress: Progress) -> Iterator[tuple[Protein, tuple[str, ...]]]:
        for done, number in enumerate(self.numbers.tolist()):
            progress(done, len(self.numbers))
            yield self.snapshot[number], self.clusters.get(number, ())


def write_model(
    folder: Path,
    training: TrainingSet,
    settings: Settings,
    calibrated: bool,
    embeddings: Path,
    progress: Progress,
) -> None:
    """A model that is not `calibrated` serves the rules alone."""
    write_templates(training.with_clusters(progress), settings.features, folder / "templates")
    write_rulebook(training.rules(None), folder / "rules")
    templates = Templates(folder / "templates")
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        inner_rules = []
        for inner in range(INNER_FOLDS if calibrated else 0):
            write_rulebook(training.rules(inner), Path(scratch, str(inner)))
            inner_rules.append(RuleBook(Path(scratch, str(inner))))
        rehearsals = rehearse(
            training.snapshot,
            training.numbers,
            training.folds,
            templates,
            inner_rules,
            settings.seed,
            progress,
        )
    calibrator, thresholds = calibrate(rehearsals, settings, progress)
    calibrator.save(folder / "calibrator")
    if settings.asks_language_model and calibrated:
        from learning.language.embedding import Embedder
        from learning.sites.language import SecondOpinion

        embedder = Embedder(settings.language_model, embeddings)
        SecondOpinion.fit(rehearsals, calibrator, templates, embedder, settings.seed, progress).save(
            folder / "language"
        )
        thresholds["ACT_SITE"] = LANGUAGE_THRESHOLD
    simulated = training.snapshot[training.numbers.item(0)].simulated
    description = Description(FORMAT, settings, len(training.numbers), simulated, thresholds)
    (folder / "description.json").write_bytes(msgspec.json.encode(description))
