"""What the site predictor says about a protein, as plain values."""

from enum import StrEnum

from msgspec import Struct
from msgspec.structs import replace

from learning.proteins import Protein, Target


class Status(StrEnum):
    PREDICTED = "predicted"
    NO_HOMOLOG = "no homolog"
    TREE_SAID_NO = "tree said no"
    WEAK_ALIGNMENT = "weak alignment"
    RESIDUE_LOST = "residue lost"
    UNUSABLE = "unusable input"


class RuleEvidence(Struct, frozen=True, gc=False):
    """The path of a decision tree that expects the site."""

    key: str  # unique in its model
    family: str
    text: str  # the conditions, in words
    true_positives: int
    false_positives: int
    score: float  # the Wilson score


class TemplateEvidence(Struct, frozen=True, gc=False):
    """The nearest curated homolog that has the site, and how the query aligns to it."""

    accession: str
    start: int  # of the site, in the template
    end: int
    identity: float  # a fraction
    experimental: bool
    query_window: str  # the aligned residues around the site's first one, with "-" for gaps
    template_window: str
    window_site: int  # the index of that residue in both windows


class Site(Struct, frozen=True, omit_defaults=True, gc=False):
    """A predicted feature. Positions are 1-based and inclusive; a DISULFID's are its pair."""

    feature: str
    start: int
    end: int
    residue: str  # the residues of the range, or of the pair
    description: str
    ligand: str
    ligand_id: str
    score: float
    rule: RuleEvidence | None = None
    template: TemplateEvidence | None = None
    language_model_only: bool = False

    @property
    def target(self) -> Target:
        return Target(self.feature, self.description, self.ligand)


class LostSite(Struct, frozen=True, gc=False):
    """A catalytic residue that the family has and this protein lacks."""

    feature: str
    description: str
    position: int | None  # None if the site lies outside the sequence, as in a fragment
    expected: str  # one-letter codes
    found: str  # "-" if it is deleted, and empty if it lies outside
    template: str
    message: str  # "nucleophile Ser expected, Ala found: possibly inactive"


class Annotation(Struct, frozen=True, omit_defaults=True, gc=False):
    """The result for one input protein."""

    protein: str
    status: Status
    sites: tuple[Site, ...] = ()  # in sequence order
    lost: tuple[LostSite, ...] = ()
    families: tuple[str, ...] = ()  # those whose trees were asked
    inferred: bool = False  # whether families and signatures came from homologs
    homolog: str = ""  # the nearest training protein
    identity: float = 0.0  # to that homolog, over the whole query
    note: str = ""


class HeldOut(Struct, frozen=True, gc=False):
    """A protein of a cross-validation, with what each method said without having seen it.

    The annotations keep sites far below the thresholds, so that curves can be drawn.
    """

    protein: Protein  # with its curated features
    fold: int
    group: str  # its cluster of homologs: the unit that a bootstrap resamples
    trees: tuple[tuple[Target, float], ...]  # each target that a tree was asked about; 0 is "no"
    rules: Annotation
    best_hit: Annotation
    combined: Annotation | None  # None in a run of the rules alone
    thresholds: dict[str, float]  # by feature key, for the run's own method in this fold

    @property
    def annotation(self) -> Annotation:
        """By the run's own method."""
        return self.combined or self.rules

    @property
    def predicted(self) -> Annotation:
        """That annotation, with only the sites that reach their thresholds."""
        sites = (site for site in self.annotation.sites if site.score >= self.thresholds[site.feature])
        return replace(self.annotation, sites=tuple(sites))
