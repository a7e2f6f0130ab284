import pytest
from django.db import DatabaseError
from django.utils import timezone

from audit import purge, seals, tasks
from audit.bundles import BundleCheck, bundle
from audit.checkpoints import make_checkpoint
from audit.models import AuditLog, RoutingLog, SealMembers
from audit.signing import public_key
from tenants import tasks as tenant_tasks
from tenants.models import Tenant
from tenants.retention import purge_expired, purge_tenant
from tests.audit.trails import (
    TESTER,
    add_calls,
    copy_row,
    ids,
    problems,
    rolled_back,
    sql,
    triggers_off,
)


@pytest.fixture
def tenant(slug):
    """Two calls each from 90, 60 and 0 days ago, sealed in turn, and kept for 30 days."""
    for days in 90, 60, 0:
        add_calls(slug, 2, days_ago=days)
        seals.seal_new_rows(slug)
    tenant = Tenant.objects.create(slug=slug, name=slug, retention_days=30)
    yield tenant
    tenant.delete()


@pytest.mark.parametrize("most_rows", [1, 2000])
def test_a_purge_removes_old_rows_and_the_trail_still_verifies(tenant, monkeypatch, most_rows):
    monkeypatch.setattr(purge, "MOST_ROWS", most_rows)
    slug = tenant.slug
    events, routing, checkpoint = ids(slug), ids(slug, RoutingLog), make_checkpoint(slug)
    tenant_tasks.purge()
    assert (ids(slug)[:2], ids(slug, RoutingLog)) == (events[4:], routing[4:])
    records = AuditLog.objects.filter(tenant=slug, action="audit.purged", actor="system")
    assert sum(row.details["rows"] for row in records) == 8
    assert SealMembers.objects.filter(seal__tenant=slug).count() == 2
    assert problems(slug, [checkpoint]) == []
    assert list(BundleCheck(bundle(slug), public_key(), [checkpoint]).problems()) == []
    assert purge_tenant(slug, TESTER) == 0
    assert (timezone.now() - purge.purged_before(slug)).days == 30
    assert purge.purged_before(slug, since=timezone.now()) is None


def test_a_later_purge_goes_on_where_the_last_one_ended(tenant):
    for days, removed in (80, 4), (30, 4):
        Tenant.objects.filter(pk=tenant.pk).update(retention_days=days)
        assert purge_tenant(tenant.slug, TESTER) == removed
    assert problems(tenant.slug) == []


@pytest.mark.parametrize("setting", [{"legal_hold": True}, {"retention_days": None}])
def test_nothing_is_purged_under_legal_hold_or_by_default(tenant, setting):
    Tenant.objects.filter(pk=tenant.pk).update(**setting)
    purge_expired(TESTER)
    assert len(ids(tenant.slug)) == 6


def test_a_seal_with_one_young_row_is_kept_whole(slug):
    add_calls(slug, days_ago=90)
    add_calls(slug)
    seals.seal_new_rows(slug)
    Tenant.objects.create(slug=slug, name=slug, retention_days=30)
    assert purge_tenant(slug, TESTER) == 0


def test_a_purge_opens_the_triggers_for_its_own_rows_only(tenant, slug):
    purge_tenant(slug, TESTER)
    add_calls(slug, days_ago=90)
    for row in ids(slug):
        with pytest.raises(DatabaseError, match="append-only"), rolled_back():
            sql("DELETE FROM audit_log WHERE id = %s", row)


def test_a_purged_row_that_is_put_back_is_reported(tenant, slug):
    row = ids(slug)[0]
    with rolled_back():
        copy_row("audit_log", row, id=10**12, tenant="elsewhere")
        purge_tenant(slug, TESTER)
        with triggers_off():
            copy_row("audit_log", 10**12, id=row, tenant=slug)
        [problem] = problems(slug)
    assert problem.startswith(f"audit_log row {row}: under no seal")


@pytest.mark.parametrize(
    ("damage", "said"),
    [
        ("UPDATE audit_log SET actor = 'x' WHERE tenant = %s", "changed"),
        ("DELETE FROM audit_log WHERE tenant = %s", "removed"),
        ("DELETE FROM audit_seal WHERE tenant = %s AND sequence = 2", "removed"),
        ("UPDATE audit_seal SET newest = '2001-01-01 00:00:00' WHERE tenant = %s", "forged"),
    ],
)
def test_a_purge_does_not_destroy_the_evidence_of_tampering(tenant, slug, damage, said):
    with rolled_back():
        with triggers_off():
            sql(damage, slug)
        assert said in str(purge_expired(TESTER)[slug])
        assert len(ids(slug, RoutingLog)) == 6


def test_the_periodic_task_seals_every_tenant(slug, settings):
    add_calls(slug)
    with rolled_back():
        tasks.seal()
        assert seals.head(slug).sequence == 2
    scheduled = {entry["task"] for entry in settings.CELERY_BEAT_SCHEDULE.values()}
    assert {tasks.seal.name, tenant_tasks.purge.name} <= scheduled
