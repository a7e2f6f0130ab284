"""The console's components, for `{% load console %}`."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from datetime import datetime, timedelta
from typing import Any

from django import template
from django.forms import BoundField
from django.middleware.csrf import get_token
from django.utils import timezone
from django.utils.html import format_html
from django.utils.safestring import SafeString
from django.utils.timesince import timesince, timeuntil

from allonym.console.charts import Chart
from allonym.console.scoping import TENANT_FIELD
from allonym.console.trail_links import trail_url
from anonymization.engine.finds import Find
from tenants.models.base import Credential
from tenants.tiers import TIERS

register = template.Library()

_TIER_TONES = {1: "good", 2: "info", 3: "info", 4: "warn", 5: "bad"}


@register.simple_tag
def icon(name: str) -> SafeString:
    """One of Google's Material Symbols, by name."""
    return format_html('<span class="material-symbols-outlined" aria-hidden="true">{}</span>', name)


@register.simple_tag
def badge(text: object, tone: str = "plain") -> SafeString:
    """The tones are plain, good, warn, bad and info."""
    return format_html('<span class="al-badge al-{}">{}</span>', tone, text)


@register.simple_tag
def on_or_off(on: bool) -> SafeString:
    return badge("On", "good") if on else badge("Off")


@register.simple_tag
def tier(number: int) -> SafeString:
    """A tier is always shown with its meaning."""
    return format_html(
        '{} <span class="al-subtle">{}</span>',
        badge(f"Tier {number}", _TIER_TONES[number]),
        TIERS[number],
    )


@register.simple_tag
def status(credential: Credential) -> SafeString:
    tones = {"active": "good", "expired": "warn", "revoked": "plain"}
    return badge(credential.status.capitalize(), tones[credential.status])


@register.simple_tag
def ago(moment: datetime | None) -> str:
    """How long ago or how far ahead, with the exact time on hover."""
    if moment is None:
        return "Never"
    now = timezone.now()
    if moment > now:
        words = f"In {timeuntil(moment, now, depth=1)}"
    elif now - moment < timedelta(minutes=1):
        words = "Just now"
    else:
        words = f"{timesince(moment, now, depth=1)} ago"
    return format_html('<time title="{}">{}</time>', f"{moment:%Y-%m-%d %H:%M} UTC", words)


@register.simple_tag
def code(text: str) -> SafeString:
    return format_html(
        '<div class="al-code"><pre>{}</pre>'
        '<button type="button" class="al-button al-small" data-copy>{}Copy</button></div>',
        text,
        icon("content_copy"),
    )


register.simple_tag(trail_url, name="trail")


@register.simple_tag
def history(resource_type: str, resource_id: object) -> SafeString:
    """A button to the changes of one thing in the audit trail."""
    address = trail_url(resource_type=resource_type, resource_id=resource_id)
    return format_html('<a class="al-button" href="{}">{}History</a>', address, icon("history"))


@register.simple_tag
def empty(symbol: str, text: str) -> SafeString:
    return format_html('<div class="al-empty">{}<p>{}</p></div>', icon(symbol), text)


@register.simple_tag
def chart(content: Chart) -> SafeString:
    if content.is_empty:
        return empty("monitoring", content.when_empty)
    return format_html('<chart-view data-content="{}"></chart-view>', json.dumps(asdict(content)))


@register.simple_tag
def highlighted(
    text: str, spans: Iterable[Find | Mapping[str, Any]], interactive: bool = False, id: str = ""
) -> SafeString:
    """See highlighted-text.js for what a span may hold, and for the events."""
    plain = [span._asdict() if isinstance(span, Find) else dict(span) for span in spans]
    return format_html(
        '<highlighted-text data-content="{}"{}{}></highlighted-text>',
        json.dumps({"text": text, "spans": plain}),
        " interactive" if interactive else "",
        format_html(' id="{}"', id) if id else "",
    )


@register.simple_tag(takes_context=True)
def form_tokens(context: template.Context) -> SafeString:
    """Stands in for `{% csrf_token %}`, and also ties the form to the tenant that it shows."""
    request = context["request"]
    tenant = getattr(request, "tenant", None)
    return format_html(
        '<input type="hidden" name="csrfmiddlewaretoken" value="{}">'
        '<input type="hidden" name="{}" value="{}">',
        get_token(request),
        TENANT_FIELD,
        tenant.slug if tenant else "",
    )


@register.inclusion_tag("console/parts/field.html")
def field(bound: BoundField) -> dict[str, BoundField]:
    """A label, its widget, its help and its errors."""
    return {"field": bound}
