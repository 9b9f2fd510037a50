"""The input of a prediction: each protein once, with what else the user knows about it."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property

from msgspec import Struct
from msgspec.structs import replace

from annotation.formats.entries import Record
from annotation.formats.kinds import INTERPROSCAN_KINDS, PROTEIN_KINDS
from annotation.formats.proteins import read_records
from annotation.formats.sources import Input, Problem, Report, Source, open_source
from annotation.formats.taxa import Taxon, Taxonomy
from learning.annotations import Status
from learning.proteins import Protein

REPEATED = "repeated"


class Skipped(Struct, frozen=True, gc=False):
    """An input record that is no query, for the status table."""

    after: int  # this many queries
    status: str
    problem: Problem


class Queries:
    """To be iterated once. The taxonomy is asked for only when there is a taxon to resolve."""

    def __init__(
        self,
        inputs: Iterable[Input],
        report: Report,
        interproscan: Input | None = None,
        taxon: str = "",
        taxonomy: Callable[[], Taxonomy] | None = None,
        keep_text: bool = False,
    ) -> None:
        self.texts: dict[str, Record] = {}  # flat-file entries, until a writer takes them
        self.skipped: deque[Skipped] = deque()
        self._inputs, self._report, self._keep_text = inputs, report, keep_text
        self._load_taxonomy = taxonomy or (lambda: Taxonomy(()))
        self._sequences: dict[int, int] = {}  # hashes of id and sequence, which stay small for millions
        self._taxa: dict[tuple[int | None, str], Taxon | None] = {}
        self._taxon = self._taxonomy.resolve(taxon) if taxon.strip() else None
        if taxon.strip() and not self._taxon:
            report(Problem("", 0, f"the taxon {taxon[:200]!r} is unknown or ambiguous, and is not used"))
        self._scan = None
        if interproscan is not None:
            from annotation.formats.interproscan import Scan

            with open_source(interproscan, *INTERPROSCAN_KINDS) as source:
                self._scan = Scan(source, report)

    @cached_property
    def _taxonomy(self) -> Taxonomy:
        return self._load_taxonomy()

    def __iter__(self) -> Iterator[Protein]:
        for given in self._inputs:
            with open_source(given, *PROTEIN_KINDS) as source:
                yield from self.read(source)
        if self._scan:
            self._scan.report_unused()
        if unknown := [str(id_ or name) for (id_, name), taxon in self._taxa.items() if not taxon]:
            listed = ", ".join(unknown[:5]) + (f" and {len(unknown) - 5:,} more" if unknown[5:] else "")
            self._report(Problem("", 0, f"these taxa of the input are unknown, and are not used: {listed}"))

    def read(self, source: Source) -> Iterator[Protein]:
        record = None
        for record in read_records(source, self._keep_text):
            if isinstance(record, Problem):
                self._skip(record)
            elif self._is_new(record, source):
                protein = record.protein
                if record.text:
                    self.texts[protein.accession] = record
                if not protein.usable:
                    self._report(source.problem(record.line, protein.note, protein.accession))
                    yield protein
                else:
                    yield self._with_lineage(self._scan.apply(protein) if self._scan else protein)
        if record is None:
            raise source.refusal("holds no protein")

    def _is_new(self, record: Record, source: Source) -> bool:
        name, sequence = record.protein.accession, hash(record.protein.sequence)
        earlier = self._sequences.get(hash(name))
        if earlier is None:
            self._sequences[hash(name)] = sequence
        elif earlier == sequence:
            problem = source.problem(record.line, "the same as an earlier record", name)
            self.skipped.append(Skipped(len(self._sequences), REPEATED, problem))
        else:
            cause = "an earlier record has this id and another sequence, so this one is left out: rename it"
            self._skip(source.problem(record.line, cause, name))
        return earlier is None

    def _skip(self, problem: Problem) -> None:
        self.skipped.append(Skipped(len(self._sequences), Status.UNUSABLE.value, problem))
        self._report(problem)

    def _with_lineage(self, protein: Protein) -> Protein:
        """A protein's own taxon comes before that of the whole job."""
        if protein.lineage:
            return protein
        taxon = None
        if protein.taxon_id or protein.organism:
            key = (protein.taxon_id, protein.organism)
            if key not in self._taxa:
                resolve = self._taxonomy.resolve
                self._taxa[key] = resolve(str(protein.taxon_id or "")) or resolve(protein.organism)
            taxon = self._taxa[key]
        if not (taxon := taxon or self._taxon):
            return protein
        return replace(protein, lineage=taxon.lineage, taxon_id=protein.taxon_id or taxon.id)
