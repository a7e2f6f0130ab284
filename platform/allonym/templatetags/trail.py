"""How the pages put audit rows into words, for `{% load trail %}`."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

import orjson
from django import template
from django.utils.html import format_html_join
from django.utils.safestring import SafeString

from allonym.templatetags.console import badge
from audit.actions import ATTEMPT, REFUSED, display
from audit.models import AuditLog, Masking, Outcome, RoutingLog

register = template.Library()
register.filter("action_name", display)

_MASKINGS = dict(Masking.choices)
_OUTCOME_TONES: dict[str, str] = {Outcome.COMPLETED: "good", Outcome.REFUSED: "bad"}
# Shown in places of their own.
_NOT_LISTED = {"before", "after", "risks", "attempt", "dialect", "floor", "floor_source"}
_NOT_LISTED |= {"anonymization_applied", "skip_reason", "problems"}


@register.filter
def masking_name(masking: str) -> str:
    return str(_MASKINGS.get(masking, masking))


@register.filter
def masking(event: AuditLog) -> SafeString | str:
    """Clear text is normal at tier 1, and a warning elsewhere."""
    if event.action != ATTEMPT:
        return ""
    tone = "plain" if event.routed_inference_tier == 1 else "warn"
    return badge(masking_name(event.masking), "good" if event.masking == Masking.MASKED else tone)


@register.filter
def outcome(row: RoutingLog) -> SafeString:
    return badge(row.get_outcome_display(), _OUTCOME_TONES.get(row.outcome, "warn"))


@register.filter
def found(row: RoutingLog) -> SafeString:
    """ "Ran and found nothing" must never look like "skipped"."""
    counts = sorted(row.entity_counts.items(), key=lambda each: (-each[1], each[0]))
    badges = [badge(f"{name} {count:,}", "info") for name, count in counts]
    if row.anonymization_applied and not counts:
        badges = [badge("Ran and found nothing", "good")]
    elif row.skip_reason:
        why = masking_name(row.skip_reason).removeprefix("Unmasked: ")
        badges = [badge(f"Masking skipped: {why}", "warn"), *badges]
    elif not badges:
        scanned = row.detection_ms is not None
        badges = [badge("Scanned and found nothing" if scanned else "Not scanned")]
    return format_html_join(" ", "{}", ((each,) for each in badges))


@register.filter
def by_field(row: RoutingLog) -> list[dict[str, Any]]:
    """The findings, grouped by field, type and action."""
    groups: dict[tuple[str, str, str], list[Mapping[str, Any]]] = {}
    for finding in row.findings:
        groups.setdefault((finding["path"], finding["type"], finding["action"]), []).append(finding)
    return [
        {
            "path": path,
            "type": kind,
            "action": action,
            "count": len(findings),
            "recognizers": ", ".join(Counter(each["recognizer"] for each in findings)),
            "lowest_score": min(each["score"] for each in findings),
            "places": [f"{each['offset']}–{each['offset'] + each['length']}" for each in findings],
        }
        for (path, kind, action), findings in groups.items()
    ]


@register.filter
def summary(event: AuditLog) -> str:
    said = event.details
    if event.action == REFUSED:
        return str(said.get("code", ""))
    if "intact" in said:
        return "Intact" if said["intact"] else f"Not intact. Problems: {said['problem_count']:,}"
    if said.get("count", 1) != 1:
        return f"{said['count']:,} times"
    changed = ", ".join(said["after"]) if said.get("before") and said.get("after") else ""
    what = said.get("summary") or changed.replace("_", " ") or said.get("format")
    return ": ".join(str(part) for part in (said.get("name"), what) if part)


@register.filter
def differences(event: AuditLog) -> list[tuple[str, str, str]]:
    """Each setting that differs, before and after."""
    before, after = (dict(_flat(event.details.get(side) or {})) for side in ("before", "after"))
    return [
        (name, _shown(before.get(name)), _shown(after.get(name)))
        for name in before | after
        if before.get(name) != after.get(name)
    ]


@register.filter
def other_details(row: AuditLog | RoutingLog) -> list[tuple[str, str]]:
    return [
        (name.replace("_", " ").capitalize(), _shown(value))
        for name, value in row.details.items()
        if name not in _NOT_LISTED and value not in (None, "", [], {})
    ]


def _flat(values: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    for name, value in values.items():
        if isinstance(value, dict):
            yield from ((f"{name}.{key}", inner) for key, inner in value.items())
        else:
            yield name, value


def _shown(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list):
        return ", ".join(map(_shown, value)) or "none"
    if isinstance(value, dict):
        return orjson.dumps(value).decode()
    return "–" if value in (None, "") else str(value)
