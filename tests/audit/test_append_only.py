import pytest
from django.contrib.auth.models import User
from django.core.management.sql import emit_post_migrate_signal, emit_pre_migrate_signal
from django.db import DatabaseError, connection, models
from django.db.migrations import Migration

from anonymization.projects import delete_project
from audit import seals, triggers
from audit.models import AuditLog, RoutingLog, Seal
from tenants.keys import create_key
from tenants.tenancy import delete_tenant
from tests.audit.trails import add_calls, ids, problems, rolled_back, sql
from tests.cast import acting


def refused(statement, *parameters):
    with pytest.raises(DatabaseError, match="append-only"), rolled_back():
        sql(statement, *parameters)


@pytest.mark.parametrize("table", triggers.TABLES)
def test_the_database_refuses_to_change_or_remove_a_row(slug, table):
    add_calls(slug)
    seals.seal_new_rows(slug)
    column = "packed" if table == "audit_seal_members" else "tenant"
    refused(f"UPDATE {table} SET {column} = {column}")
    refused(f"DELETE FROM {table}")
    if connection.vendor == "sqlite":
        sql("PRAGMA recursive_triggers=OFF")  # as in the sqlite3 shell
        refused(f"INSERT OR REPLACE INTO {table} SELECT * FROM {table}")
        sql("PRAGMA recursive_triggers=ON")
    else:
        refused(f"TRUNCATE {table}")


def test_rows_cannot_be_saved_around_the_hmac(database):
    with pytest.raises(TypeError, match=r"audit\.record"):
        AuditLog.objects.create(action="auth.login")


@pytest.mark.parametrize("model", [RoutingLog, Seal])
def test_triggers_survive_a_migration_that_rebuilds_a_table(slug, model):
    add_calls(slug)
    seals.seal_new_rows(slug)
    old = model._meta.get_field("tenant")
    new = models.TextField(null=True)
    new.set_attributes_from_name("tenant")
    new.model = model
    plan = [(Migration("0002_example", "audit"), False)]
    for before, after in (old, new), (new, old):
        emit_pre_migrate_signal(0, False, "default", plan=plan)
        with connection.schema_editor() as editor:
            editor.alter_field(model, before, after)
        emit_post_migrate_signal(0, False, "default", plan=plan)
    assert triggers.missing(connection) == []
    refused(f"DELETE FROM {model._meta.db_table}")
    add_calls(slug)
    assert problems(slug) == []


def test_deleting_a_user_a_project_and_a_tenant_leaves_their_rows(cast, system):
    slug, name = cast.tenant.slug, cast.operator.username
    create_key(cast.project, acting(cast.operator))
    add_calls(slug)
    before = ids(slug)
    delete_project(cast.project, system)
    delete_tenant(cast.tenant, system)
    User.objects.filter(username=name).delete()
    assert ids(slug)[: len(before)] == before
    assert AuditLog.objects.filter(tenant=slug, actor=f"user:{name}", project="support").exists()
    assert problems(slug) == []
