"""Reads rows back in the form that is hashed and exported, without building model instances."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any, NamedTuple

import orjson
from django.db import connection, transaction
from django.db.models import QuerySet

from audit import encoding
from audit.encoding import Values
from audit.models import LOGS

FETCHED_AT_ONCE = 200


class Stored(NamedTuple):
    values: Values
    mac: str

    @property
    def id(self) -> int:
        return int(self.values["id"])

    def digest(self, log: str) -> bytes:
        try:
            return encoding.digest(log, self.values)
        except TypeError:  # SQLite lets anyone put a blob in any column.
            return b""


@cache
def columns(log: str) -> list[str]:
    return [field.name for field in LOGS[log]._meta.fields if field.name != "mac"]


def stored(rows: QuerySet[Any]) -> Iterator[Stored]:
    """In constant memory."""
    log = rows.model._meta.db_table
    names, readers = columns(log), _readers(log)
    sql, parameters = rows.values_list(*names, "mac").query.sql_with_params()
    # Outside a transaction, PostgreSQL would copy a server-side cursor's whole result first.
    opened = connection.chunked_cursor() if connection.in_atomic_block else connection.cursor()
    with opened as cursor:
        cursor.execute(sql, parameters)
        while fetched := cursor.fetchmany(FETCHED_AT_ONCE):
            for row in fetched:
                values = dict(zip(names, row, strict=False))
                for name, read in readers:
                    if values[name] is not None:
                        values[name] = _read(read, values[name])
                yield Stored(values, row[-1])


def with_ids(log: str, ids: Sequence[int]) -> Iterator[Stored]:
    """Those that exist, by id."""
    ordered = sorted(ids)
    for start in range(0, len(ordered), FETCHED_AT_ONCE):
        some = ordered[start : start + FETCHED_AT_ONCE]
        yield from stored(LOGS[log].objects.filter(id__in=some).order_by("id"))


@contextmanager
def snapshot() -> Iterator[None]:
    """Every query inside sees the database at one moment, and no writer has to wait."""
    if connection.in_atomic_block:  # the caller has chosen the isolation
        yield
        return
    if connection.vendor != "sqlite":
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
            yield
        return
    with connection.cursor() as cursor:
        cursor.execute("BEGIN DEFERRED")  # atomic() would take the write lock
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")


@cache
def _readers(log: str) -> list[tuple[str, Callable[[Any], Any]]]:
    by_type: dict[str, Callable[[Any], Any]] = {
        "DateTimeField": encoding.instant,
        "DecimalField": "{:.8f}".format,
        "JSONField": orjson.loads,
    }
    kinds = {field.name: field.get_internal_type() for field in LOGS[log]._meta.fields}
    return [(name, by_type[kind]) for name, kind in kinds.items() if kind in by_type]


def _read(read: Callable[[Any], Any], value: Any) -> Any:
    """A value that someone has damaged stays as it is, and then fails its row's HMAC."""
    try:
        return read(value)
    except (TypeError, ValueError, AttributeError):
        return value
