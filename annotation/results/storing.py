"""Annotations into the tables: rows are made outside the transaction, and only written inside it."""

from collections import Counter

import msgspec

from annotation.catalog.rows import chunks, insert
from annotation.models.predictions import Outcome, Prediction, Rule
from annotation.models.runs import Run
from annotation.results.summaries import RunSummary
from learning.annotations import Annotation, RuleEvidence
from learning.evaluation.agreement import mark_sites
from learning.proteins import Protein

_OUTCOME = (
    "run_id", "entry_id", "checksum", "fold", "status", "lost", "families", "inferred", "homolog", "identity",
    "note",
)  # fmt: skip
_PREDICTION = (
    "run_id", "rule_id", "entry_id", "checksum", "feature", "start", "end", "residue", "description",
    "ligand", "ligand_id", "score", "tree_score", "template", "language_model_only", "agreement", "family",
    "organism",
)  # fmt: skip
_KEYS_PER_QUERY = 5000


class Rows:
    """The results of one step."""

    def __init__(self) -> None:
        self._outcomes: list[tuple[object, ...]] = []
        self._predictions: list[tuple[str, tuple[object, ...]]] = []  # each with its rule's key
        self._rules: dict[str, RuleEvidence] = {}
        self._statuses: Counter[str] = Counter()

    def add(self, protein: Protein, annotation: Annotation, fold: int | None = None) -> None:
        entry = (protein.accession, protein.checksum)
        self._statuses[annotation.status.value] += 1
        self._outcomes.append(
            (
                *entry, fold, annotation.status.value, _json(annotation.lost), _json(annotation.families),
                annotation.inferred, annotation.homolog, annotation.identity, annotation.note,
            )
        )  # fmt: skip
        agreements = {row.predicted: row.agreement.value for row in mark_sites(protein, annotation.sites)}
        for site in annotation.sites:
            rule = site.rule
            if rule:
                self._rules[rule.key] = rule
            row = (
                *entry, site.feature, site.start, site.end, site.residue, site.description, site.ligand,
                site.ligand_id, site.score, rule and rule.score, site.template and _json(site.template),
                site.language_model_only, agreements[site],
                rule.family if rule else next(iter(annotation.families), ""), protein.organism,
            )  # fmt: skip
            self._predictions.append((rule.key if rule else "", row))

    def store(self, run: Run, summary: RunSummary) -> None:
        rules = ((run.pk, *msgspec.structs.astuple(rule)) for rule in self._rules.values())
        insert(Rule, ("run_id", *RuleEvidence.__struct_fields__), rules)
        ids: dict[str, int] = {}
        for keys in chunks(self._rules, _KEYS_PER_QUERY):
            ids.update(run.rules.filter(key__in=keys).values_list("key", "pk"))
        insert(Outcome, _OUTCOME, ((run.pk, *row) for row in self._outcomes))
        insert(Prediction, _PREDICTION, ((run.pk, ids.get(key), *row) for key, row in self._predictions))
        summary.count(self._statuses, len(self._predictions))


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()
