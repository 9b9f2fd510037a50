"""How sites, sequences and accessions are written on a page."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import Any

import msgspec
from django import template
from django.template.defaultfilters import pluralize
from django.urls import reverse
from django.utils.html import format_html, format_html_join, json_script
from django.utils.safestring import SafeString

from annotation.browsing import tracks
from annotation.browsing.reports import Report
from learning.annotations import RuleEvidence, Site, TemplateEvidence
from learning.localization.settings import METHOD_NAMES
from learning.proteins import EXPERIMENTAL, Feature, Target

register = template.Library()

FEATURE_NAMES = {
    "ACT_SITE": "Active site",
    "BINDING": "Binding site",
    "SITE": "Site",
    "DISULFID": "Disulfide bond",
    "MOD_RES": "Modified residue",
    "MOTIF": "Motif",
    "REGION": "Region",
}
EVIDENCE_NAMES = {
    EXPERIMENTAL: "experimental",
    "ECO:0007744": "combined sources",
    "ECO:0000305": "curator's inference",
    "ECO:0000303": "author's statement",
    "ECO:0000250": "by similarity",
    "ECO:0000255": "sequence model",
    "ECO:0000256": "automatic",
    "ECO:0000259": "automatic",
}
FLANK = 7  # residues
LONGEST = 7  # a longer range is shown by its ends


@register.filter
def feature_name(key: str) -> str:
    return FEATURE_NAMES.get(key, key)


@register.filter
def feature_heading(key: str) -> str:
    return "Other sites" if key == "SITE" else f"{feature_name(key)}s"


def key(site: Site | Feature | Target) -> str:
    return site.feature if isinstance(site, Site) else site.key


@register.filter
def label(site: Site | Feature | Target) -> str:
    return site.ligand or site.description or feature_name(key(site))


@register.filter
def position(site: Site | Feature) -> str:
    return getattr(site, "inexact", "") or tracks.position(key(site), site.start, site.end)


@register.filter
def tally(sites: Iterable[Site]) -> str:
    """Such as "2 active sites, 1 motif"."""
    kinds = Counter((site.feature, site.language_model_only) for site in sites)
    return ", ".join(
        f"{count} {feature_name(feature).lower()}{pluralize(count)}{' (language model only)' * alone}"
        for (feature, alone), count in sorted(kinds.items())
    )


@register.filter
def evidence(feature: Feature) -> str:
    """The strongest kind that it cites."""
    codes = {code.partition("|")[0] for code in feature.evidence}
    return next((name for code, name in EVIDENCE_NAMES.items() if code in codes), "")


@register.filter
def papers(feature: Feature) -> list[str]:
    return re.findall(r"PubMed:(\d+)", " ".join(feature.evidence))


@register.filter
def entry_link(accession: str) -> SafeString:
    return format_html('<a href="{}">{}</a>', reverse("entry", args=[accession]), accession)


@register.filter
def family_link(accession: str) -> SafeString:
    return format_html('<a href="{}">{}</a>', reverse("family", args=[accession]), accession)


@register.filter
def rule_text(rule: RuleEvidence) -> SafeString:
    """With a link on its family's name."""
    before, named, after = rule.text.partition(rule.family)
    return format_html("{}{}{}", before, family_link(named) if named else "", after)


@register.filter
def as_json(value: object, element_id: str) -> SafeString:
    return json_script(msgspec.to_builtins(value), element_id)


@register.simple_tag
def in_context(site: Site | Feature, sequence: str) -> SafeString:
    """The site's residues among their neighbours."""
    first, last = site.start - 1, site.end
    residues = sequence[first:last]
    if key(site) == "DISULFID" and len(residues) > 1:
        residues = f"{residues[0]}…{residues[-1]}"
    elif len(residues) > LONGEST:
        residues = f"{residues[:3]}…{residues[-3:]}"
    before, after = sequence[max(0, first - FLANK) : first], sequence[last : last + FLANK]
    return format_html(
        '<span class="context">{}<mark>{}</mark>{}</span>', before.rjust(FLANK), residues, after
    )


@register.simple_tag
def alignment(homolog: TemplateEvidence) -> SafeString:
    """The query above its template, whose residues stand out where they are the same."""
    pairs = list(enumerate(zip(homolog.query_window, homolog.template_window, strict=True)))

    def line(row: int) -> SafeString:
        def tag(index: int, pair: tuple[str, str]) -> str:
            return "mark" if index == homolog.window_site else "b" if pair[0] == pair[1] else "span"

        return format_html_join(
            "", "<{0}>{1}</{0}>", ((tag(index, pair), pair[row]) for index, pair in pairs)
        )

    return format_html('<span class="alignment">{}\n{}</span>', line(0), line(1))


@register.inclusion_tag("protein/viewer.html")
def sequence_view(report: Report) -> dict[str, Any]:
    laid_out = tracks.lay_out(report)
    kinds = {mark.kind for track in laid_out for mark in track.marks}
    return {
        "drawn": {"sequence": report.protein.sequence, "tracks": laid_out},
        "kinds": kinds,
        "report": report,
    }


register.filter("blocks", tracks.blocks)


@register.filter
def localization_method(method: str) -> str:
    return METHOD_NAMES.get(method, method)
