"""The filters and ready-made views that pages, the API and exports share.

Rows are found in two steps, ids first, because the filter index alone can answer the first.
Nothing is counted, and pages follow a position, so a deep page costs what the first does.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple, Self

from django.db import connection, transaction
from django.db.models import Q, QuerySet

from audit.actions import ATTEMPT, CALLS, REFUSED, USE
from audit.models import AuditLog, LogRow, Masking, Outcome, RoutingLog

OUTSIDE = "outside"  # as a tier: any of 2 to 5
NOTHING = "nothing"  # as a type: the masking pass ran and found none

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_NO_CALL = ~Q(action__in=CALLS)  # spelt as in the index that holds these rows
_CHANGE = _NO_CALL & ~Q(action__in=list(USE))
_SENT_OUTSIDE = Q(action=ATTEMPT, routed_inference_tier__gte=2)


class View(NamedTuple):
    label: str
    condition: Q
    when_empty: str


VIEWS = {
    "privileged": View(
        "Privileged activity", Q(privilege_marked=True), "No call was marked privileged."
    ),
    "privileged_outside": View(
        "Privileged, sent outside",
        _SENT_OUTSIDE & Q(privilege_marked=True),
        "No privileged text was sent to tiers 2 to 5.",
    ),
    "unmasked": View(
        "Unmasked to tiers 2 to 5",
        _SENT_OUTSIDE & ~Q(masking=Masking.MASKED),
        "No text was sent unmasked to tiers 2 to 5.",
    ),
    "refusals": View("Refusals", Q(action=REFUSED), "No call was refused."),
    "changes": View("Configuration changes", _CHANGE, "The configuration was not changed."),
    "weakened": View(
        "Weakened protection",
        _CHANGE & Q(details__risks__0__isnull=False),
        "No change had to be confirmed as a risk. Other changes are under Configuration changes.",
    ),
}


@dataclass(frozen=True, kw_only=True)
class Filters:
    """An empty field narrows nothing. `until` is exclusive."""

    search: str = ""
    since: datetime | None = None
    until: datetime | None = None
    project: str = ""
    actor: str = ""
    request_id: str = ""
    privileged: bool | None = None
    tier: str = ""
    provider: str = ""
    masking: str = ""
    view: str = ""
    action: str = ""
    end_user: str = ""
    reference: str = ""
    resource_type: str = ""
    resource_id: str = ""
    outcome: str = ""
    type: str = ""

    def given(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value not in ("", None)}


# The filters that only one of the logs has.
OWN_FILTERS: dict[type[LogRow], tuple[str, ...]] = {
    AuditLog: ("view", "action", "end_user", "reference", "resource_type", "resource_id"),
    RoutingLog: ("outcome", "type"),
}


def maskings(log: type[LogRow]) -> list[str]:
    """The values of the `masking` filter. `unmasked` stands for any reason."""
    partly = () if log is AuditLog else (Masking.OPT_OUT_MESSAGE, Masking.UNSCANNED)
    return [value for value in Masking.values if value not in partly]


class Position(NamedTuple):
    timestamp: datetime
    id: int

    def __str__(self) -> str:
        return f"{(self.timestamp - _EPOCH) // _MICROSECOND}_{self.id}"

    @classmethod
    def parse(cls, text: str) -> Self:
        microseconds, _, row_id = text.partition("_")
        if not (microseconds.isdecimal() and row_id.isdecimal()):
            raise ValueError("This is not a position from a link to a next page.")
        if len(microseconds) > 17 or len(row_id) > 18:
            raise ValueError("This position is out of range.")
        return cls(_EPOCH + int(microseconds) * _MICROSECOND, int(row_id))


def matching(log: type[LogRow], tenant: str, filters: Filters) -> QuerySet[Any]:
    """By every filter but `search`."""
    rows: QuerySet[Any] = log._default_manager.filter(tenant=tenant)
    for name, value in filters.given().items():
        rows = rows.filter(_condition(log, name, value, filters))
    return rows


def positions(
    log: type[LogRow],
    tenant: str,
    filters: Filters,
    size: int,
    past: Position | None = None,
    *,
    newest_first: bool = True,
) -> list[Position]:
    rows = matching(log, tenant, filters)
    onward, sign = ("lt", "-") if newest_first else ("gt", "")
    if past:
        beyond = Q(**{f"timestamp__{onward}": past.timestamp}) | Q(**{f"id__{onward}": past.id})
        rows = rows.filter(beyond, **{f"timestamp__{onward}e": past.timestamp})
    ordered = rows.order_by(f"{sign}timestamp", f"{sign}id").values_list("timestamp", "id")
    # One query per column, since an OR could use none of their indexes in order.
    parts = _searched(log, filters.search)
    with _by_index():
        found = {row for part in parts for row in ordered.filter(part)[:size]}
    return [Position(*row) for row in sorted(found, reverse=newest_first)[:size]]


def page(
    log: type[LogRow], tenant: str, filters: Filters, size: int, past: Position | None = None
) -> tuple[list[Any], Position | None]:
    """Newest first, and where the next page starts, if there is one."""
    found = positions(log, tenant, filters, size + 1, past)
    rows = log._default_manager.in_bulk([position.id for position in found[:size]])
    listed = [rows[position.id] for position in found[:size] if position.id in rows]
    return listed, found[size - 1] if len(found) > size else None


def id_batches(log: type[LogRow], tenant: str, filters: Filters, size: int) -> Iterator[list[int]]:
    """Oldest first. No cursor stays open between batches."""
    past = None
    while found := positions(log, tenant, filters, size, past, newest_first=False):
        yield [position.id for position in found]
        past = found[-1]


@contextmanager
def _by_index() -> Iterator[None]:
    """For a rare value PostgreSQL would read the table, which is several times the index's size."""
    if connection.vendor != "postgresql":
        yield
        return
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute("SET LOCAL enable_seqscan = off; SET LOCAL jit = off")
        yield


def _searched(log: type[LogRow], text: str) -> list[Q]:
    if not text:
        return [Q()]
    columns = ["caller_request_id", *(("end_user", "reference") if log is AuditLog else ())]
    return [Q(request_id=text), *(_filled(column, text) for column in columns)]


def _filled(column: str, value: str) -> Q:
    """SQLite uses a partial index only for a query that repeats its condition."""
    return Q(**{column: value}) & ~Q(**{column: ""})


def _condition(log: type[LogRow], name: str, value: Any, filters: Filters) -> Q:
    match name:
        case "search":
            return Q()
        case "since":
            return Q(timestamp__gte=value)
        case "until":
            return Q(timestamp__lt=value)
        case "view":
            return VIEWS[value].condition
        case "project" if filters.view in ("changes", "weakened"):
            # A change to a shared policy, a provider or the tenant names no one project.
            return Q(project__in=[value, ""])
        case "actor" if ":" not in value:
            return Q(actor__in=[value, f"user:{value}"])
        case "privileged":
            return Q(privilege_marked=value)
        case "tier":
            outside = value == OUTSIDE
            return Q(routed_inference_tier__gte=2) if outside else Q(routed_inference_tier=value)
        case "provider":
            return Q(routed_provider=value)
        case "masking":
            return _masking(log, value)
        case "type" if value == NOTHING:
            return Q(anonymization_applied=True, types_found="")
        case "type":
            return Q(types_found__contains=f",{value},")
        case "action" if value not in CALLS:
            return _NO_CALL & Q(action=value)
        case "resource_type":
            return _NO_CALL & Q(resource_type=value)
        case "end_user" | "reference" | "resource_id":
            return _filled(name, value)
    return Q(**{name: value})


def _masking(log: type[LogRow], value: str) -> Q:
    if log is AuditLog:
        not_whole = Q(action=ATTEMPT) & ~Q(masking=Masking.MASKED)
        return not_whole if value == Masking.UNMASKED else Q(masking=value)
    if value == Masking.MASKED:
        return Q(anonymization_applied=True)
    sent = Q(routed_inference_tier__isnull=False) & ~Q(outcome=Outcome.REFUSED)
    why = Q() if value == Masking.UNMASKED else Q(skip_reason=value)
    return sent & why & Q(anonymization_applied=False)
