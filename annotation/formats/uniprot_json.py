"""The JSON of UniProt's REST API: an entry, a page of results, or the results of an ID mapping."""

import datetime
from collections.abc import Iterator

import msgspec
from msgspec import Struct, field

from annotation.formats import entries
from annotation.formats.documents import json_records
from annotation.formats.entries import Record
from annotation.formats.features import KEY_BY_NAME, make_feature, modernize, write_location
from annotation.formats.sources import Problem, Source
from annotation.formats.taxa import canonical_lineage
from learning.proteins import FEATURE_KEYS, Feature, Location, Protein


class _Part(Struct, frozen=True, rename="camel"):
    """A part of an entry, with the API's keys."""


class _Evidence(_Part, frozen=True):
    evidence_code: str
    source: str = ""
    id: str = ""

    def __str__(self) -> str:
        source = self.id if self.source == "Reference" else f"{self.source}:{self.id}"
        return f"{self.evidence_code}|{source}" if self.id else self.evidence_code


class _Value(_Part, frozen=True):
    value: str = ""
    evidences: tuple[_Evidence, ...] = ()


class _Position(_Part, frozen=True):
    value: int | None = None
    modifier: str = "EXACT"

    def written(self, outside: str) -> str:
        if self.modifier == "UNKNOWN" or self.value is None:
            return "?"
        return {"OUTSIDE": outside, "UNSURE": "?"}.get(self.modifier, "") + str(self.value)


class _Range(_Part, frozen=True):
    start: _Position
    end: _Position
    sequence: str = ""  # an isoform


class _Ligand(_Part, frozen=True):
    name: str = ""
    id: str = ""
    label: str = ""
    note: str = ""


class _Feature(_Part, frozen=True):
    type: str
    location: _Range
    description: str = ""
    ligand: _Ligand = _Ligand()
    evidences: tuple[_Evidence, ...] = ()


class _Place(_Part, frozen=True):
    location: _Value = _Value()


class _Isoform(_Part, frozen=True):
    name: _Value = _Value()
    isoform_sequence_status: str = ""


class _Comment(_Part, frozen=True):
    molecule: str = ""
    subcellular_locations: tuple[_Place, ...] = ()
    isoforms: tuple[_Isoform, ...] = ()


class _Property(_Part, frozen=True):
    key: str
    value: str = ""


class _Link(_Part, frozen=True):
    database: str
    id: str
    properties: tuple[_Property, ...] = ()


class _Name(_Part, frozen=True):
    full_name: _Value = _Value()


class _Description(_Part, frozen=True):
    recommended_name: _Name = _Name()
    submission_names: tuple[_Name, ...] = (_Name(),)
    flag: str = ""


class _Organism(_Part, frozen=True):
    scientific_name: str = ""
    common_name: str = ""
    synonyms: tuple[str, ...] = ()
    taxon_id: int | None = None
    lineage: tuple[str, ...] = ()


class _Audit(_Part, frozen=True):
    first_public_date: datetime.date | None = None
    last_annotation_update_date: datetime.date | None = None


class _Sequence(_Part, frozen=True):
    value: str = ""
    length: int | None = None


class _Inactive(_Part, frozen=True):
    inactive_reason_type: str = ""
    merge_demerge_to: tuple[str, ...] = ()

    def __str__(self) -> str:
        successors = f" into {', '.join(self.merge_demerge_to)}" if self.merge_demerge_to else ""
        return self.inactive_reason_type.lower() + successors


class _Entry(_Part, frozen=True):
    primary_accession: str
    entry_type: str = ""
    secondary_accessions: tuple[str, ...] = ()
    identifier: str = field(default="", name="uniProtkbId")
    entry_audit: _Audit = _Audit()
    protein_existence: str = ""
    organism: _Organism = _Organism()
    protein_description: _Description = _Description()
    comments: tuple[_Comment, ...] = ()
    features: tuple[_Feature, ...] = ()
    links: tuple[_Link, ...] = field(default=(), name="uniProtKBCrossReferences")
    sequence: _Sequence = _Sequence()
    inactive_reason: _Inactive | None = None


def read_json(source: Source) -> Iterator[Record | Problem]:
    for number, value in enumerate(json_records(source), 1):
        fields = value.get("to", value) if isinstance(value, dict) else value
        try:
            entry = msgspec.convert(fields, _Entry, strict=False)
            if reason := entry.inactive_reason:
                cause = f"the entry is inactive: {reason}"
                yield Problem(source.name, 0, cause, entry.primary_accession, inactive=True)
            else:
                yield _record(entry)
        except (msgspec.ValidationError, *entries.RECORD_ERRORS) as error:
            accession = fields.get("primaryAccession") if isinstance(fields, dict) else None
            yield source.problem(0, str(error)[:200], str(accession or f"record {number}"))


def _record(entry: _Entry) -> Record:
    sequence = entry.sequence.value.upper()
    entries.check_entry(entry.primary_accession, sequence, entry.sequence.length)
    links = (
        (
            link.database,
            link.id,
            next((each.value for each in link.properties if each.key == "EntryName"), ""),
        )
        for link in entry.links
    )
    references = entries.sort_references(links, known=bool(entry.links))
    features = modernize(
        (_feature(each) for each in entry.features if each.type.lower() in KEY_BY_NAME), len(sequence)
    )
    organism, description = entry.organism, entry.protein_description
    # A request for chosen fields leaves out the others without a trace, so what is absent is unknown.
    whole = bool(entry.protein_existence and entry.entry_audit.first_public_date)
    protein = Protein(
        accession=entry.primary_accession,
        sequence=sequence,
        identifier=entry.identifier,
        name=description.recommended_name.full_name.value or description.submission_names[0].full_name.value,
        secondary_accessions=entry.secondary_accessions,
        created=entry.entry_audit.first_public_date,
        reviewed="Swiss-Prot" in entry.entry_type,
        fragment="fragment" in description.flag.lower(),
        organism=entries.organism_name(organism.scientific_name, organism.common_name, *organism.synonyms),
        taxon_id=entries.taxon_id(organism.taxon_id) if organism.taxon_id else None,
        lineage=canonical_lineage(organism.lineage) or None,
        interpro=references.interpro if whole else references.interpro or None,
        signatures=references.signatures if whole else references.signatures or None,
        features=features,
        known_keys=tuple(key for key in FEATURE_KEYS if whole or any(each.key == key for each in features)),
        go_terms=references.go_terms,
        locations=entries.merge_locations(_locations(entry.comments)),
    )
    absent = () if whole else (name for name in Protein.__struct_fields__ if not getattr(protein, name))
    updated = entry.entry_audit.last_annotation_update_date
    return Record(protein, 0, references.interpro_names, updated, lacking=frozenset(absent))


def _feature(feature: _Feature) -> Feature:
    place, ligand = feature.location, feature.ligand
    qualifiers = {
        "note": feature.description,
        "ligand": ligand.name,
        "ligand_id": ligand.id,
        "ligand_label": ligand.label,
        "ligand_note": ligand.note,
        "evidence": ", ".join(map(str, feature.evidences)),
    }
    location = write_location(place.start.written("<"), place.end.written(">"), place.sequence)
    return make_feature(KEY_BY_NAME[feature.type.lower()], location, qualifiers)


def _locations(comments: tuple[_Comment, ...]) -> Iterator[Location]:
    isoforms = (isoform for comment in comments for isoform in comment.isoforms)
    displayed = [each.name.value for each in isoforms if each.isoform_sequence_status == "Displayed"]
    for comment in comments:
        if entries.is_canonical(comment.molecule, displayed):
            for place in comment.subcellular_locations:
                if place.location.value:
                    yield entries.location(place.location.value, map(str, place.location.evidences))
