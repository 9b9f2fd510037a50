"""UniProtKB XML."""

import datetime
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from annotation.formats import entries
from annotation.formats.documents import xml_records
from annotation.formats.entries import Record
from annotation.formats.features import KEY_BY_NAME, make_feature, modernize, write_location
from annotation.formats.sources import Problem, Source
from annotation.formats.taxa import canonical_lineage
from learning.proteins import Feature, Location, Protein

_MARKS = {"less than": "<", "greater than": ">", "uncertain": "?", "unknown": "?"}
# The locations that subcell.txt writes with a capital letter even after a comma.
_CAPITALIZED = (
    "Apicoplast membrane", "Cajal", "Cortical granule", "Cytoplasmic ribonucleoprotein", "Golgi",
    "Magnetosome lumen", "Midbody ring", "Stress granule",
)  # fmt: skip


def read_xml(source: Source) -> Iterator[Record | Problem]:
    for line, entry in xml_records(source, "entry"):
        try:
            yield _record(entry, line)
        except entries.RECORD_ERRORS as error:
            yield source.problem(line, entries.cause_of(error), _text(entry, "accession"))


def _record(entry: Element, line: int) -> Record:
    accession = _text(entry, "accession")
    sequence = "".join(_text(entry, "sequence").split()).upper()
    length = _attribute(entry, "sequence", "length")
    entries.check_entry(accession, sequence, int(length) if length else None)
    links = entry.findall("dbReference")
    references = entries.sort_references(
        (
            (
                link.attrib["type"],
                link.attrib["id"],
                _attribute(link, "property[@type='entry name']", "value"),
            )
            for link in links
        ),
        known=bool(links),
    )
    evidence = {each.attrib["key"]: _evidence(each) for each in entry.findall("evidence")}
    taxon = _attribute(entry, "organism/dbReference[@type='NCBI Taxonomy']", "id")
    names = (_text(entry, f"organism/name[@type='{kind}']") for kind in ("scientific", "common", "synonym"))
    features = (each for each in entry.findall("feature") if each.get("type") in KEY_BY_NAME)
    protein = Protein(
        accession=accession,
        sequence=sequence,
        identifier=_text(entry, "name"),
        name=_text(entry, "protein/recommendedName/fullName")
        or _text(entry, "protein/submittedName/fullName"),
        secondary_accessions=_texts(entry, "accession")[1:],
        created=_date(entry.get("created")),
        reviewed=entry.get("dataset") == "Swiss-Prot",
        fragment=bool(_attribute(entry, "sequence", "fragment")),
        organism=entries.organism_name(*names),
        taxon_id=entries.taxon_id(taxon) if taxon else None,
        lineage=canonical_lineage(_texts(entry, "organism/lineage/taxon")) or None,
        interpro=references.interpro,
        signatures=references.signatures,
        features=modernize((_feature(each, evidence) for each in features), len(sequence)),
        go_terms=references.go_terms,
        locations=entries.merge_locations(_locations(entry, evidence)),
    )
    return Record(protein, line, references.interpro_names, _date(entry.get("modified")))


def _evidence(element: Element) -> str:
    code, link = element.attrib["type"], element.find("source/dbReference")
    if link is not None:
        return f"{code}|{link.attrib['type']}:{link.attrib['id']}"
    reference = _attribute(element, "source", "ref")
    return f"{code}|Ref.{reference}" if reference else code


def _codes(element: Element, evidence: dict[str, str]) -> list[str]:
    return [evidence.get(key, "") for key in element.get("evidence", "").split()]


def _feature(element: Element, evidence: dict[str, str]) -> Feature:
    positions = [
        _MARKS.get(each.get("status", ""), "") + each.get("position", "")
        for each in element.findall("location/*")
    ]
    location = write_location(positions[0], positions[-1], _attribute(element, "location", "sequence"))
    chebi = _attribute(element, "ligand/dbReference", "id")
    qualifiers = {
        "note": element.get("description", ""),
        "ligand": _text(element, "ligand/name"),
        "ligand_id": f"ChEBI:{chebi}" if chebi else "",
        "ligand_label": _text(element, "ligand/label"),
        "ligand_note": _text(element, "ligand/note"),
        "evidence": ", ".join(_codes(element, evidence)),
    }
    return make_feature(KEY_BY_NAME[element.attrib["type"]], location, qualifiers)


def _locations(entry: Element, evidence: dict[str, str]) -> Iterator[Location]:
    isoforms = entry.findall("comment/isoform")
    displayed = [
        _text(each, "name") for each in isoforms if _attribute(each, "sequence", "type") == "displayed"
    ]
    for comment in entry.findall("comment[@type='subcellular location']"):
        if entries.is_canonical(_text(comment, "molecule"), displayed):
            for place in comment.findall("subcellularLocation"):
                first, *inner = _texts(place, "location")
                codes = (code for each in place.findall("location") for code in _codes(each, evidence))
                yield entries.location(", ".join([first, *map(_inner_name, inner)]), codes)


def _inner_name(name: str) -> str:
    """The flat file's "Plastid, chloroplast" is two elements here, each with a capital letter."""
    keeps_capital = name.startswith(_CAPITALIZED) or not name[1:2].islower()
    return name if keeps_capital else name[0].lower() + name[1:]


def _text(element: Element, path: str) -> str:
    return (element.findtext(path) or "").strip()


def _texts(element: Element, path: str) -> tuple[str, ...]:
    return tuple((each.text or "").strip() for each in element.findall(path))


def _attribute(element: Element, path: str, name: str) -> str:
    found = element.find(path)
    return "" if found is None else found.get(name, "")


def _date(text: str | None) -> datetime.date | None:
    return datetime.date.fromisoformat(text[:10]) if text else None
