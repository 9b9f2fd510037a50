"""Predictions inside UniProtKB flat-file entries."""

import re
from collections.abc import Iterator

from Bio.Data.IUPACData import protein_weights
from Bio.SeqUtils.CheckSum import crc64

from annotation.formats.entries import Record
from annotation.formats.flatfile import MONTHS
from annotation.formats.ftlines import feature_lines, ft_lines, wrap
from learning.annotations import Annotation, Site
from learning.proteins import EXPERIMENTAL, FEATURE_KEYS, Feature, Protein

_WATER = 18.0153
_UNKNOWN_WEIGHT = 128.0  # of an average amino acid, for X and the ambiguous codes
# The first of these that a signature's accession holds tells its database.
_DATABASES = {
    ":FF:": "FunFam", "G3DSA:": "Gene3D", "PTHR": "PANTHER", "PIRSF": "PIRSF", "SSF": "SUPFAM",
    "SFLD": "SFLD", "TIGR": "NCBIfam", "NF": "NCBIfam", "MF_": "HAMAP", "PF": "Pfam", "PS": "PROSITE",
    "PR": "PRINTS", "PD": "ProDom", "SM": "SMART", "cd": "CDD", "sd": "CDD",
}  # fmt: skip
_AFTER_COMMENTS = re.compile(r"^(?:CC   -----|(?:DR|PE|KW|FT|SQ)   )", re.MULTILINE)


def annotated_entry(
    protein: Protein, annotation: Annotation, model: str, original: Record | None, evidence: str
) -> str:
    """The original entry, or else a minimal one, with the predictions that it does not have already."""
    curated = (original.protein if original else protein).features
    text = original.text if original else "".join(_minimal_entry(protein))
    sites = [site for site in annotation.sites if not any(_repeats(site, feature) for feature in curated)]
    if original and not sites:
        return text
    added = f"{len(sites)} feature{'s' * (len(sites) != 1)}"
    caution = _comment(f"CAUTION: sitepred model {model} added {added} with evidence {evidence}.")
    head, mark, rest = text.partition("\nSQ   ")
    text = f"{head}\n{ft_lines(sites, evidence)}{mark[1:]}{rest}"
    return _AFTER_COMMENTS.sub(lambda match: caution + match[0], text, count=1)


def _repeats(site: Site, feature: Feature) -> bool:
    if site.feature != feature.key:
        return False
    same_place = (site.start, site.end) == (feature.start, feature.end)
    if feature.key in ("ACT_SITE", "DISULFID"):
        return same_place
    if site.start > feature.end or site.end < feature.start:
        return False
    if feature.key == "BINDING":  # one residue can bind several ligands, but "substrate" may be any of them
        return site.ligand == feature.ligand or "substrate" in (site.ligand, feature.ligand)
    return site.target == feature.target or (same_place and feature.key != "MOD_RES")


def _minimal_entry(protein: Protein) -> Iterator[str]:
    """What is known of a protein that did not come as a flat file."""
    accession, sequence = _word(protein.accession), protein.sequence
    # Imported again, a reviewed entry would count as having no other sites than those listed.
    status = "Reviewed;" if protein.reviewed and protein.known_keys == FEATURE_KEYS else "Unreviewed;"
    yield f"ID   {_word(protein.identifier) or accession:<23} {status:<11}{len(sequence):>10} AA.\n"
    yield wrap("AC   ", " ".join(f"{_word(each)};" for each in (accession, *protein.secondary_accessions)))
    if day := protein.created:
        section = "Swiss-Prot" if protein.reviewed else "TrEMBL"
        yield f"DT   {day.day:02}-{MONTHS[day.month - 1]}-{day.year}, integrated into UniProtKB/{section}.\n"
    if name := " ".join(protein.name.replace(";", ",").split()):
        yield f"DE   {'RecName' if protein.reviewed else 'SubName'}: Full={name};\n"
    if protein.fragment:
        yield "DE   Flags: Fragment;\n"
    if protein.organism:
        yield f"OS   {' '.join(protein.organism.split())}.\n"
    if protein.lineage:
        yield from _lineage_lines(protein.lineage)
    if protein.taxon_id:
        yield f"OX   NCBI_TaxID={protein.taxon_id};\n"
    if protein.locations:
        places = (each.name + f" {{{EXPERIMENTAL}}}" * each.experimental for each in protein.locations)
        yield _comment(f"SUBCELLULAR LOCATION: {'. '.join(places)}.")
    if protein.interpro is not None:  # any DR line would say that the families are known
        yield from _reference_lines(protein)
    yield from map(feature_lines, protein.features)
    weight = sum(protein_weights.get(residue, _UNKNOWN_WEIGHT) - _WATER for residue in sequence) + _WATER
    yield f"SQ   SEQUENCE   {len(sequence)} AA;  {weight:.0f} MW;  {crc64(sequence)[4:]} CRC64;\n"
    for start in range(0, len(sequence), 60):
        yield "     " + " ".join(re.findall(".{1,10}", sequence[start : start + 60])) + "\n"
    yield "//\n"


def _comment(text: str) -> str:
    return wrap("CC       ", text).replace("CC       ", "CC   -!- ", 1)


def _reference_lines(protein: Protein) -> Iterator[str]:
    yield from (f"DR   GO; {term}; -; -.\n" for term in protein.go_terms)
    yield from (f"DR   InterPro; {entry}; -.\n" for entry in protein.interpro or ())
    for signature in protein.signatures or ():
        if database := next((name for sign, name in _DATABASES.items() if sign in signature), None):
            yield f"DR   {database}; {signature.removeprefix('G3DSA:')}; -.\n"


def _lineage_lines(lineage: tuple[str, ...]) -> Iterator[str]:
    """A taxon's name is never split between lines, since Biopython would read two taxa."""
    text = " ".join(("; ".join(lineage) + ".").split())
    yield from (f"OC   {line}\n" for line in re.findall(r" ?(.{1,74}(?:;|\.$)|.+?(?:;|$))", text))


def _word(text: str) -> str:
    return re.sub(r"[\s;]", "_", text)
