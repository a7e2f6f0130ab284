"""The trail as JSON Lines or CSV, streamed in constant memory. Every export is itself recorded."""

import csv
import io
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import orjson

from audit import reading
from audit.actions import CALLS
from audit.actor import Actor
from audit.bundles import bundle
from audit.checkpoints import as_line, make_checkpoint
from audit.encoding import Values
from audit.models import AuditLog, LogRow, RoutingLog
from audit.queries import Filters, id_batches
from audit.record import record
from audit.spreadsheets import as_text

CONTENT_TYPES = {"jsonl": "application/jsonl", "csv": "text/csv; charset=utf-8"}

_AUDIT, _ROUTING = AuditLog._meta.db_table, RoutingLog._meta.db_table
_IDS_AT_ONCE = 2000
_AFTER_SEPARATOR = re.compile(r"(?<=[;\t\r\n])")
_ONLY_ROUTING = [name for name in reading.columns(_ROUTING) if name not in reading.columns(_AUDIT)]


def export(
    tenants: Sequence[str],
    actor: Actor,
    file_format: str,
    filters: Filters,
    log: type[LogRow] = AuditLog,
) -> Iterator[bytes]:
    """Tenant by tenant, oldest first. A row of the audit log comes with its routing rows."""
    for tenant in tenants:
        # What was typed into the search may be anybody's name.
        asked = {k: True if k == "search" else v for k, v in filters.given().items()}
        _record(tenant, actor, file_format, log=log._meta.db_table, filters=asked)
    rows = (row for tenant in tenants for row in _rows(log, tenant, filters))
    return map(as_line, rows) if file_format == "jsonl" else _csv(log, rows)


def export_bundle(tenant: str, actor: Actor) -> Iterator[bytes]:
    _record(tenant, actor, "bundle")
    return bundle(tenant)


def export_checkpoint(tenant: str, actor: Actor) -> bytes:
    _record(tenant, actor, "checkpoint")
    return as_line(make_checkpoint(tenant).as_json())


def _record(tenant: str, actor: Actor, file_format: str, **more: object) -> None:
    record(actor, "audit.exported", tenant=tenant, details={"format": file_format, **more})


def _rows(log: type[LogRow], tenant: str, filters: Filters) -> Iterator[Values]:
    for ids in id_batches(log, tenant, filters, _IDS_AT_ONCE):
        for start in range(0, len(ids), reading.FETCHED_AT_ONCE):
            some = ids[start : start + reading.FETCHED_AT_ONCE]
            found = {row.id: row.values for row in reading.with_ids(log._meta.db_table, some)}
            rows = [found[row_id] for row_id in some if row_id in found]
            yield from _with_routing(tenant, rows) if log is AuditLog else rows


def _with_routing(tenant: str, events: list[Values]) -> Iterator[Values]:
    by_request = defaultdict(list)
    if requests := {event["request_id"] for event in events if event["action"] in CALLS} - {""}:
        # The tenant is compared here, so that the database looks rows up by request alone.
        for row in reading.stored(RoutingLog.objects.filter(request_id__in=requests)):
            if row.values["tenant"] == tenant:
                by_request[row.values["request_id"]].append(row.values)
    for event in events:
        routing = by_request[event["request_id"]] if event["action"] in CALLS else []
        yield event | {"routing": sorted(routing, key=lambda row: (row["attempt"], row["id"]))}


def _csv(log: type[LogRow], rows: Iterable[Values]) -> Iterator[bytes]:
    names = reading.columns(log._meta.db_table)
    names = [*names, *_ONLY_ROUTING, "routing_details"] if log is AuditLog else names
    yield _csv_line(names)
    for row in rows:
        flat = _own_attempt(row) | row
        yield _csv_line([_cell(flat.get(name)) for name in names])


def _own_attempt(event: Values) -> Values:
    """A line has room for one routing row: that of the same attempt."""
    attempt = event["details"].get("attempt", 1) if isinstance(event["details"], dict) else 1
    same = (row for row in event.get("routing", ()) if row["attempt"] == attempt)
    return next((row | {"routing_details": row["details"]} for row in same), {})


def _cell(value: Any) -> str:
    if value is None:
        return ""
    text = value if isinstance(value, str) else orjson.dumps(value, default=repr).decode()
    # A spreadsheet that expects another separator starts a cell after each of these.
    return "".join(as_text(part) for part in _AFTER_SEPARATOR.split(text))


def _csv_line(cells: Sequence[str]) -> bytes:
    line = io.StringIO()
    csv.writer(line).writerow(cells)
    return line.getvalue().encode()
