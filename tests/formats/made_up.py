"""One made-up entry in each of UniProtKB's formats, and small files of every other kind."""

import io
import json

from annotation.formats.proteins import read_proteins
from annotation.formats.sources import Upload, open_source
from learning.proteins import checksum

SEQUENCE = "MKCHEYDHLSGAGKTWCPQRFVNIESTAHD"
MD5 = checksum(SEQUENCE)

_HEAD = """\
ID   DEMO_EXAMP              Reviewed;          30 AA.
AC   X0TEST;
DT   09-JUL-2014, integrated into UniProtKB/Swiss-Prot.
DT   03-MAY-2023, entry version 7.
DE   RecName: Full=Example hydrolase;
DE   AltName: Full=Other name;
GN   Name=exh;
OS   Exemplum fictum (Example bug).
OC   Bacteria; {phylum}; Exemplum
OC   group; Exemplum.
OX   NCBI_TaxID=424242;
RN   [1]
RL   Unpublished observations.
CC   -!- FUNCTION: Stands in for a protein.
CC   -!- SUBCELLULAR LOCATION: Cytoplasm, nucleoid{evidence}.
CC       Note=Moves about. Never secreted.
CC   ---------------------------------------------------------------------------
DR   EMBL; X00000; XXX00000.1; -; Genomic_DNA.
DR   GO; GO:0005737; C:cytoplasm; IEA:InterPro.
DR   Gene3D; {cath}; -; 1.
DR   InterPro; IPR900001; Example_hydro.
DR   Pfam; PF90001; Example; 1.
"""
_TAIL = """\
SQ   SEQUENCE   30 AA;  3463 MW;  0000000000000000 CRC64;
     MKCHEYDHLS GAGKTWCPQR FVNIESTAHD
//
"""
_OLD_HEAD = _HEAD.format(phylum="Firmicutes", cath="G3DSA:9.10.20.30", evidence=" (Probable)")

FLAT_2012 = f"""{_OLD_HEAD}\
FT   CHAIN         1     30       Example hydrolase.
FT                                /FTId=PRO_0000000001.
FT   NP_BIND      11     15       ATP (Potential).
FT   REGION       20     22       Substrate binding.
FT   ACT_SITE      5      5       Proton donor (By
FT                                similarity).
FT   METAL         4      4       Zinc 1; catalytic.
FT   DISULFID      3     17       Probable.
FT   REGION       <1     ?9       Required for DNA binding.
{_TAIL}"""

FLAT_2020 = f"""{_OLD_HEAD}\
FT   NP_BIND         11..15
FT                   /note="ATP"
FT                   /evidence="ECO:0000255"
FT   REGION          20..22
FT                   /note="Substrate binding"
FT   ACT_SITE        5
FT                   /note="Proton donor"
FT                   /evidence="ECO:0000250"
FT   METAL           4
FT                   /note="Zinc 1; catalytic"
FT   DISULFID        3..17
FT                   /evidence="ECO:0000305"
FT   REGION          <1..?9
FT                   /note="Required for DNA binding"
{_TAIL}"""

FLAT = f"""{_HEAD.format(phylum="Bacillati; Bacillota", cath="9.10.20.30", evidence=" {ECO:0000305}")}\
FT   REGION          <1..?9
FT                   /note="Required for DNA binding"
FT   ACT_SITE        5
FT                   /note="Proton donor"
FT                   /evidence="ECO:0000250"
FT   BINDING         4
FT                   /ligand="Zn(2+)"
FT                   /ligand_id="ChEBI:CHEBI:29105"
FT                   /ligand_label="1"
FT                   /ligand_note="catalytic"
FT   BINDING         11..15
FT                   /ligand="ATP"
FT                   /ligand_id="ChEBI:CHEBI:30616"
FT                   /evidence="ECO:0000255"
FT   BINDING         20..22
FT                   /ligand="substrate"
FT   DISULFID        3..17
FT                   /evidence="ECO:0000305"
{_TAIL}"""

XML = f"""\
<?xml version="1.0" encoding="UTF-8"?>
<uniprot xmlns="https://uniprot.org/uniprot">
<entry dataset="Swiss-Prot" created="2014-07-09" modified="2023-05-03">
<accession>X0TEST</accession><name>DEMO_EXAMP</name>
<protein><recommendedName><fullName>Example hydrolase</fullName></recommendedName></protein>
<organism><name type="scientific">Exemplum fictum</name><name type="common">Example bug</name>
<dbReference type="NCBI Taxonomy" id="424242"/>
<lineage><taxon>Bacteria</taxon><taxon>Bacillota</taxon><taxon>Exemplum group</taxon><taxon>Exemplum</taxon>
</lineage></organism>
<comment type="subcellular location"><subcellularLocation><location evidence="3">Cytoplasm</location>
<location evidence="3">Nucleoid</location></subcellularLocation></comment>
<comment type="subcellular location"><molecule>Isoform 2</molecule>
<subcellularLocation><location>Secreted</location></subcellularLocation></comment>
<dbReference type="GO" id="GO:0005737"/><dbReference type="Gene3D" id="9.10.20.30"/>
<dbReference type="InterPro" id="IPR900001"><property type="entry name" value="Example_hydro"/></dbReference>
<dbReference type="Pfam" id="PF90001"/>
<feature type="region of interest" description="Required for DNA binding"><location>
<begin position="1" status="less than"/><end position="9" status="uncertain"/></location></feature>
<feature type="active site" description="Proton donor" evidence="1">
<location><position position="5"/></location></feature>
<feature type="binding site"><location><position position="4"/></location><ligand><name>Zn(2+)</name>
<dbReference type="ChEBI" id="CHEBI:29105"/><label>1</label><note>catalytic</note></ligand></feature>
<feature type="nucleotide phosphate-binding region" description="ATP" evidence="2">
<location><begin position="11"/><end position="15"/></location></feature>
<feature type="binding site"><location><begin position="20"/><end position="22"/></location>
<ligand><name>substrate</name></ligand></feature>
<feature type="disulfide bond" evidence="3">
<location><begin position="3"/><end position="17"/></location></feature>
<evidence type="ECO:0000250" key="1"/><evidence type="ECO:0000255" key="2"/>
<evidence type="ECO:0000305" key="3"/>
<sequence length="30">{SEQUENCE}</sequence>
</entry>
</uniprot>
"""


def _feature(kind, start, end, code=None, modifiers=("EXACT", "EXACT"), **more):
    ends = zip(("start", "end"), (start, end), modifiers, strict=True)
    location = {name: {"value": value, "modifier": modifier} for name, value, modifier in ends}
    return {"type": kind, "location": location, "evidences": [{"evidenceCode": code}] if code else [], **more}


_ZINC = {"name": "Zn(2+)", "id": "ChEBI:CHEBI:29105", "label": "1", "note": "catalytic"}
JSON_ENTRY = {
    "entryType": "UniProtKB reviewed (Swiss-Prot)",
    "primaryAccession": "X0TEST",
    "uniProtkbId": "DEMO_EXAMP",
    "entryAudit": {"firstPublicDate": "2014-07-09", "lastAnnotationUpdateDate": "2023-05-03"},
    "proteinExistence": "4: Predicted",
    "organism": {
        "scientificName": "Exemplum fictum",
        "commonName": "Example bug",
        "taxonId": 424242,
        "lineage": ["Bacteria", "Bacillota", "Exemplum group", "Exemplum"],
    },
    "proteinDescription": {"recommendedName": {"fullName": {"value": "Example hydrolase"}}},
    "comments": [{"subcellularLocations": [{"location": {"value": "Cytoplasm, nucleoid"}}]}],
    "features": [
        _feature("Region", 1, 9, None, ("OUTSIDE", "UNSURE"), description="Required for DNA binding"),
        _feature("Active site", 5, 5, "ECO:0000250", description="Proton donor"),
        _feature("Binding site", 4, 4, ligand=_ZINC),
        _feature("Binding site", 11, 15, "ECO:0000255", ligand={"name": "ATP", "id": "ChEBI:CHEBI:30616"}),
        _feature("Binding site", 20, 22, ligand={"name": "substrate"}),
        _feature("Disulfide bond", 3, 17, "ECO:0000305"),
    ],
    "uniProtKBCrossReferences": [
        {"database": "GO", "id": "GO:0005737"},
        {"database": "Gene3D", "id": "9.10.20.30"},
        {
            "database": "InterPro",
            "id": "IPR900001",
            "properties": [{"key": "EntryName", "value": "Example_hydro"}],
        },
        {"database": "Pfam", "id": "PF90001"},
    ],
    "sequence": {"value": SEQUENCE, "length": 30},
}
JSON = json.dumps({"results": [JSON_ENTRY]}, indent=1)

ROW = {
    "Entry": "X0TEST",
    "Reviewed": "reviewed",
    "Entry Name": "DEMO_EXAMP",
    "Protein names": "Example hydrolase (EC 3.1.1.-) (Other name)",
    "Organism": "Exemplum fictum (Example bug)",
    "Organism (ID)": "424242",
    "Taxonomic lineage": "Exemplum (genus), Exemplum group (no rank), Firmicutes (phylum), "
    "Terrabacteria group (no rank), Bacteria (superkingdom), cellular organisms (no rank)",
    "Date of creation": "2014-07-09",
    "Length": "30",
    "Active site": 'ACT_SITE 5; /note="Proton donor"; /evidence="ECO:0000250"',
    "Binding site": 'BINDING 4; /ligand="Zn(2+)"; /ligand_id="ChEBI:CHEBI:29105"; /ligand_label="1"; '
    '/ligand_note="catalytic"; BINDING 11..15; /ligand="ATP"; /ligand_id="ChEBI:CHEBI:30616"; '
    '/evidence="ECO:0000255"; BINDING 20..22; /ligand="substrate"',
    "Disulfide bond": 'DISULFID 3..17; /evidence="ECO:0000305"',
    "Region": 'REGION <1..?9; /note="Required for DNA binding"',
    **dict.fromkeys(["Site", "Modified residue", "ft_motif", "PANTHER", "PROSITE", "SUPFAM"], ""),
    "InterPro": "IPR900001;",
    "Gene3D": "9.10.20.30;",
    "Pfam": "PF90001;",
    "Gene Ontology IDs": "GO:0005737",
    "Subcellular location [CC]": "SUBCELLULAR LOCATION: Cytoplasm, nucleoid {ECO:0000305}. Note=Moves about.",
    "Sequence": SEQUENCE,
}
TSV = "\t".join(ROW) + "\n" + "\t".join(ROW.values()) + "\n"

ENTRIES = {"flat": FLAT, "2020": FLAT_2020, "2012": FLAT_2012, "xml": XML, "json": JSON, "tsv": TSV}
FASTA = f">q1 a query\n{SEQUENCE}\n"

_MATCH = {
    "signature": {
        "accession": "PF90001",
        "entry": {"accession": "IPR900001", "goXRefs": [{"id": "GO:0005737"}]},
    }
}
_RESULT = {
    "md5": MD5,
    "matches": [_MATCH, {"signature": {"accession": "Coil", "entry": None}}],
    "xref": [{"id": "q1"}],
}
SCANS = {
    "tsv": f"q1\t{MD5.upper()}\t30\tPfam\tPF90001\tExample\t1\t30\t1E-9\tT\t01-02-2024\tIPR900001\tExample\t"
    f"GO:0005737(InterPro,PANTHER)\t-\nq1\t{MD5}\t30\tCoils\tCoil\t-\t1\t9\t-\tT\t01-02-2024\n",
    "json": json.dumps({"interproscan-version": "6.0.0", "results": [_RESULT]}),
    "xml": f'<results><protein><sequence md5="{MD5}"/><xref id="q1"/><matches><match><signature ac="PF90001">'
    '<entry ac="IPR900001"><go-xref id="GO:0005737"/></entry></signature>'
    "</match></matches></protein></results>",
    "gff3 of version 5": f"##gff-version 3\nq1\t.\tpolypeptide\t1\t30\t.\t+\t.\tID=q1;md5={MD5}\n"
    'q1\tPfam\tprotein_match\t1\t30\t.\t+\t.\tName=PF90001;Dbxref="InterPro:IPR900001";'
    f'Ontology_term="GO:0005737"\n##FASTA\n{FASTA}',
    "gff3 of version 6": "##gff-version 3.1.26\n##interproscan-version 6.0.0\n##sequence-region q1 1 30\n"
    "q1\tPfam\tpolypeptide_domain\t1\t30\t.\t.\t.\tName=Example;Alias=PF90001;Dbxref=InterPro:IPR900001;"
    "Dbxref=Pfam:PF90001;Ontology_term=GO:0005737\n",
}

GAF = "!gaf-version: 2.2\n" + "".join(
    f"UniProtKB\tX0TEST\texh\t{qualifier}\t{term}\tPMID:1\tIDA\t\tC\t\t\tprotein\ttaxon:1\t20240101\tLab\t\t\n"
    for qualifier, term in [("located_in", "GO:0000002")] * 2 + [("NOT|located_in", "GO:0000001")]
)
OBO = """\
format-version: 1.2

[Term]
id: GO:0000001
name: part
namespace: cellular_component
alt_id: GO:0000009
relationship: part_of GO:0000003 ! whole
relationship: regulates GO:0000002 ! old

[Term]
id: GO:0000002
name: old
is_obsolete: true
replaced_by: GO:0000001

[Term]
id: GO:0000003
name: whole

[Typedef]
id: part_of
"""
ENTRY_LIST = "ENTRY_AC\tENTRY_TYPE\tENTRY_NAME\nIPR900001\tFamily\tExample, hydrolase\n"
HIERARCHY = "IPR900001::A::\n--IPR900002::B::\n----IPR900003::C::\n--IPR900004::D::\nIPR900005::E::\n"
INTERPRO2GO = "!date: 2024\nInterPro:IPR900001 Example > GO:a; b ; GO:0005737\n"
SUBCELL = (
    "ID   Inner.\nAC   SL-9001\nSL   Outer, deep\nSL   inner.\nHP   Outer.\nGO   GO:0000001; part\n//\n"
    "IT   Sideways.\nAC   SL-9002\n//\n"
)
LABELS = f"protein\tlocation\tsequence\tinterpro\nq1\tNucleus\t{SEQUENCE}\tIPR900001\nq2\tnucleus \t\t\n"
HITS = "q1\tsp|X0TEST|DEMO_EXAMP\t50.0\t30\t15\t0\t1\t30\t1\t30\t1e-05\t1040.5\n"
_LETTERS = "".join(f"{letter:>4}" for letter in "ARNDCQEGHILKMFPSTWYV")
PSSM = (
    f"\nLast position-specific scoring matrix computed\n      {_LETTERS * 2}\n"
    f"    1 M   -9-10{'  1' * 18} {'   5' * 20}  0.40 0.03\n"
    f"    2 K  {'  2' * 20}  100{'   0' * 19}  0.10 inf\n"
    "\n                      K         Lambda\nStandard Ungapped    0.1300     0.3100\n"
)


def upload(content, limit=None):
    return Upload("input", io.BytesIO(content.encode() if isinstance(content, str) else content), limit)


def read(content):
    """The proteins of a file, and its problems."""
    problems = []
    return list(read_proteins([upload(content)], problems.append)), problems


def only(content):
    (protein,), problems = read(content)
    assert not problems
    return protein


def read_with(reader, content):
    """What a reader gives for a file without problems."""
    problems = []
    with open_source(upload(content)) as source:
        values = list(reader(source, problems.append))
    assert not problems
    return values
