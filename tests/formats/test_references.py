import io
import subprocess
import tarfile

import pytest

from annotation.formats.go import GoTerm, read_gaf, read_obo
from annotation.formats.homologs import Hit, read_hits, read_pssm
from annotation.formats.interpro import InterProName, read_entry_list, read_hierarchy, read_interpro2go
from annotation.formats.labels import read_labels
from annotation.formats.sources import open_source
from annotation.formats.subcell import Compartment, read_subcell
from annotation.formats.taxdump import TaxonNode, read_taxdump
from learning.errors import Refusal
from tests.formats import made_up
from tests.formats.made_up import SEQUENCE, read_with, upload


def whole(reader, content):
    return read_with(lambda source, _: reader(source), content)


def archive(**members):
    with tarfile.open(fileobj=(file := io.BytesIO()), mode="w:gz") as tar:
        for name, rows in members.items():
            data = "".join("\t|\t".join(map(str, row)) + "\t|\n" for row in rows).encode()
            member = tarfile.TarInfo(f"{name}.dmp")
            member.size = len(data)
            tar.addfile(member, io.BytesIO(data))
    return file.getvalue()


def test_gaf_keeps_repeated_rows_and_drops_negated_ones():
    assert read_with(read_gaf, made_up.GAF) == [("X0TEST", "GO:0000002", "IDA")] * 2


def test_obo_gives_parents_alternative_ids_and_replacements():
    part, old, _ = whole(read_obo, made_up.OBO)
    assert part == GoTerm(
        "GO:0000001", "part", "cellular_component", ("GO:0000003",), ("GO:0000009",), False, ""
    )
    assert (old.obsolete, old.replaced_by) == (True, "GO:0000001")


def test_an_ontology_cut_between_terms_is_refused():
    with pytest.raises(Refusal, match=r"truncated.*GO:0000003"):
        whole(read_obo, made_up.OBO.rpartition("[Term]")[0])


def test_interpros_lists_give_names_parents_and_terms():
    assert read_with(read_entry_list, made_up.ENTRY_LIST) == [
        InterProName("IPR900001", "Family", "Example, hydrolase")
    ]
    parents = [parent for _, parent, _ in read_with(read_hierarchy, made_up.HIERARCHY)]
    assert parents == ["", "IPR900001", "IPR900002", "IPR900001", ""]
    assert read_with(read_interpro2go, made_up.INTERPRO2GO) == [("IPR900001", "GO:0005737")]


def test_subcell_gives_locations_and_no_topologies():
    assert whole(read_subcell, made_up.SUBCELL) == [
        Compartment("SL-9001", "Inner", "Outer, deep inner", ("Outer",), ("GO:0000001",))
    ]


def test_taxdump_joins_names_nodes_and_merged_ids():
    names = [(1, "root", "", "scientific name"), (5, "Exemplum", "", "scientific name")]
    names += [(5, "Vetus", "", "synonym"), (5, "Exemplum Nemo 1900", "", "authority")]
    content = archive(merged=[(4, 5)], names=names, nodes=[(1, 1, "no rank", ""), (5, 1, "genus", "")])
    assert whole(read_taxdump, content)[1] == TaxonNode(5, 1, "genus", "Exemplum", ("Vetus",), (4,))
    with pytest.raises(Refusal, match="truncated"):
        whole(read_taxdump, content[:-20])
    with pytest.raises(Refusal, match=r"nodes\.dmp"):
        whole(read_taxdump, archive(names=names))


def test_labels_that_differ_in_case_are_one_class():
    first, second = read_with(read_labels, made_up.LABELS)
    assert (first.protein.sequence, first.protein.interpro) == (SEQUENCE, ("IPR900001",))
    assert (second.protein.sequence, second.protein.interpro, second.location) == ("", (), "Nucleus")
    (bare,) = read_with(read_labels, "Location;Protein\nNucleus;q1\n")
    assert (bare.protein.accession, bare.protein.interpro) == ("q1", None)


@pytest.mark.parametrize(
    "text", [made_up.HITS, made_up.HITS.replace("\t", ";").replace(".", ",").replace("1040", "1.040")]
)
def test_a_hit_names_its_subject_by_accession(text):
    assert read_with(read_hits, text) == [Hit("q1", "X0TEST", 0.5, 30, 1e-5, 1040.5)]


def test_diamonds_own_output_is_read(program, tmp_path):
    diamond = program("diamond")
    (tmp_path / "a.fasta").write_text(f">sp|X0TEST|DEMO_EXAMP\n{SEQUENCE}{SEQUENCE[::-1]}\n")
    search = "blastp -q a.fasta -d a -o hits --header --masking 0 --algo ctg"
    for arguments in "makedb --in a.fasta -d a", search:
        subprocess.run([diamond, *arguments.split(), "--threads", "1", "--quiet"], cwd=tmp_path, check=True)
    (hit,) = read_with(read_hits, (tmp_path / "hits").read_text())
    assert (hit.query, hit.subject, hit.identity, hit.length) == ("X0TEST", "X0TEST", 1.0, 60)


def test_a_pssm_is_read_where_its_columns_run_together():
    with open_source(upload(made_up.PSSM)) as source:
        pssm = read_pssm(source)
    assert (pssm.sequence, pssm.letters[:3]) == ("MK", "ARN")
    assert pssm.scores == ((-9, -10, *[1] * 18), (2,) * 20)
    assert pssm.percentages == ((5,) * 20, (100, *[0] * 19))
