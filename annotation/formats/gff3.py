"""Predictions as GFF3 on protein coordinates, with Sequence Ontology types."""

import re
from collections.abc import Iterator
from urllib.parse import quote

from learning.annotations import Annotation, Site
from learning.proteins import AUTOMATIC, Protein

# The ontology's disulfide_bond is obsolete. A bond is two modified residues that share an ID.
_TYPES = {
    "ACT_SITE": "catalytic_residue",
    "BINDING": "polypeptide_ligand_contact",
    "SITE": "polypeptide_region",
    "DISULFID": "post_translationally_modified_region",
    "MOD_RES": "post_translationally_modified_region",
    "MOTIF": "polypeptide_motif",
    "REGION": "polypeptide_region",
}
_RESERVED = re.compile(r"[\x00-\x1f\x7f%;=&,]")


def gff3_header(model: str) -> str:
    return f"##gff-version 3\n# sitepred model {_escape(model)}\n"


def gff3_lines(
    protein: Protein, annotation: Annotation, model: str, evidence: str = AUTOMATIC
) -> Iterator[str]:
    if not annotation.sites:
        return
    seqid = quote(protein.accession, safe=":^*$@!+?|").replace("~", "%7E")
    yield f"##sequence-region {seqid} 1 {len(protein.sequence)}\n"
    for number, site in enumerate(annotation.sites, 1):
        attributes = _attributes(site, f"{protein.accession}:site{number}", model, evidence)
        kind, places = _TYPES[site.feature], [(site.start, site.end)]
        if site.feature == "DISULFID":
            places = [(position, position) for position in sorted({site.start, site.end})]
        for start, end in places:
            yield f"{seqid}\tsitepred\t{kind}\t{start}\t{end}\t{site.score:.4f}\t.\t.\t{attributes}\n"
    yield "###\n"


def _attributes(site: Site, identifier: str, model: str, evidence: str) -> str:
    attributes = {
        "ID": identifier,
        "Name": site.feature,
        "Note": site.description,
        "Dbxref": site.ligand_id.removeprefix("ChEBI:"),
        "ligand": site.ligand,
        "residue": site.residue,
        "family": site.rule.family if site.rule else "",
        "template": site.template.accession if site.template else "",
        "language_model_only": "true" if site.language_model_only else "",
        "evidence": evidence,
        "model": model,
    }
    return ";".join(f"{name}={_escape(value)}" for name, value in attributes.items() if value)


def _escape(value: str) -> str:
    return _RESERVED.sub(lambda match: f"%{ord(match[0]):02X}", value)
