"""Resolving a user's taxon against the imported entries and NCBI's taxonomy."""

from functools import lru_cache

from annotation.catalog.counts import revision
from annotation.formats.taxa import Taxon, Taxonomy, canonical_lineage
from annotation.models import catalog
from annotation.models.proteins import Organism


def resolver() -> Taxonomy:
    """Kept in memory until the next import."""
    return _resolver(revision())


@lru_cache(maxsize=1)
def _resolver(revision: int) -> Taxonomy:
    organisms = Organism.objects.order_by("key").values_list("taxon_id", "name", "lineage")
    return Taxonomy(organisms, fallback=lru_cache(maxsize=50_000)(_from_taxdump))


def _from_taxdump(text: str) -> Taxon | None:
    """A scientific name outranks other taxa's synonyms. A name that several taxa share stays unresolved."""
    ids = catalog.TaxonName.objects.filter(name=text.lower().replace("\0", " ")).values("taxon_id")
    nodes = list(catalog.Taxon.objects.filter(pk__in=ids))
    nodes = [node for node in nodes if node.name.lower() == text.lower()] or nodes
    if len(nodes) != 1:
        return None
    node: catalog.Taxon | None = nodes[0]
    names: dict[int, str] = {}
    while node and node.pk not in names:  # the root is its own parent
        names[node.pk] = node.name
        node = catalog.Taxon.objects.filter(pk=node.parent).first()
    return Taxon(nodes[0].name, nodes[0].pk, canonical_lineage(reversed(names.values())))
