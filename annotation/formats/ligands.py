"""Today's names and ChEBI ids of the ligands that UniProtKB described in free text until release 2022_02."""

import re

from msgspec import Struct

# Today's name, its ChEBI number, and the older names.
_LIGANDS: tuple[tuple[str, int | None, *tuple[str, ...]], ...] = (
    ("substrate", None),
    ("Zn(2+)", 29105, "zinc"),
    ("Mg(2+)", 18420, "magnesium"),
    ("Ca(2+)", 29108, "calcium"),
    ("Mn(2+)", 29035, "manganese"),
    ("Na(+)", 29101, "sodium"),
    ("K(+)", 29103, "potassium"),
    ("Ni(2+)", 49786, "nickel"),
    ("Co(2+)", 48828, "cobalt"),
    ("Hg(2+)", 16793, "mercury"),
    ("Fe cation", 24875, "iron"),
    ("Cu cation", 23378, "copper"),
    ("a divalent metal cation", 60240, "divalent metal cation", "divalent cation"),
    ("a metal cation", 25213, "metal cation"),
    ("[2Fe-2S] cluster", 190135, "2Fe-2S"),
    ("[3Fe-4S] cluster", 21137, "3Fe-4S"),
    ("[4Fe-4S] cluster", 49883, "4Fe-4S", "4Fe-4S-S-AdoMet", "4Fe-4S-substrate"),
    ("heme", 30413),
    ("heme b", 60344),
    ("heme c", 61717),
    ("heme a3", 83282),
    ("Fe(II)-heme a", 61715, "heme a"),
    ("chlorophyll a", 58416),
    ("chloride", 17996),
    ("phosphate", 43474),
    ("diphosphate", 33019, "pyrophosphate"),
    ("sulfate", 16189),
    ("ATP", 30616),
    ("ADP", 456216),
    ("AMP", 456215),
    ("GTP", 37565),
    ("GDP", 58189),
    ("GMP", 58115),
    ("CTP", 37563),
    ("CMP", 60377),
    ("UTP", 46398),
    ("UDP", 58223),
    ("UMP", 57865),
    ("IMP", 58053),
    ("XMP", 57464),
    ("dCTP", 61481),
    ("dUMP", 246422),
    ("3',5'-cyclic AMP", 58165, "cAMP"),
    ("3',5'-cyclic GMP", 57746, "cGMP"),
    ("NAD(+)", 57540, "NAD"),
    ("NADH", 57945),
    ("NADP(+)", 58349, "NADP", "NAD(P)"),
    ("NADPH", 57783),
    ("FAD", 57692),
    ("FMN", 58210),
    ("CoA", 57287, "coenzyme A"),
    ("acetyl-CoA", 57288),
    ("succinyl-CoA", 57292),
    ("malonyl-CoA", 57384),
    ("S-adenosyl-L-methionine", 59789, "SAM", "AdoMet"),
    ("S-adenosyl-L-homocysteine", 57856),
    ("S-adenosyl 3-(methylsulfanyl)propylamine", 57443, "S-adenosylmethioninamine"),
    ("pyridoxal 5'-phosphate", 597326, "pyridoxal phosphate", "PLP"),
    ("thiamine diphosphate", 58937, "thiamine pyrophosphate", "TPP"),
    ("pyrroloquinoline quinone", 58442, "PQQ"),
    ("glutathione", 57925),
    ("L-ascorbate", 38290, "ascorbate"),
    ("Mo-molybdopterin", 71302),
    ("Mo-bis(molybdopterin guanine dinucleotide)", 60539, "molybdopterin guanine dinucleotide", "MGD"),
    ("(6R)-10-formyltetrahydrofolate", 195366, "10-formyltetrahydrofolate"),
    ("(6R)-5,10-methylene-5,6,7,8-tetrahydrofolate", 15636, "5,10-methylenetetrahydrofolate"),
    ("3'-phosphoadenylyl sulfate", 58339, "PAPS"),
    ("UDP-N-acetyl-alpha-D-glucosamine", 57705, "UDP-GlcNAc", "UDP-N-acetylglucosamine"),
    ("UDP-alpha-D-glucose", 58885, "UDP-glucose"),
    ("UDP-alpha-D-glucuronate", 58052, "UDP-glucuronate"),
    ("ADP-alpha-D-glucose", 57498, "ADP-glucose"),
    ("GDP-alpha-D-mannose", 57527, "GDP-mannose"),
    ("L-glutamate", 29985, "glutamate"),
    ("L-glutamine", 58359, "glutamine"),
    ("L-aspartate", 29991, "aspartate"),
    ("L-arginine", 32682, "arginine"),
    ("L-lysine", 32551, "lysine"),
    ("L-methionine", 57844, "methionine"),
    ("L-ornithine", 46911, "ornithine"),
    ("L-tryptophan", 57912, "tryptophan"),
    ("glycine", 57305),
    ("2-oxoglutarate", 16810, "alpha-ketoglutarate"),
    ("3-methyl-2-oxobutanoate", 11851, "alpha-ketoisovalerate"),
    ("pyruvate", 15361),
    ("phosphoenolpyruvate", 58702, "PEP"),
    ("glyoxylate", 36655),
    ("citrate", 16947),
    ("orotate", 30839),
    ("shikimate", 36208),
    ("3-dehydroquinate", 32364),
    ("spermidine", 57834),
    ("8-oxoguanine", 52617),
    ("carbamoyl phosphate", 58228),
    ("dihydroxyacetone phosphate", 57642),
    ("D-glyceraldehyde 3-phosphate", 59776, "glyceraldehyde 3-phosphate"),
    ("D-glucose", 4167, "glucose"),
    ("D-glucose 6-phosphate", 61548, "glucose 6-phosphate"),
    ("beta-D-fructose 1,6-bisphosphate", 32966, "fructose 1,6-bisphosphate", "FBP"),
    ("D-ribose 5-phosphate", 78346, "ribose-5-phosphate"),
    ("D-ribulose 5-phosphate", 58121),
    ("5-phospho-alpha-D-ribose 1-diphosphate", 58017, "5-phosphoribose 1-diphosphate", "PRPP"),
    ("N(1)-(5-phospho-beta-D-ribosyl)glycinamide", 143788, "5'-phosphoribosylglycinamide"),
    ("1-deoxy-D-xylulose 5-phosphate", 57792),
    ("3-amino-2-oxopropyl phosphate", 57279),
    ("5-amino-6-(D-ribitylamino)uracil", 15934),
    ("(2R)-2,3-bisphosphoglycerate", 58248, "2,3-bisphosphoglycerate"),
    ("isopentenyl diphosphate", 128769),
    ("dimethylallyl diphosphate", 57623),
)

_BY_NAME = {
    written.lower(): (name, f"ChEBI:CHEBI:{number}" if number else "")
    for name, number, *older in _LIGANDS
    for written in (name, *older)
}

_CLUSTER = re.compile(r"Iron-sulfur( \w+)? \((.+)\)( \w+)?", re.IGNORECASE)
_COORDINATED = re.compile(r"\w+ \((.+) (axial|proximal|distal) ligand\)")
_REMARK = re.compile(r"(.+) \((covalent.*)\)")
_ROLE = re.compile(r"(Allosteric (?:activator|inhibitor)) (\D.*)")
_LABEL = re.compile(r"(.+) (\d{1,2}|[A-D])")
_ALTERNATIVE = re.compile(r" or |/")
_ABOUT_THE_RESIDUE = ("via ", "covalent", "in ")


class Ligand(Struct, frozen=True):
    name: str
    id: str = ""
    label: str = ""  # tells copies apart inside one entry
    note: str = ""  # about the ligand
    residue_note: str = ""  # about how this residue binds it

    @property
    def mapped(self) -> bool:
        return self.name.lower() in _BY_NAME


def parse_ligand(description: str) -> Ligand:
    """From a description such as "Zinc 1; via carbonyl oxygen; catalytic"."""
    text, *remarks = (part.strip() for part in re.split(r";(?![^(]{0,80}\))", description))
    text = text.removesuffix(" binding")
    residue_notes = [remark for remark in remarks if remark.startswith(_ABOUT_THE_RESIDUE)]
    notes = [remark for remark in remarks if remark not in residue_notes]
    if match := _CLUSTER.fullmatch(text):
        text = match[2] + (match[1] or match[3] or "")
    elif match := _COORDINATED.fullmatch(text):
        text = match[1]  # the iron of a heme is no ligand of its own
        residue_notes.insert(0, f"{match[2]} binding residue")
    elif match := _REMARK.fullmatch(text):
        text = match[1]
        residue_notes.insert(0, match[2])
    elif match := _ROLE.fullmatch(text):
        text = match[2]
        notes.insert(0, match[1].lower())
    text, label = _split_label(text)
    first, *alternatives = _ALTERNATIVE.split(text)
    first, first_label = _split_label(first)
    if alternatives and first.lower() in _BY_NAME:
        text, label = first, label or first_label
        notes.insert(0, "or " + " or ".join(alternatives))
    name, chebi = _BY_NAME.get(text.lower(), (text, ""))
    return Ligand(name, chebi, label, "; ".join(notes), "; ".join(residue_notes))


def _split_label(text: str) -> tuple[str, str]:
    """A final number is a label. A final letter may be part of the name, as in "Coenzyme A"."""
    match = _LABEL.fullmatch(text)
    if match and text.lower() not in _BY_NAME and (match[2].isdigit() or match[1].lower() in _BY_NAME):
        return match[1], match[2]
    return text, ""
