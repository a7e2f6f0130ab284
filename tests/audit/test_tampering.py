"""Rows and seals are changed behind the application's back, and each change is named."""

import pytest
from django.db import connection

from audit import reading, seals, verifications
from audit.checkpoints import make_checkpoint
from audit.models import LOGS, AuditLog, RoutingLog, Seal, Unsealed
from tests.audit.trails import (
    TESTER,
    add_calls,
    copy_row,
    ids,
    new_slug,
    problems,
    rolled_back,
    sql,
    triggers_off,
)

FREE_ID = 10**12
UNSEALED_FORGERY = "forged, or changed before it was sealed"
NO_SEAL = "under no seal: its seal was removed, or it was put back after a purge"


@pytest.fixture(scope="module")
def built(database):
    """Seals 1 to 6, alternating between the logs, of two rows each. A last call is unsealed."""
    slug = new_slug()
    for _ in range(3):
        add_calls(slug, 2, found={"PERSON": 1})
        checkpoint = make_checkpoint(slug)
    add_calls(slug)
    return slug, checkpoint


@pytest.fixture
def trail(built):
    with rolled_back():
        yield built[0]


def seal_id(trail, sequence):
    return Seal.objects.get(tenant=trail, sequence=sequence).pk


def test_an_untouched_trail_is_intact(built):
    slug, checkpoint = built
    assert problems(slug, [checkpoint]) == []


def other_value(field):
    return {
        "TextField": "other",
        "BooleanField": field.name != "anonymization_applied",
        "DateTimeField": "2001-02-03 04:05:06",
        "JSONField": '{"other": 1}',
    }.get(field.get_internal_type(), 3)


@pytest.mark.parametrize("log", LOGS)
def test_a_change_to_any_column_is_reported(trail, log):
    row = ids(trail, LOGS[log])[2]
    fields = [field for field in LOGS[log]._meta.fields if field.name not in ("id", "tenant")]
    with triggers_off():
        for field in fields:
            with rolled_back():
                sql(f'UPDATE {log} SET "{field.name}" = %s WHERE id = %s', other_value(field), row)
                assert problems(trail) == [f"{log} row {row}: changed"], field.name


@pytest.mark.parametrize("position", [0, 3, 5, 6])
def test_a_removed_row_is_reported(trail, position):
    row = ids(trail)[position]
    with triggers_off():
        sql("DELETE FROM audit_log WHERE id = %s", row)
    fault = "removed before it was sealed" if position == 6 else "removed"
    assert problems(trail) == [f"audit_log row {row}: {fault}"]
    seals.seal_new_rows(trail)
    assert problems(trail) == [f"audit_log row {row}: {fault}"]


def test_a_changed_row_is_never_sealed(trail):
    row = ids(trail)[-1]
    with triggers_off():
        sql("UPDATE audit_log SET routed_inference_tier = 1 WHERE id = %s", row)
    assert seals.seal_new_rows(trail) == 1
    assert problems(trail) == [f"audit_log row {row}: {UNSEALED_FORGERY}"]


def test_an_inserted_copy_of_a_genuine_row_is_reported(trail):
    copy_row("audit_log", ids(trail)[0], id=FREE_ID)
    with triggers_off():
        copy_row("audit_log", ids(trail)[0], id=FREE_ID + 1, actor="someone")
    seals.seal_new_rows(trail)
    assert problems(trail) == [f"audit_log row {FREE_ID + n}: {UNSEALED_FORGERY}" for n in (0, 1)]


def test_reordered_rows_are_reported(trail):
    first, second = ids(trail)[:2]
    with triggers_off():
        for old, new in (first, FREE_ID), (second, first), (FREE_ID, second):
            sql("UPDATE audit_log SET id = %s WHERE id = %s", new, old)
    assert problems(trail) == [f"audit_log row {row}: changed" for row in (first, second)]


def test_a_row_moved_to_another_tenant_is_reported_in_both(trail, slug):
    row = ids(trail)[0]
    with triggers_off():
        sql("UPDATE audit_log SET tenant = %s WHERE id = %s", slug, row)
    assert problems(trail) == [f"audit_log row {row}: removed"]
    assert problems(slug) == [f"audit_log row {row}: {UNSEALED_FORGERY}"]


def test_a_change_to_any_column_of_a_seal_is_reported(trail):
    fields = [f for f in Seal._meta.fields if f.name not in ("id", "tenant", "sequence")]
    with triggers_off():
        for field in fields:
            with rolled_back():
                value = 0 if field.name.endswith("_id") else other_value(field)
                statement = f'UPDATE audit_seal SET "{field.name}" = %s WHERE id = %s'
                sql(statement, value, seal_id(trail, 3))
                assert "seal 3: changed, moved or forged" in problems(trail), field.name


def test_a_seal_removed_with_its_rows_is_reported(trail):
    with triggers_off():
        sql("DELETE FROM audit_log WHERE id IN (%s, %s)", *ids(trail)[2:4])
        sql("DELETE FROM audit_seal WHERE id = %s", seal_id(trail, 3))
    assert problems(trail) == ["seal 3: removed"]


def test_the_last_seal_is_missed_by_its_rows(trail):
    with triggers_off():
        sql("DELETE FROM audit_seal WHERE id = %s", seal_id(trail, 6))
    rows = ids(trail, RoutingLog)[4:6]
    assert problems(trail) == [f"inference_routing_log row {row}: {NO_SEAL}" for row in rows]


def test_reordered_seals_are_reported(trail):
    with triggers_off():
        for old, new in (3, 99), (5, 3), (99, 5):
            sql("UPDATE audit_seal SET sequence = %s WHERE id = %s", new, seal_id(trail, old))
    assert problems(trail) == [f"seal {n}: changed, moved or forged" for n in (3, 5)]


def test_a_forged_purge_lets_a_delete_through_and_is_reported(trail):
    rows = ids(trail)[:2]
    purge = {"log": "", "purged_from": 1, "purged_through": 1}
    copy_row("audit_seal", seal_id(trail, 6), id=FREE_ID, sequence=7, **purge)
    sql("DELETE FROM audit_log WHERE id IN (%s, %s)", *rows)
    removed = [f"audit_log row {row}: removed" for row in rows]
    assert problems(trail) == ["seal 7: changed, moved or forged", *removed]


def test_a_row_struck_from_its_seal_is_reported(trail):
    seal = Seal.objects.get(tenant=trail, sequence=1)
    shorter = seals.packed_members(seal)[40:]
    with triggers_off():
        sql("DELETE FROM audit_log WHERE id = %s", ids(trail)[0])
        sql("UPDATE audit_seal_members SET packed = %s WHERE seal_id = %s", shorter, seal.pk)
    assert problems(trail) == ["seal 1: its list of rows was changed"]


def test_only_a_checkpoint_shows_that_the_end_was_cut_off(built, trail):
    checkpoint = built[1]
    when = checkpoint.statement["made_at"]
    with triggers_off():
        sql("DELETE FROM inference_routing_log WHERE id IN (%s, %s)", *ids(trail, RoutingLog)[4:6])
        sql("DELETE FROM audit_seal WHERE id = %s", seal_id(trail, 6))
    assert problems(trail) == []
    assert problems(trail, [checkpoint]) == [f"seal 6: removed since the checkpoint of {when}"]
    seals.seal_new_rows(trail)
    assert problems(trail, [checkpoint]) == [f"seal 6: replaced since the checkpoint of {when}"]


def test_a_changed_checkpoint_is_reported(built):
    slug, checkpoint = built
    changed = checkpoint._replace(statement={**checkpoint.statement, "sequence": 2})
    [problem] = problems(slug, [changed])
    assert problem.endswith("changed, or not signed with this key")


def test_a_missing_trigger_is_reported(trail):
    sql("DROP TRIGGER audit_log_no_update" + " ON audit_log" * (connection.vendor != "sqlite"))
    [problem] = verifications.verify(trail, TESTER)["problems"]
    assert problem.startswith("trigger audit_log_no_update: missing")


def test_a_forged_result_is_not_believed(trail):
    assert verifications.verify(trail, TESTER)["intact"]
    assert verifications.last_result(trail)["intact"]
    copy_row("audit_log", ids(trail)[-1], id=FREE_ID)
    assert not verifications.last_result(trail)["intact"]


def test_rubbish_in_a_column_is_reported_rather_than_a_crash(trail):
    if connection.vendor != "sqlite":
        pytest.skip("Only SQLite stores any value in any column.")
    first, second = ids(trail, RoutingLog)[:2]
    with triggers_off():
        sql("UPDATE inference_routing_log SET timestamp = 'x', actor = x'ff' WHERE id = %s", first)
        sql("UPDATE inference_routing_log SET cost_estimate = 'x', mac = 7 WHERE id = %s", second)
    assert problems(trail) == [f"inference_routing_log row {n}: changed" for n in (first, second)]


def test_a_row_that_commits_after_later_ids_were_sealed_gets_the_next_seal(slug):
    add_calls(slug, 3)
    late = {"tenant": slug, "log": "audit_log", "row_id": ids(slug)[1]}
    Unsealed.objects.filter(**late).delete()  # how it looks until its transaction commits
    seals.seal_new_rows(slug)
    Unsealed.objects.create(**late)
    assert seals.seal_new_rows(slug) == 1
    assert [row for row, _ in seals.unpack(seals.packed_members(seals.head(slug)))] == ids(slug)[
        1:2
    ]
    assert problems(slug) == []


def test_the_encoding_covers_these_columns():
    """Old rows would no longer verify with another list, so a change needs a new version."""
    shared = "id timestamp tenant project actor request_id caller_request_id privilege_marked"
    shared += " routed_inference_tier routed_provider details"
    events = "end_user reference action resource_type resource_id privilege_basis ip_address"
    events += " user_agent masking"
    routing = """attempt dialect requested_model routed_model floor floor_source provider_location
        provider_legal_entity provider_country provider_retention_terms anonymization_applied
        skip_reason policy_version entity_counts types_found findings placeholders_restored
        placeholders_repaired placeholders_unknown refused refusal_reason outcome tokens_in
        tokens_out cost_estimate latency_ms detection_ms"""
    for log, own in (AuditLog, events), (RoutingLog, routing):
        assert set(reading.columns(log._meta.db_table)) == {*shared.split(), *own.split()}
