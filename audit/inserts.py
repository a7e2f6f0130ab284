"""Gives rows their ids and HMACs and inserts them, on the database driver's own connection.

The id is taken first so that the HMAC covers it: a row that is copied or moved no longer matches.
"""

import sqlite3
from collections.abc import Sequence
from functools import cache
from typing import Any

import orjson
import psycopg

from audit import encoding
from audit.encoding import Values
from audit.models import LOGS, LogRow
from audit.storable import storable

# A log's table name, and a row for it.
NewRow = tuple[str, Values]

_RESERVE = "SELECT " + ", ".join(
    f"ARRAY(SELECT nextval('{log}_id_seq') FROM generate_series(1, %s::int))" for log in LOGS
)
# One statement, so it is atomic without the round trips of a transaction.
_INSERT = """
WITH events AS (
    INSERT INTO audit_log SELECT * FROM jsonb_populate_recordset(NULL::audit_log, %s::jsonb)
)
INSERT INTO inference_routing_log
SELECT * FROM jsonb_populate_recordset(NULL::inference_routing_log, %s::jsonb)
"""


def new_row(row: LogRow) -> NewRow:
    return row._meta.db_table, storable(row)


def insert(database: sqlite3.Connection | psycopg.Connection[Any], rows: Sequence[NewRow]) -> None:
    """On SQLite the caller holds a write transaction."""
    by_log = {log: [values for name, values in rows if name == log] for log in LOGS}
    if isinstance(database, sqlite3.Connection):
        for log, group in by_log.items():
            if group:
                _insert_sqlite(database, log, group)
    else:
        _insert_postgresql(database, by_log)


def _signed(log: str, rows: Sequence[Values], ids: Sequence[int]) -> list[Values]:
    signed = [{**values, "id": row_id} for values, row_id in zip(rows, ids, strict=True)]
    for values in signed:
        values["mac"] = encoding.mac(encoding.digest(log, values))
    return signed


def _insert_postgresql(database: psycopg.Connection[Any], by_log: dict[str, list[Values]]) -> None:
    with psycopg.Cursor(database) as cursor:
        [ids] = cursor.execute(_RESERVE, [len(rows) for rows in by_log.values()]).fetchall()
        documents = [
            orjson.dumps(_signed(log, rows, reserved)).decode()
            for (log, rows), reserved in zip(by_log.items(), ids, strict=True)
        ]
        cursor.execute(_INSERT, documents)


def _insert_sqlite(database: sqlite3.Connection, log: str, rows: list[Values]) -> None:
    last = database.execute("SELECT seq FROM sqlite_sequence WHERE name = ?", [log]).fetchone()
    first = last[0] + 1 if last else 1
    signed = _signed(log, rows, range(first, first + len(rows)))
    statement, json_columns = _sqlite_statement(log)
    for values in signed:
        # Django's own spelling, since SQLite compares times as text.
        values["timestamp"] = values["timestamp"][:-1].replace("T", " ").removesuffix(".000000")
        for column in json_columns:
            values[column] = orjson.dumps(values[column]).decode()
    database.executemany(statement, signed)


@cache
def _sqlite_statement(log: str) -> tuple[str, list[str]]:
    fields = LOGS[log]._meta.fields
    columns = ", ".join(f'"{field.name}"' for field in fields)
    parameters = ", ".join(f":{field.name}" for field in fields)
    json_columns = [field.name for field in fields if field.get_internal_type() == "JSONField"]
    return f"INSERT INTO {log} ({columns}) VALUES ({parameters})", json_columns
