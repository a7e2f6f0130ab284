"""Turns a new row into values that both databases give back unchanged.

A value that a database rejected would fail the whole group's commit, and one that it rewrote
would fail its HMAC. Some come from callers and providers, so each is bounded here.
"""

import math
from collections.abc import Callable, Mapping
from decimal import Decimal
from functools import cache
from typing import Any

from audit.actions import ATTEMPT
from audit.encoding import Values, instant
from audit.models import AuditLog, LogRow, Masking, RoutingLog

MAX_FINDINGS = 1000
# An entry of the filter index must fit in PostgreSQL's 2,700 bytes.
LABEL_BYTES = 255
LONG_COLUMNS = {"types_found": 1000, "user_agent": 500, "provider_retention_terms": 2000}


def storable(row: LogRow) -> Values:
    """Every column but `id` and `mac`."""
    if isinstance(row, RoutingLog):
        _summarize_findings(row)
    elif isinstance(row, AuditLog) and row.action == ATTEMPT:
        row.masking = _masking(row.details)
    given = vars(row)
    values = {name: convert(given[name]) for name, convert in _converters(type(row))}
    if empty := [name for name in _required(type(row)) if values[name] is None]:
        raise ValueError(f"An audit row needs a value for: {', '.join(empty)}")
    return values


def _summarize_findings(row: RoutingLog) -> None:
    row.types_found = f",{','.join(sorted(row.entity_counts))}," if row.entity_counts else ""
    if (omitted := len(row.findings) - MAX_FINDINGS) > 0:
        row.findings = row.findings[:MAX_FINDINGS]
        row.details = {**row.details, "findings_omitted": omitted}


def _masking(details: Mapping[str, Any]) -> str:
    if not details.get("anonymization_applied"):
        return str(details.get("skip_reason") or Masking.UNMASKED)
    if details.get("loosened"):
        return Masking.OPT_OUT_MESSAGE
    return Masking.UNSCANNED if details.get("unscanned") else Masking.MASKED


@cache
def _converters(model: type[LogRow]) -> list[tuple[str, Callable[[Any], Any]]]:
    by_type: dict[str, Callable[[Any], Any]] = {
        "BooleanField": bool,
        "DateTimeField": instant,
        "DecimalField": _money,
        "FloatField": _milliseconds,
        "IntegerField": _count(2**31 - 1),
        "JSONField": _json,
        "SmallIntegerField": _count(2**15 - 1),
    }
    return [
        (
            field.name,
            by_type.get(field.get_internal_type())
            or _text(LONG_COLUMNS.get(field.name, LABEL_BYTES)),
        )
        for field in model._meta.fields
        if field.name not in ("id", "mac")
    ]


@cache
def _required(model: type[LogRow]) -> list[str]:
    return [f.name for f in model._meta.fields if not f.null and f.name not in ("id", "mac")]


def _clean(text: str) -> str:
    """PostgreSQL stores no NUL, and UTF-8 has no lone surrogate."""
    if text.isascii() and "\0" not in text:
        return text
    return text.replace("\0", "?").encode(errors="replace").decode()


def _text(limit: int) -> Callable[[Any], str]:
    def convert(value: Any) -> str:
        if value is None:
            return ""
        text = _clean(str(value))
        return text if len(text) * 4 <= limit else text.encode()[:limit].decode(errors="ignore")

    return convert


def _count(limit: int) -> Callable[[Any], int | None]:
    return lambda value: max(0, min(int(value), limit)) if isinstance(value, int) else None


def _money(value: Decimal | float | None) -> str | None:
    return None if value is None or not 0 <= value < 9_999_999 else f"{abs(value):.8f}"


def _milliseconds(value: float | None) -> float | None:
    return None if value is None or not 0 <= value < 1e12 else abs(round(float(value), 3))


def _json(value: Any) -> Any:
    if isinstance(value, str):
        return _clean(str(value))
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, int):
        return int(value) if abs(value) < 2**63 else str(value)
    if isinstance(value, float):
        # jsonb rewrites exponents and the sign of zero.
        plain = math.isfinite(value) and (value == 0 or 1e-4 <= abs(value) < 1e15)
        return float(value) + 0.0 if plain else str(value)
    if isinstance(value, dict | Mapping):
        return {_clean(str(key)): _json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_json(item) for item in value]
    if isinstance(value, set | frozenset):
        return [_json(item) for item in sorted(value, key=str)]
    return _clean(str(value))
