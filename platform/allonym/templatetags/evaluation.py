"""Figures and badges of corpora and runs, and their parts of other pages."""

from typing import Any

from django import template
from django.utils.safestring import SafeString

from allonym.templatetags.console import badge
from anonymization.evaluation import wording
from anonymization.evaluation.corpora import corpora
from anonymization.evaluation.measurements import is_live, latest_measurement
from anonymization.evaluation.models import Run, StoredDocument
from anonymization.evaluation.readers.languages import NAMES
from anonymization.evaluation.tally import Rate
from tenants.models import Project

register = template.Library()


@register.filter
def percent(fraction: object, digits: int = 1) -> str:
    return wording.percent(fraction if isinstance(fraction, float) else None, digits)


@register.filter
def bounds(rate: Rate | None, digits: int = 1) -> str:
    return wording.bounds(rate, digits)


@register.filter
def interval(rate: Rate | None, digits: int = 1) -> str:
    return f"95% interval: {wording.bounds(rate, digits)}" if rate else ""


@register.filter
def share(rate: Rate | None, things: str = "") -> str:
    return wording.share(rate, things)


@register.filter
def language_name_of(code: str) -> str:
    return NAMES.get(code, code)


@register.simple_tag
def rate_change(before: Rate | None, after: Rate | None, better: int) -> SafeString | str:
    """`better` is 1 where a rise is good, and -1 where a fall is."""
    if not before or not after or before.value == after.value:
        return "–"
    change = after.value - before.value
    text = f"{100 * change:+.2f} points".replace("-", "−")
    return badge(text, "good" if change * better > 0 else "bad")


@register.simple_tag
def run_status(run: Run) -> SafeString:
    tone = {"running": "info", "failed": "bad"}.get(run.status, "plain")
    return badge(run.get_status_display(), tone)


@register.simple_tag
def document_status(row: StoredDocument) -> SafeString:
    tone = {"unreviewed": "warn", "reviewed": "good"}.get(row.status, "plain")
    return badge(row.get_status_display(), tone)


@register.simple_tag
def measured_version(run: Run) -> SafeString:
    if is_live(run.version):
        return badge(f"Version {run.version.policy.version}, live", "good")
    return badge(str(run.version).capitalize(), "info" if run.version.is_open else "plain")


@register.inclusion_tag("console/evaluation/parts/leak_rate.html")
def leak_rate(project: Project) -> dict[str, Any]:
    return {"run": latest_measurement(project)}


@register.inclusion_tag("console/evaluation/parts/save_to_corpus.html", takes_context=True)
def save_to_corpus(context: template.Context) -> dict[str, Any]:
    own = corpora(context["request"].tenant).filter(is_generated=False)
    return {"may": context["may"], "names": own.values_list("name", flat=True)}
