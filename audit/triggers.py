"""The triggers that make the trail append-only, and that queue each new row for its seal.

They are put in place after every `migrate`, not by a migration, because SQLite drops a table's
triggers whenever a migration rebuilds it.
"""

from collections.abc import Iterator

from django.db import transaction
from django.db.backends.base.base import BaseDatabaseWrapper

from audit.models import LOGS

REFUSAL = "the audit trail is append-only"
TABLES = (*LOGS, "audit_seal", "audit_seal_members")

# `seal` is one whose rows the newest link of its chain, the record of a purge, gives up.
_PURGED = """EXISTS (
    SELECT 1 FROM audit_seal purge JOIN audit_seal seal ON seal.tenant = purge.tenant
        AND seal.sequence BETWEEN purge.purged_from AND purge.purged_through
    WHERE purge.tenant = {tenant}
        AND purge.sequence = (SELECT max(sequence) FROM audit_seal WHERE tenant = {tenant})
        AND {covers})"""


def _may_delete(table: str) -> str:
    if table == "audit_seal":
        return "FALSE"
    if table == "audit_seal_members":
        tenant = "(SELECT tenant FROM audit_seal WHERE id = OLD.seal_id)"
        return _PURGED.format(tenant=tenant, covers="seal.id = OLD.seal_id")
    covers = (
        f"seal.log = '{table}' AND OLD.id BETWEEN seal.first_id AND seal.last_id"
        " AND OLD.timestamp <= seal.newest"
    )
    return _PURGED.format(tenant="OLD.tenant", covers=covers)


def _sqlite(table: str) -> Iterator[tuple[str, str]]:
    refuse = f"BEGIN SELECT RAISE(ABORT, '{REFUSAL}'); END"
    yield "no_update", f"BEFORE UPDATE ON {table} {refuse}"
    yield "no_delete", f"BEFORE DELETE ON {table} WHEN NOT {_may_delete(table)} {refuse}"
    # INSERT OR REPLACE deletes without firing delete triggers, unless a connection asks for them.
    taken = "seal_id = NEW.seal_id" if table == "audit_seal_members" else "id = NEW.id"
    if table == "audit_seal":
        taken += " OR (tenant = NEW.tenant AND sequence = NEW.sequence)"
    exists = f"EXISTS (SELECT 1 FROM {table} WHERE {taken})"
    yield "no_replace", f"BEFORE INSERT ON {table} WHEN {exists} {refuse}"
    if table in LOGS:
        yield (
            "queue",
            f"AFTER INSERT ON {table} BEGIN INSERT OR IGNORE INTO audit_unsealed"
            f" (tenant, log, row_id) VALUES (NEW.tenant, '{table}', NEW.id); END",
        )


def _postgresql(table: str) -> Iterator[tuple[str, str]]:
    refuse = "EXECUTE FUNCTION audit_refuse()"
    yield "no_update", f"BEFORE UPDATE ON {table} FOR EACH ROW {refuse}"
    yield "no_truncate", f"BEFORE TRUNCATE ON {table} {refuse}"
    yield "no_delete", f"BEFORE DELETE ON {table} FOR EACH ROW EXECUTE FUNCTION {table}_delete()"
    if table in LOGS:
        yield (
            "queue",
            f"AFTER INSERT ON {table} REFERENCING NEW TABLE AS added"
            " EXECUTE FUNCTION audit_queue()",
        )


def _postgresql_functions() -> Iterator[str]:
    refuse = f"RAISE EXCEPTION '{REFUSAL}' USING ERRCODE = 'integrity_constraint_violation';"
    bodies = {
        "audit_refuse": refuse,
        "audit_queue": "INSERT INTO audit_unsealed (tenant, log, row_id)"
        " SELECT tenant, TG_TABLE_NAME, id FROM added ON CONFLICT DO NOTHING; RETURN NULL;",
    }
    for table in TABLES:
        bodies[f"{table}_delete"] = f"IF {_may_delete(table)} THEN RETURN OLD; END IF; {refuse}"
    for name, body in bodies.items():
        yield (
            f"CREATE OR REPLACE FUNCTION {name}() RETURNS trigger LANGUAGE plpgsql"
            f" AS $$ BEGIN {body} END $$"
        )


def _triggers(connection: BaseDatabaseWrapper) -> dict[str, str]:
    define = _sqlite if connection.vendor == "sqlite" else _postgresql
    return {f"{table}_{name}": sql for table in TABLES for name, sql in define(table)}


def missing(connection: BaseDatabaseWrapper) -> list[str]:
    """The names of triggers that are gone or switched off."""
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("SELECT name FROM sqlite_master WHERE type = 'trigger'")
        else:
            cursor.execute("SELECT tgname FROM pg_trigger WHERE tgenabled IN ('O', 'A')")
        present = {name for (name,) in cursor.fetchall()}
    return [name for name in _triggers(connection) if name not in present]


def install(connection: BaseDatabaseWrapper) -> None:
    with transaction.atomic(connection.alias), connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            for name, sql in _triggers(connection).items():
                cursor.execute(f"DROP TRIGGER IF EXISTS {name}")
                cursor.execute(f"CREATE TRIGGER {name} {sql}")
            return
        for function in _postgresql_functions():
            cursor.execute(function)
        for name, sql in _triggers(connection).items():
            cursor.execute(f"CREATE OR REPLACE TRIGGER {name} {sql}")
        for log in LOGS:
            # Filters read only the index for pages that a vacuum has marked as visible.
            cursor.execute(f"ALTER TABLE {log} SET (autovacuum_vacuum_insert_scale_factor = 0.01)")


def lift_for_migration(connection: BaseDatabaseWrapper) -> None:
    """SQLite cannot rebuild a table while another table's trigger names it."""
    if connection.vendor == "sqlite":
        with connection.cursor() as cursor:
            for table in TABLES:
                cursor.execute(f"DROP TRIGGER IF EXISTS {table}_no_delete")
