"""Features as the FT lines of today's UniProtKB flat file."""

import re
from collections.abc import Iterable

from annotation.formats.features import write_location
from learning.annotations import Site
from learning.proteins import AUTOMATIC, Feature

# UniProt's own parser refuses a source that it does not know after the code, so our codes stand alone.
CURATOR_CHECKED = "ECO:0000255"

LANGUAGE_MODEL_ONLY = "language model only"

LINE_WIDTH = 80

# Readers join the lines of a value with a space, except after a hyphen, and take a "/" to begin a qualifier.
_BREAK = r"(?:(?<=-)(?=[^ /])|(?<!-)(?= [^/])|$)"


def ft_lines(sites: Iterable[Site], evidence: str = AUTOMATIC) -> str:
    """Predicted sites, ready to be pasted into an entry."""
    return "".join(feature_lines(as_feature(site, evidence)) for site in sites)


def as_feature(site: Site, evidence: str = AUTOMATIC) -> Feature:
    note = site.description
    if site.language_model_only:
        note = f"{note}; {LANGUAGE_MODEL_ONLY}" if note else LANGUAGE_MODEL_ONLY.capitalize()
    return Feature(
        site.feature, site.start, site.end, note, site.ligand, site.ligand_id, evidence=(evidence,)
    )


def feature_lines(feature: Feature) -> str:
    location = feature.inexact or write_location(str(feature.start), str(feature.end))
    qualifiers = {
        "ligand": feature.ligand,
        "ligand_id": feature.ligand_id,
        "ligand_label": feature.ligand_label,
        "ligand_note": feature.ligand_note,
        "note": feature.description,
        "evidence": ", ".join(feature.evidence),
    }
    lines = [f"FT   {feature.key:<16}{location}\n"]
    for name, value in qualifiers.items():
        if text := " ".join(value.replace('"', "'").split()):
            lines.append(wrap("FT".ljust(21), f'/{name}="{text}"'))
    return "".join(lines)


def wrap(prefix: str, text: str) -> str:
    """Lines that a reader joins to the same text. A word with nowhere to break runs past the margin."""
    pattern = rf" ?(.{{1,{LINE_WIDTH - len(prefix)}}}{_BREAK}|.+?{_BREAK})"
    return "".join(f"{prefix}{line}\n" for line in re.findall(pattern, " ".join(text.split())))
