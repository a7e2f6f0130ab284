"""Trails under slugs of their own, and a hand that reaches behind the application's back."""

import uuid
from contextlib import contextmanager
from datetime import timedelta

from django.db import connection, transaction
from django.utils import timezone

from audit import triggers, writer
from audit.actor import Actor
from audit.models import AuditLog, RoutingLog
from audit.verify import TrailCheck

TESTER = Actor("tests")


def new_slug():
    return f"t{uuid.uuid4().hex[:12]}"


def call(tenant, *, days_ago=0, tier=4, provider="cloud", skip="", found=None, **shared):
    """The two rows of a completed call."""
    end_user = shared.pop("end_user", "")
    shared = {
        "tenant": tenant,
        "project": "support",
        "actor": "key:alk_12345678",
        "request_id": uuid.uuid4().hex,
        "timestamp": timezone.now() - timedelta(days=days_ago),
        "routed_inference_tier": tier,
        "routed_provider": provider,
    } | shared
    masking = {"anonymization_applied": not skip, "skip_reason": skip}
    details = {"attempt": 1, **masking}
    return (
        AuditLog(**shared, action="inference.attempt", end_user=end_user, details=details),
        RoutingLog(**shared, **masking, outcome="completed", entity_counts=found or {}),
    )


def add_calls(tenant, count=1, **options):
    writer.submit(*(row for _ in range(count) for row in call(tenant, **options))).result()


def ids(tenant, log=AuditLog):
    return list(log.objects.filter(tenant=tenant).order_by("id").values_list("id", flat=True))


def problems(tenant, checkpoints=()):
    return [str(problem) for problem in TrailCheck(tenant, checkpoints).problems()]


def sql(statement, *parameters):
    with connection.cursor() as cursor:
        cursor.execute(statement, parameters or None)


def copy_row(table, row_id, **changes):
    with connection.cursor() as cursor:
        names = [c.name for c in connection.introspection.get_table_description(cursor, table)]
    values = ", ".join("%s" if name in changes else f'"{name}"' for name in names)
    given = [changes[name] for name in names if name in changes]
    sql(f"INSERT INTO {table} SELECT {values} FROM {table} WHERE id = %s", *given, row_id)


@contextmanager
def rolled_back():
    """Other tests verify this same database, so no damage is committed."""
    with transaction.atomic():
        yield
        transaction.set_rollback(True)


@contextmanager
def triggers_off():
    for name in triggers._triggers(connection):
        table = max((t for t in triggers.TABLES if name.startswith(t)), key=len)
        sql(f"DROP TRIGGER {name}" + f" ON {table}" * (connection.vendor != "sqlite"))
    yield
    triggers.install(connection)
