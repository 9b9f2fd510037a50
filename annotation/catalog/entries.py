"""Proteins into the tables and back, without loss."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any

import msgspec
from django.db import transaction
from django.db.models import QuerySet
from msgspec.structs import replace

from annotation.catalog.counts import add_counts, set_count
from annotation.catalog.rows import chunks, insert
from annotation.models.proteins import (
    Clade,
    CuratedFeature,
    Entry,
    InterProEntry,
    Membership,
    NameWord,
    Organism,
    SecondaryAccession,
    words,
)
from learning.proteins import FEATURE_KEYS, SIMULATED_PREFIX, Feature, Location, Protein

BATCH = 1000  # entries in one transaction or query

_COLUMNS = (
    "accession", "sequence", "identifier", "name", "creation_date", "reviewed", "fragment", "organism",
    "taxon_id", "note", "usable", "secondary_accessions", "lineage", "interpro", "signatures", "known_keys",
    "go_terms", "locations",
)  # fmt: skip
_DERIVED = ("checksum", "name_key", "organism_key", "release", "inactive")
_LONGEST_CLADE = 200  # PostgreSQL cannot index long texts


def load_proteins(entries: QuerySet[Entry]) -> Iterator[Protein]:
    """Stream the entries, each once, by accession."""
    # Sorted here, because each database has its own idea of the order of texts.
    for accessions in chunks(sorted(set(entries.values_list("pk", flat=True))), BATCH):
        proteins = _load(accessions)
        yield from (proteins[accession] for accession in accessions)


def load_protein(entry: Entry) -> Protein:
    return _protein(entry, _features([entry.pk])[entry.pk])


def store_proteins(
    proteins: Iterable[Protein], release: str = "", lacking: Collection[str] = ()
) -> Counter[str]:
    """Add or update the entries, and count how many were added, updated and unchanged.

    `lacking` names the fields of `Protein` that their source says nothing about; see `merge`.
    """
    changes: Counter[str] = Counter()
    for batch in chunks(proteins, BATCH):
        with transaction.atomic():
            changes += _store_batch(batch, release, lacking)
    return changes


def merge(stored: Protein, new: Protein, lacking: Collection[str] = ()) -> Protein:
    """What the new record says, and the stored one's word on whatever the new one is silent about."""
    silent = [name for name in new.__struct_fields__ if name in lacking or getattr(new, name) is None]
    new = replace(new, **{name: getattr(stored, name) for name in silent if name != "features"})
    kept = set(stored.known_keys) - set(new.known_keys)
    if not kept or new.sequence != stored.sequence:  # stored positions mean nothing on another sequence
        return new
    features = [feature for feature in stored.features if feature.key in kept] + list(new.features)
    known_keys = tuple(key for key in FEATURE_KEYS if key in kept or key in new.known_keys)
    if Counter(features) == Counter(stored.features):
        return replace(new, features=stored.features, known_keys=known_keys)
    features.sort(key=lambda feature: feature.start)
    return replace(new, features=tuple(features), known_keys=known_keys)


def _load(accessions: Sequence[str]) -> dict[str, Protein]:
    rows = list(Entry.objects.filter(pk__in=accessions).values_list(*_COLUMNS, named=True))
    features = _features(accessions) if rows else {}
    return {row.accession: _protein(row, features[row.accession]) for row in rows}


def _features(accessions: Sequence[str]) -> dict[str, list[Feature]]:
    features = defaultdict(list)
    rows = CuratedFeature.objects.filter(entry__in=accessions).order_by("id")
    for row in rows.values_list("entry", *Feature.__struct_fields__):
        accession, *fields, evidence, inexact = row
        features[accession].append(Feature(*fields, tuple(evidence), inexact))  # type: ignore[call-arg]
    return features


def _protein(row: Any, features: Iterable[Feature]) -> Protein:
    return Protein(
        accession=row.accession,
        sequence=row.sequence,
        identifier=row.identifier,
        name=row.name,
        secondary_accessions=tuple(row.secondary_accessions),
        created=row.creation_date,
        reviewed=row.reviewed,
        fragment=row.fragment,
        organism=row.organism,
        taxon_id=row.taxon_id,
        lineage=None if row.lineage is None else tuple(row.lineage),
        interpro=None if row.interpro is None else tuple(row.interpro),
        signatures=None if row.signatures is None else tuple(row.signatures),
        features=tuple(features),
        known_keys=tuple(row.known_keys),
        go_terms=tuple(row.go_terms),
        locations=tuple(Location(**location) for location in row.locations),
        note=row.note,
        usable=row.usable,
    )


def _store_batch(batch: Sequence[Protein], release: str, lacking: Collection[str]) -> Counter[str]:
    stored = _load([protein.accession for protein in batch])
    latest = dict(stored)
    for protein in batch:
        if earlier := latest.get(protein.accession):
            latest[protein.accession] = merge(earlier, protein, lacking)
        elif protein.sequence:
            latest[protein.accession] = protein
    changed = [protein for accession, protein in latest.items() if protein != stored.get(accession)]
    outdated = [stored[protein.accession] for protein in changed if protein.accession in stored]
    for table in (CuratedFeature, Membership, SecondaryAccession):
        table.objects.filter(entry__in=[protein.accession for protein in outdated]).delete()
    Entry.objects.filter(pk__in=stored).exclude(release=release, inactive="").update(
        release=release, inactive=""
    )
    if changed:
        _write(changed, release)
        tally = _tally(changed)
        tally.subtract(_tally(outdated))
        add_counts(tally)
    return Counter(
        added=len(changed) - len(outdated),
        updated=len(outdated),
        unchanged=len(stored) - len(outdated),
        without_sequence=sum(protein.accession not in latest for protein in batch),
    )


def _tally(proteins: Sequence[Protein]) -> Counter[str]:
    return Counter(
        reviewed=sum(protein.reviewed for protein in proteins),
        unreviewed=sum(not protein.reviewed for protein in proteins),
        simulated=sum(protein.simulated for protein in proteins),
        sites=sum(len(protein.features) for protein in proteins),
    )


def _write(proteins: Sequence[Protein], release: str) -> None:
    names = {name: _key(name) for name in {protein.name for protein in proteins}}
    organisms = {source: _key(source) for source in {(p.organism, p.taxon_id, p.lineage) for p in proteins}}
    _index_names(names)
    _index_organisms(organisms)
    _add_families({family for protein in proteins for family in protein.interpro or ()})
    rows = (
        (
            p.accession, p.sequence, p.identifier, p.name, p.created and p.created.isoformat(), p.reviewed,
            p.fragment, p.organism, p.taxon_id, p.note, p.usable, _json(p.secondary_accessions),
            _json(p.lineage), _json(p.interpro), _json(p.signatures), _json(p.known_keys), _json(p.go_terms),
            _json(p.locations), p.checksum, names[p.name], organisms[p.organism, p.taxon_id, p.lineage],
            release, "",
        )
        for p in proteins
    )  # fmt: skip
    insert(Entry, _COLUMNS + _DERIVED, rows, replace=True)
    features = (
        (p.accession, *msgspec.structs.astuple(feature)[:-2], _json(feature.evidence), feature.inexact)
        for p in proteins
        for feature in p.features
    )
    insert(CuratedFeature, ("entry_id", *Feature.__struct_fields__), features)
    memberships = ((p.accession, family) for p in proteins for family in p.interpro or ())
    insert(Membership, ("entry_id", "family_id"), memberships)
    secondaries = ((p.accession, accession) for p in proteins for accession in p.secondary_accessions)
    insert(SecondaryAccession, ("entry_id", "accession"), secondaries)


def _index_names(keys: dict[str, int]) -> None:
    known = set(NameWord.objects.filter(name_key__in=keys.values()).values_list("name_key", flat=True))
    rows = ((key, word) for name, key in keys.items() if key not in known for word in words(name))
    insert(NameWord, ("name_key", "word"), rows)


def _index_organisms(keys: dict[tuple[str, int | None, tuple[str, ...] | None], int]) -> None:
    known = set(Organism.objects.filter(key__in=keys.values()).values_list("key", flat=True))
    organisms, clades = [], []
    for (name, taxon_id, lineage), key in keys.items():
        if key not in known:
            organisms.append((key, name, taxon_id, _json(lineage)))
            # "Homo sapiens (Human)" is found under either name too.
            aliases = [part.strip(" )") for part in name.split("(")]
            names = (name, *aliases, str(taxon_id or ""), *(lineage or ()))
            clades += [(clade.lower()[:_LONGEST_CLADE], key) for clade in names if clade]
    insert(Organism, ("key", "name", "taxon_id", "lineage"), organisms)
    insert(Clade, ("name", "organism_id"), clades)


def _add_families(accessions: set[str]) -> None:
    for chunk in chunks(accessions, 10 * BATCH):
        new = set(chunk) - set(InterProEntry.objects.filter(pk__in=chunk).values_list("pk", flat=True))
        if new:
            InterProEntry.objects.bulk_create(map(_new_family, new))
            set_count("families", InterProEntry.objects.count())


def _new_family(accession: str) -> InterProEntry:
    if not accession.startswith(SIMULATED_PREFIX):
        return InterProEntry(accession)
    from learning.simulation import describe_entry

    name, kind = describe_entry(accession)
    return InterProEntry(accession, name=name, type=kind)


def _json(value: object) -> str | None:
    return None if value is None else msgspec.json.encode(value).decode()


def _key(value: object) -> int:
    return int.from_bytes(hashlib.blake2b(msgspec.json.encode(value), digest_size=8).digest(), signed=True)
