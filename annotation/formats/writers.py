"""The results of a prediction, streamed in the format that the next tool reads."""

from collections import deque
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import TextIO

import msgspec
from msgspec.structs import asdict

from annotation.formats.entries import Record
from annotation.formats.ftlines import LANGUAGE_MODEL_ONLY
from annotation.formats.gff3 import gff3_header, gff3_lines
from annotation.formats.queries import Skipped
from annotation.formats.spreadsheet import tsv_cell, tsv_line
from learning.annotations import Annotation, Site
from learning.errors import Refusal
from learning.proteins import AUTOMATIC, Protein

FORMATS = ("tsv", "gff3", "json", "uniprot")
SITE_COLUMNS = (
    "protein", "feature", "start", "end", "residue", "description", "ligand", "ligand_id", "score",
    "basis", "family", "tree_score", "template", "template_start", "template_identity", "model",
)  # fmt: skip
STATUS_COLUMNS = ("protein", "status", "length", "sites", "homolog", "identity", "findings", "note", "model")

Results = Iterable[tuple[Protein, Annotation]]

_repeated_cell = lru_cache(maxsize=4096)(tsv_cell)


def write_results(
    out: TextIO,
    format: str,
    results: Results,
    model: str,
    texts: dict[str, Record] | None = None,
    evidence: str = AUTOMATIC,
) -> None:
    """`texts` holds the flat-file entries that the proteins came from; each is taken out once written."""
    match format:
        case "tsv":
            out.write(tsv_line(SITE_COLUMNS))
            for protein, annotation in results:
                if annotation.sites:
                    out.write(site_rows(protein.accession, annotation.sites, model))
        case "gff3":
            out.write(gff3_header(model))
            for protein, annotation in results:
                out.writelines(gff3_lines(protein, annotation, model, evidence))
        case "json":
            _write_json(out, results, model)
        case "uniprot":
            from annotation.formats.uniprot_writer import annotated_entry  # loads Biopython

            for protein, annotation in results:
                original = texts.pop(protein.accession, None) if texts else None
                if original or protein.usable:
                    out.write(annotated_entry(protein, annotation, model, original, evidence))
        case _:
            raise Refusal(f"There is no format {format!r}: choose one of {', '.join(FORMATS)}.")


def site_rows(accession: str, sites: Iterable[Site], model: str) -> str:
    """The TSV rows of one protein, under SITE_COLUMNS."""
    name, cell = tsv_cell(accession), _repeated_cell
    rows = []
    for site in sites:
        rule, template = site.rule, site.template
        by_rule = f"{cell(rule.family)}\t{rule.score:.4f}" if rule else "\t"
        by_template = (
            f"{cell(template.accession)}\t{template.start}\t{template.identity:.3f}" if template else "\t\t"
        )
        rows.append(
            f"{name}\t{site.feature}\t{site.start}\t{site.end}\t{site.residue}\t{cell(site.description)}\t"
            f"{cell(site.ligand)}\t{cell(site.ligand_id)}\t{site.score:.4f}\t{_basis(site)}\t{by_rule}\t"
            f"{by_template}\t{cell(model)}\n"
        )
    return "".join(rows)


def _basis(site: Site) -> str:
    if site.language_model_only:
        return LANGUAGE_MODEL_ONLY
    if site.rule and site.template:
        return "rule and template"
    return "rule" if site.rule else "template" if site.template else ""


def _write_json(out: TextIO, results: Results, model: str) -> None:
    """One document, with a protein on each line. Every key is always there."""
    encode = msgspec.json.Encoder().encode
    out.write(f'{{"model":{encode(model).decode()},"proteins":[')
    for number, (protein, annotation) in enumerate(results):
        item = {
            "protein": protein.accession,
            "length": len(protein.sequence),
            "md5": protein.checksum,
            **asdict(annotation),
            "sites": [asdict(site) for site in annotation.sites],
            "note": _note(protein, annotation),
        }
        out.write(("," if number else "") + "\n" + encode(item).decode())
    out.write("\n]}\n")


def with_status(
    out: TextIO, results: Results, model: str, skipped: deque[Skipped] | None = None
) -> Iterator[tuple[Protein, Annotation]]:
    """Pass the results on, and write a row for each input record, in the input's order."""
    out.write(tsv_line(STATUS_COLUMNS))
    for number, (protein, annotation) in enumerate(results):
        while skipped and skipped[0].after <= number:
            out.write(_skipped_row(skipped.popleft(), model))
        out.write(_status_row(protein, annotation, model))
        yield protein, annotation
    while skipped:
        out.write(_skipped_row(skipped.popleft(), model))


def _status_row(protein: Protein, annotation: Annotation, model: str) -> str:
    findings = (
        lost.message + (f" (position {lost.position})" if lost.position else "") for lost in annotation.lost
    )
    return tsv_line(
        (
            protein.accession,
            annotation.status.value,
            len(protein.sequence),
            len(annotation.sites),
            annotation.homolog,
            round(annotation.identity, 3) if annotation.homolog else None,
            "; ".join(findings),
            _note(protein, annotation),
            model,
        )
    )


def _skipped_row(skipped: Skipped, model: str) -> str:
    problem = skipped.problem
    note = str(msgspec.structs.replace(problem, record=""))
    return tsv_line((problem.record, skipped.status, None, None, "", None, "", note, model))


def _note(protein: Protein, annotation: Annotation) -> str:
    """The predictor may have copied the reader's note."""
    own = "" if protein.note in annotation.note else protein.note
    return "; ".join(filter(None, (own, annotation.note)))
