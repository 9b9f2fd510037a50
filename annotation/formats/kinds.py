"""What a file holds, told from its first characters."""

import re
from enum import StrEnum

from annotation.formats.headers import ACCESSION_COLUMNS, LABEL_COLUMNS, PROTEIN_COLUMNS, find_header


class Kind(StrEnum):
    """Each value completes the sentence "This file is ..."."""

    FLAT_FILE = "a UniProtKB flat file"
    UNIPROT_XML = "UniProtKB XML"
    UNIPROT_JSON = "UniProtKB JSON"
    UNIPROT_TABLE = "a UniProtKB table"
    FASTA = "FASTA"
    ACCESSIONS = "a list of accessions, without sequences"
    LABELS = "a table of location labels"
    INTERPROSCAN_TSV = "InterProScan TSV"
    INTERPROSCAN_JSON = "InterProScan JSON"
    INTERPROSCAN_XML = "InterProScan XML"
    INTERPROSCAN_GFF3 = "InterProScan GFF3"
    ENTRY_LIST = "InterPro's entry.list"
    HIERARCHY = "InterPro's hierarchy"
    INTERPRO2GO = "interpro2go"
    GAF = "a GO annotation file (GAF)"
    OBO = "an ontology (OBO)"
    SUBCELL = "UniProt's subcell.txt"
    TAXDUMP = "a tar archive such as NCBI's taxdump"
    HITS = "BLAST or DIAMOND tabular output"
    PSSM = "a PSI-BLAST PSSM"


UNIPROT_KINDS = (Kind.FLAT_FILE, Kind.UNIPROT_XML, Kind.UNIPROT_JSON, Kind.UNIPROT_TABLE)
PROTEIN_KINDS = (Kind.FASTA, *UNIPROT_KINDS, Kind.LABELS)
INTERPROSCAN_KINDS = (
    Kind.INTERPROSCAN_TSV,
    Kind.INTERPROSCAN_JSON,
    Kind.INTERPROSCAN_XML,
    Kind.INTERPROSCAN_GFF3,
)

UNIPROT_ACCESSION = re.compile(r"(?:[OPQ]\d[A-Z\d]{3}\d|[A-NR-Z]\d(?:[A-Z][A-Z\d]{2}\d){1,2})(?:-\d+)?")

# Two ids and ten numbers; the group is what separates them.
HIT_ROW = re.compile(r'^[^\t,;\n]+([\t,;])[^\t,;\n]+(?:\1[\d.,eE+" -]{1,30}){10}', re.MULTILINE)

_XML = r"(?s)\A(?=<).{0,2000}?<(\w+:)?"
_JSON = r"(?s)\A[\[{].*?"

# The first pattern that is found decides. A plain string says what is wrong with the file.
_SIGNS: tuple[tuple[str, Kind | str], ...] = (
    (r"\A%PDF", "is a PDF document: save its content as plain text"),
    (r"\A\{\\rtf", "is rich text (RTF): save it as plain text"),
    (r"\A.{0,8}\x11.{0,4}\x1a", "is an old Excel or Word document: save it as .xlsx or as plain text"),
    (r"\x00", "holds NUL characters: it is a binary file, or damaged"),
    (r'\A([;#].*\n\s*)*"?>', Kind.FASTA),
    (r"\AID +\S+ +\w+;.* AA\.", Kind.FLAT_FILE),
    (_XML + r"(?i:!doctype html|html|head|body)\b", "is an HTML page, probably the error page of a download"),
    (_XML + r"(protein-matches|results)[\s>]", Kind.INTERPROSCAN_XML),
    (_XML + r"(uniprot|entry)[\s>]", Kind.UNIPROT_XML),
    (r"\A<", "is XML, but neither UniProtKB's nor InterProScan's for proteins"),
    (_JSON + r'"primaryAccession"', Kind.UNIPROT_JSON),
    (_JSON + r'"(interproscan-version|md5|matches)"', Kind.INTERPROSCAN_JSON),
    (r'\A\{\s*"results"\s*:\s*\[\s*\]', Kind.UNIPROT_JSON),
    (_JSON + r'"messages"', "is an error message of UniProt's API, not the entries"),
    (r'\A(\{\s*["}]|\[\s*[\[{\]])', "is JSON, but neither UniProtKB's nor InterProScan's"),
    (r"\Aversion https://git-lfs", "is a Git LFS pointer, not the file that it stands for"),
    (r"(?m)^ID +\S+;.* BP\.|\ALOCUS ", "is an EMBL or GenBank file: give the proteins as FASTA"),
    (r"\A@.*\n[A-Za-z]+\n\+", "is FASTQ, which holds nucleotides"),
    (r"(?m)^!gaf-version|^([^\t\n]*\t){4}GO:\d{7}\t.*\ttaxon:", Kind.GAF),
    (r"(?m)^format-version:|^\[Term\]", Kind.OBO),
    (r"(?m)^InterPro:IPR\d+ .*> GO:", Kind.INTERPRO2GO),
    (r"\AIPR\d+::", Kind.HIERARCHY),
    (r"(?m)^AC   SL-\d+|^Name: +subcell\.txt", Kind.SUBCELL),
    (r"\A\d+\t\|\t", "is one file of NCBI's taxdump: give the whole archive, taxdump.tar.gz"),
    (r"(?m)^\S+\t[^\t\n]+\t(polypeptide|protein_match)\t|^##interproscan-version", Kind.INTERPROSCAN_GFF3),
    (
        r"(?m)^\S+\tUniProtKB\t[^\t\n]+\t\d+\t\d+\t",
        "is UniProt's GFF, which has no ligands: use its text format",
    ),
    (r"\A##gff-version", "is GFF, but not InterProScan's"),
    (r'(?m)^[^\t\n]{1,1000}?[\t,;][" ]*[0-9a-fA-F]{32}[" ]*[\t,;][" ]*\d', Kind.INTERPROSCAN_TSV),
    (r"(?m)^Last position-specific scoring matrix", Kind.PSSM),
    (
        rf"(?i)\A((protein|entry|accession)\s+)?({UNIPROT_ACCESSION.pattern}([\s,;]+|\Z))++[\w-]*\Z",
        Kind.ACCESSIONS,
    ),
)


def tell_kind(head: str) -> Kind | str:
    """The kind of a file that begins so, or else what is wrong with it, as the rest of a sentence."""
    head = head.lstrip()
    if not head:
        return "is empty"
    for pattern, kind in _SIGNS:
        if re.search(pattern, head):
            return kind
    if header := find_header(head.split("\n"), (*ACCESSION_COLUMNS, *PROTEIN_COLUMNS, "entryac")):
        names = set(header.names)
        if "entryac" in names:
            return Kind.ENTRY_LIST
        if names.intersection(LABEL_COLUMNS):
            return Kind.LABELS
        if "sequence" in names or names.intersection(ACCESSION_COLUMNS):
            return Kind.UNIPROT_TABLE
    if HIT_ROW.search(head) or head.startswith(("# BLASTP", "# PSIBLAST", "# DIAMOND")):
        return Kind.HITS
    if _is_bare_sequence(head):
        return Kind.FASTA
    if re.search(r"(?m)^ID   \S+ +\w+;.* AA\.", head):
        return Kind.FLAT_FILE
    if re.search(r"(?m)^>.*\n\s*[A-Za-z]{10}", head):
        return Kind.FASTA
    first_line = head.partition("\n")[0]
    return f"is not in a format that sitepred reads: it begins with {first_line[:60]!r}"


def _is_bare_sequence(head: str) -> bool:
    """A pasted sequence has no header. Unlike prose, it is one word, or long words in one case."""
    words = [word for word in head.rstrip().rstrip("*.").split() if not word.isdigit()]
    letters = "".join(words).replace("*", "").replace("-", "")
    return (
        letters.isascii()
        and letters.isalpha()
        and (letters.isupper() or letters.islower() or len(letters) >= 30 * len(words))
        and (len(words) == 1 or min(map(len, words[:-1])) >= 10)
    )
