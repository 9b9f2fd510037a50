"""All the evidence on a batch of queries: one table of candidate sites, from templates and from rules."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fsm.alphabet import Sequences
from fsm.compiled import Floats, Ints
from fsm.search import Hits, search_indexed
from learning.proteins import FEATURE_KEYS, Protein
from learning.sites.attributes import Traits
from learning.sites.plan import CLUSTER_PREFIX
from learning.sites.rulebook import Located, RuleBook, Verdict
from learning.sites.templates import Templates
from learning.sites.votes import EVIDENCE_NAMES, Place, gather_votes

SIGNIFICANT = 1e-3  # the E-value of a homolog
_WEAKEST_HIT = 10.0  # weaker hits still vote: an intact triad makes up for much
_TEMPLATES = 24  # for each stretch of a query
_GUIDES = 8  # the homologs that choose a rule's machine

RULE_NAMES = ("tree_score", "rule_score", "rule_support", "inferred")
COLUMNS = (*EVIDENCE_NAMES, *RULE_NAMES)
NONE = -1


class Places(NamedTuple):
    """The fields of `Place`, as a column each."""

    query: Ints
    key: Ints
    first: Ints
    last: Ints
    target: Ints
    second_target: Ints
    hit: Ints  # NONE without a template
    unit: Ints
    allowed: Ints
    best_hit_unit: Ints


@dataclass
class Candidates:
    proteins: Sequence[Protein]
    sequences: Sequences
    hits: Hits
    verdicts: list[Verdict]
    inferred: list[bool]
    places: Places  # by query, key and position
    evidence: Floats  # a row per place, with COLUMNS
    located: dict[int, list[Located]]  # by row, the best rule first

    def column(self, name: str) -> Floats:
        return self.evidence[:, COLUMNS.index(name)]

    def add_places(self, added: Ints) -> Ints:
        """Make sure of a row for each (query, key, first, last, target), and return the rows."""
        table = np.stack(self.places, axis=1)
        blank = np.tile(np.array([NONE, NONE, NONE, 1, NONE], table.dtype), (len(added), 1))
        table = np.concatenate([table, np.hstack([added.astype(table.dtype), blank])])
        query, key, first, last = table[:, :4].T.astype(np.int64)
        _, kept, rows = np.unique(
            query << 43 | key << 40 | first << 20 | last, return_index=True, return_inverse=True
        )
        self.places = Places(*np.ascontiguousarray(table[kept].T))
        self.evidence = np.concatenate([self.evidence, np.zeros((len(added), len(COLUMNS)), np.float32)])[
            kept
        ]
        self.located = {rows.item(row): found for row, found in self.located.items()}
        return rows[len(rows) - len(added) :]


def gather(
    proteins: Sequence[Protein],
    templates: Templates,
    rules: RuleBook,
    labels: tuple[Ints, Ints] | None = None,
) -> Candidates:
    """With `labels`, a query does not see the templates that share its own."""
    texts = [protein.sequence if protein.usable else "" for protein in proteins]
    sequences = Sequences.pack(texts)
    hits = search_indexed(
        sequences,
        templates.sequences,
        templates.index,
        top=_TEMPLATES,
        max_evalue=_WEAKEST_HIT,
        labels=labels,
    )
    table, votes = gather_votes(sequences, hits, templates.sequences, templates.sites)
    evidence = np.hstack([votes, np.zeros((len(votes), len(RULE_NAMES)), np.float32)])

    bounds, significant = (
        hits.bounds.tolist(),
        np.where(hits.evalue <= SIGNIFICANT, hits.reference, NONE).tolist(),
    )
    verdicts, inferred, guides = [], [], []
    for query, protein in enumerate(proteins):
        homologs = [
            templates.record(number)
            for number in significant[bounds[query] : bounds[query + 1]][:_GUIDES]
            if number != NONE
        ]
        families, signatures = protein.interpro if protein.usable else (), protein.signatures
        inferred.append(families is None and bool(homologs))
        if families is None and (source := next((each for each in homologs if each.signatures), None)):
            families, signatures = source.families, signatures or source.signatures
        traits = Traits.of(families, signatures, protein.lineage)
        clusters = [
            name for each in homologs[:1] for name in each.families if name.startswith(CLUSTER_PREFIX)
        ]
        verdicts.append(rules.ask((*(families or ()), *clusters), traits))
        guides.append([each.accession for each in homologs])

    candidates = Candidates(proteins, sequences, hits, verdicts, inferred, Places(*table.T), evidence, {})
    _add_rules(
        candidates,
        list(rules.locate(sequences, texts, [each.expected for each in verdicts], guides)),
        templates,
    )
    return candidates


def _add_rules(candidates: Candidates, located: list[Located], templates: Templates) -> None:
    # Of rules with one score, one that names the role comes first.
    located.sort(key=lambda each: (each.expectation.score, each.expectation.target), reverse=True)
    added = [
        (each.query, FEATURE_KEYS.index(each.expectation.target.key), each.first, each.last, templates.target_numbers[each.expectation.target])
        for each in located
    ]  # fmt: skip
    for row, each in zip(
        candidates.add_places(np.array(added, np.int32).reshape(-1, 5)).tolist(), located, strict=True
    ):
        candidates.located.setdefault(row, []).append(each)
    rows, places = list(candidates.located), candidates.places
    candidates.column("rule_score")[rows] = [
        found[0].expectation.score for found in candidates.located.values()
    ]
    candidates.column("rule_support")[rows] = [found[0].mark.support for found in candidates.located.values()]
    candidates.column("inferred")[:] = np.array(candidates.inferred, bool)[places.query]
    candidates.column("tree_score")[:] = [
        candidates.verdicts[query].scores.get(templates.targets[target], NONE)
        for query, target in zip(places.query.tolist(), places.target.tolist(), strict=True)
    ]


assert Places._fields == Place._fields
