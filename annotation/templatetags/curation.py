"""How the review pages draw a site."""

from typing import Any

from django import template
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from annotation.models.proteins import Entry
from annotation.models.reviews import Claim
from annotation.templatetags.sites import in_context
from learning.proteins import Feature

register = template.Library()


@register.simple_tag
def residues(claim: Claim, entry: Entry, start: int = 0, end: int = 0) -> SafeString | str:
    """The residues of the site, or of a place proposed for it; nothing if the sequence has changed."""
    if not claim.start or claim.checksum != entry.checksum:
        return ""
    site = in_context(Feature(claim.feature, start or claim.start, end or claim.end), entry.sequence)
    return format_html('<span class="residues">{}</span>', site)


@register.simple_tag
def aligned(accession: str, evidence: dict[str, Any]) -> SafeString:
    """A stored `TemplateEvidence`: the query above its template, with identities between them."""
    query, homolog, at = evidence["query_window"], evidence["template_window"], evidence["window_site"]
    matches = "".join("|" if ours == theirs else " " for ours, theirs in zip(query, homolog, strict=True))
    width = max(len(accession), len(evidence["accession"]))
    lines = ((accession, query), ("", matches), (evidence["accession"], homolog))
    cut = ((name.ljust(width), text[:at], text[at : at + 1], text[at + 1 :]) for name, text in lines)
    return format_html('<pre class="aligned">{}</pre>', format_html_join("\n", "{} {}<mark>{}</mark>{}", cut))
