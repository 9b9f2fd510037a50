"""The results of InterProScan 5 and 6, as TSV, JSON, XML or GFF3."""

import re
import sys
from collections.abc import Iterable, Iterator
from typing import Any
from urllib.parse import unquote

from msgspec import Struct
from msgspec.structs import replace

from annotation.formats.documents import json_records, xml_records
from annotation.formats.entries import RECORD_ERRORS, cause_of, signature_accession
from annotation.formats.fasta import accession_of
from annotation.formats.kinds import Kind
from annotation.formats.sources import Problem, Report, Source
from annotation.formats.tables import read_rows
from learning.proteins import Protein

_MD5_CELL = re.compile(r'([\t,;])[" ]*[0-9a-fA-F]{32}[" ]*\1')
_MD5 = re.compile(r"[0-9a-fA-F]{32}")
_ENTRY = re.compile(r"IPR\d{6}")
_TERM = re.compile(r"GO:\d{7}")


class Matches(Struct, frozen=True, gc=False):
    """What was found in one sequence."""

    md5: str  # "" in version 6's GFF3, which gives only the length
    interpro: tuple[str, ...]
    signatures: tuple[str, ...]
    go_terms: tuple[str, ...]
    length: int = 0  # 0 if unknown


class _Finding(Struct, gc=False):
    """A row or record of any of the formats."""

    name: str
    md5: str = ""
    length: int = 0
    accessions: Iterable[str] = ()  # of signatures, entries and GO terms


def read_interproscan(source: Source, report: Report) -> dict[str, Matches]:
    """By id, with "sp|P06733|ENOA_HUMAN" as its accession. TSV leaves out proteins without a match."""
    readers = {
        Kind.INTERPROSCAN_TSV: _tsv,
        Kind.INTERPROSCAN_JSON: _json,
        Kind.INTERPROSCAN_XML: _xml,
        Kind.INTERPROSCAN_GFF3: _gff3,
    }
    proteins: dict[str, tuple[_Finding, set[str]]] = {}
    conflicts = set()
    for finding in readers[source.kind](source):
        if isinstance(finding, Problem):
            report(finding)
            continue
        first, accessions = proteins.setdefault(accession_of(finding.name), (finding, set()))
        first.md5, first.length = first.md5 or finding.md5, first.length or finding.length
        if not finding.md5 or finding.md5.lower() == first.md5.lower():
            accessions.update(map(sys.intern, finding.accessions))
        elif finding.name not in conflicts:
            conflicts.add(finding.name)
            report(source.problem(0, "the id stands for several sequences: the first is kept", finding.name))
    return {name: _matches(first, accessions) for name, (first, accessions) in proteins.items()}


def _matches(first: _Finding, accessions: set[str]) -> Matches:
    signatures = set(filter(None, map(signature_accession, accessions)))
    families = {each.partition(":")[0] for each in signatures if each.startswith("PTHR")}
    return Matches(
        md5=first.md5.lower(),
        interpro=tuple(sorted(filter(_ENTRY.fullmatch, accessions))),
        signatures=tuple(sorted(signatures | families)),
        go_terms=tuple(sorted(filter(_TERM.fullmatch, accessions))),
        length=first.length,
    )


class Scan:
    """InterProScan's results, to be laid on the proteins of the FASTA file that it was run on."""

    def __init__(self, source: Source, report: Report) -> None:
        self._file, self._report = source.name, report
        self._by_id = read_interproscan(source, report)
        self._by_md5 = {matches.md5: matches for matches in self._by_id.values()}
        self._unused = {name: matches.md5 for name, matches in self._by_id.items()}
        self._used_md5: set[str] = set()
        # Without --iprlookup, older versions name no InterPro entry, which does not mean that there is none.
        self._looked_up = any(matches.interpro for matches in self._by_id.values())

    def apply(self, protein: Protein) -> Protein:
        """A protein that is not listed may not have been scanned, so its signatures stay unknown."""
        md5 = protein.checksum
        self._unused.pop(protein.accession, None)
        matches = self._by_id.get(protein.accession) or self._by_md5.get(md5)
        if matches is None:
            return protein
        other = matches.md5 != md5 if matches.md5 else matches.length not in (0, len(protein.sequence))
        if other and protein.sequence:  # a table of labels may give accessions alone
            differs = "MD5" if matches.md5 else "length"
            cause = f"InterProScan saw another sequence (its {differs} differs), so its matches are not used"
            self._report(Problem(self._file, 0, cause, protein.accession))
            return replace(protein, note="; ".join(filter(None, (protein.note, cause))))
        self._used_md5.add(md5)
        interpro = matches.interpro if self._looked_up else protein.interpro
        return replace(protein, interpro=interpro, signatures=matches.signatures, go_terms=matches.go_terms)

    def report_unused(self) -> None:
        if names := [name for name, md5 in self._unused.items() if md5 not in self._used_md5]:
            cause = f"the input lacks {len(names):,} of its {len(self._by_id):,} proteins, such as {names[0]}"
            self._report(Problem(self._file, 0, cause))


def _tsv(source: Source) -> Iterator[_Finding | Problem]:
    first = _MD5_CELL.search(source.head)
    started = False
    for line, cells in read_rows(source, source.lines(), first[1] if first else "\t"):
        if len(cells) >= 11 and cells[0] and _MD5.fullmatch(cells[1]) and cells[4]:
            started = True
            terms = _TERM.findall(cells[13]) if len(cells) > 13 else []
            yield _Finding(cells[0], cells[1], accessions=[cells[4], *cells[11:12], *terms])
        elif started or any(map(_MD5.fullmatch, cells)):  # users add a header
            yield source.broken_line(line, "the row is not 11 to 15 columns with an MD5", cells[0])


def _gff3(source: Source) -> Iterator[_Finding | Problem]:
    for number, line in enumerate(source.lines(), 1):
        if line.startswith(("##FASTA", ">")):
            for _ in source.blocks():  # a damaged archive shows only at its end
                pass
            return
        if region := re.match(r"##sequence-region +(\S+) +1 +([0-9]{1,9})", line):
            yield _Finding(unquote(region[1]), length=int(region[2]))
        if line.startswith("#") or not line.strip():
            continue
        cells = line.split("\t")
        if len(cells) < 9:
            yield source.broken_line(number, "the row has fewer than 9 columns", cells[0])
            continue
        pairs = (pair.partition("=") for pair in cells[8].strip().split(";"))
        attributes = {key: unquote(value) for key, _, value in pairs}
        # Version 5 has the signature's accession as Name, and version 6 as Alias.
        accessions = [
            attributes.get("Alias") or attributes.get("Name", ""),
            *re.findall(r"InterPro:(IPR\d{6})", cells[8]),  # version 6 can repeat the key Dbxref
            *_TERM.findall(attributes.get("Ontology_term", "")),
        ]
        yield _Finding(unquote(cells[0]), attributes.get("md5", ""), accessions=accessions)


def _json(source: Source) -> Iterator[_Finding | Problem]:
    for number, result in enumerate(json_records(source), 1):
        try:
            if "openReadingFrames" in result:
                raise source.refusal("is a scan of nucleotides: scan the proteins' FASTA file")
            accessions = [
                str(each) for match in result["matches"] for each in _json_accessions(match) if each
            ]
            names = [str(xref["id"]) for xref in result["xref"]]
            yield from (_Finding(name, str(result["md5"]), accessions=accessions) for name in names)
        except RECORD_ERRORS as error:
            yield source.problem(0, cause_of(error), f"record {number}")


def _json_accessions(match: Any) -> Iterator[object]:
    signature = match["signature"]
    entry = signature.get("entry") or {}
    yield from (signature["accession"], entry.get("accession"), _subfamily(match.get("model-ac")))
    yield from (term["id"] for holder in (match, entry) for term in holder.get("goXRefs") or ())


def _xml(source: Source) -> Iterator[_Finding | Problem]:
    for line, protein in xml_records(source, "protein", "nucleotide-sequence"):
        if protein.tag != "protein":
            raise source.refusal("is a scan of nucleotides: scan the proteins' FASTA file")
        md5 = next((each.get("md5", "") for each in protein.findall("sequence")), "")
        names = [name for xref in protein.findall("xref") if (name := xref.get("id"))]
        accessions = [
            *(each.get("ac", "") for tag in ("signature", "entry") for each in protein.iter(tag)),
            *(each.get("id", "") for each in protein.iter("go-xref")),
            *(_subfamily(each.text) for each in protein.iter("model-ac")),
        ]
        if not (md5 and names):
            yield source.problem(line, "the protein lacks its MD5 or its id")
        else:
            yield from (_Finding(name, md5, accessions=accessions) for name in names)


def _subfamily(model: object) -> str:
    """PANTHER's subfamily is given only as the model that matched."""
    return model.strip() if isinstance(model, str) and ":SF" in model else ""
