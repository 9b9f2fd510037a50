"""The frame of every page, and the way that figures and states are written."""

from typing import Any

from django import template
from django.urls import reverse
from django.utils.html import format_html
from django.utils.safestring import SafeString
from django.utils.text import capfirst

register = template.Library()

TONES = {
    "success": ("finished", "agreeing", "predicted", "accepted", "appeared"),
    "info": ("running", "new"),
    "warning": ("incomplete", "shifted", "residue lost", "moved", "stale"),
    "error": ("failed", "missed", "unusable input", "rejected", "vanished"),
    "special": ("differently described", "corrected"),
}
_TONE_OF = {word: tone for tone, words in TONES.items() for word in words}


@register.simple_tag(takes_context=True)
def nav_link(context: template.Context, name: str, label: str) -> SafeString:
    address = reverse(name)
    path = getattr(context.get("request"), "path", "")
    if path == address or (address != reverse("overview") and path.startswith(address)):
        return format_html('<a href="{}" aria-current="page">{}</a>', address, label)
    return format_html('<a href="{}">{}</a>', address, label)


@register.inclusion_tag("parts/simulated.html", takes_context=True)
def simulated_banner(context: template.Context) -> dict[str, Any]:
    return {"simulated": context.get("simulated")}


@register.filter
def badge(word: str) -> SafeString:
    return format_html('<span class="badge {}">{}</span>', _TONE_OF.get(word, ""), capfirst(word))


@register.filter
def percent(fraction: float | None, digits: int = 1) -> str:
    return f"{fraction:.{digits}%}" if isinstance(fraction, int | float) else "\N{EN DASH}"
