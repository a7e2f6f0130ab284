import threading
import time
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import httpx2
import pytest
from django.db import connection
from django.test import Client
from hypothesis import given, settings
from hypothesis import strategies as st

from audit import flood, seals, writer
from audit.actor import Actor
from audit.line import Line
from audit.models import AuditLog, RoutingLog
from audit.record import record
from audit.storable import MAX_FINDINGS
from tests.audit.trails import TESTER, add_calls, call, ids, new_slug, problems, rolled_back, sql

text = st.text(st.characters(exclude_categories=()), max_size=20) | st.just("\0é𝒳" * 2000)
json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | text | st.decimals(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(text, inner, max_size=3),
    max_leaves=8,
)


@settings(max_examples=40)
@given(
    label=text,
    details=st.dictionaries(text, json_values, max_size=3),
    tokens=st.none() | st.integers(),
    cost=st.none() | st.decimals(0, 10**8, places=10),
    time_taken=st.floats(),
)
def test_any_values_are_stored_and_verify(database, label, details, tokens, cost, time_taken):
    slug = new_slug()
    labels = dict.fromkeys(["project", "actor", "routed_provider", "caller_request_id"], label)
    numbers = {"tokens_in": tokens, "cost_estimate": cost, "latency_ms": time_taken}
    writer.submit(
        AuditLog(tenant=slug, **labels, end_user=label, user_agent=label, details=details),
        RoutingLog(tenant=slug, **labels, **numbers, entity_counts={label: 1}, details=details),
    ).result()
    assert seals.seal_new_rows(slug) == 2
    assert problems(slug) == []


def test_a_row_reads_back_as_it_was_given(slug):
    event, routing = call(slug, found={"PERSON": 1500, "IBAN": 1})
    routing.timestamp = routing.timestamp.replace(microsecond=0)
    routing.cost_estimate, routing.findings = Decimal("0.00001234"), [{"score": 0.85}] * 1501
    writer.submit(event, routing).result()
    stored = RoutingLog.objects.get(tenant=slug, timestamp=routing.timestamp)
    assert (stored.cost_estimate, stored.types_found) == (Decimal("0.00001234"), ",IBAN,PERSON,")
    assert (len(stored.findings), stored.details) == (MAX_FINDINGS, {"findings_omitted": 501})
    assert AuditLog.objects.get(tenant=slug).timestamp == event.timestamp


def test_a_record_rolls_back_with_its_change(slug):
    with rolled_back():
        record(TESTER, "project.updated", tenant=slug)
    assert (ids(slug), problems(slug)) == ([], [])


def test_writers_sealers_and_verifiers_work_side_by_side(slug):
    def work(number):
        try:
            for _ in range(8):
                add_calls(slug)
                record(TESTER, "project.updated", tenant=slug)
                if number % 2:
                    seals.seal_new_rows(slug)
                else:
                    assert problems(slug) == []
        finally:
            connection.close()

    with ThreadPoolExecutor(6) as threads:
        list(threads.map(work, range(6)))
    seals.seal_new_rows(slug)
    assert problems(slug) == []
    assert sum(seals.Seal.objects.filter(tenant=slug).values_list("row_count", flat=True)) == 144


def test_a_failed_commit_fails_its_callers_and_routing_rows_follow_later(slug, monkeypatch):
    def down(self, rows):
        raise OSError

    event, routing = call(slug)
    with monkeypatch.context() as patch:
        patch.setattr(Line, "commit", down)
        for row in event, routing:
            with pytest.raises(writer.AuditUnavailableError):
                writer.submit(row).result()
    writer.flush()
    assert (len(ids(slug)), len(ids(slug, RoutingLog))) == (0, 1)


def test_a_database_that_hangs_fails_the_caller_in_time(slug, monkeypatch):
    released = threading.Event()
    monkeypatch.setattr(writer, "TIMEOUT_SECONDS", 0.05)
    monkeypatch.setattr(Line, "commit", lambda self, rows: released.wait(10))
    own = writer.Writer()
    with pytest.raises(writer.AuditUnavailableError, match="in time"):
        own.submit(call(slug)[0]).result(5)
    released.set()


def test_a_caller_cannot_cancel_its_row(slug):
    future = writer.submit(*call(slug))
    assert not future.cancel()
    future.result()
    assert len(ids(slug)) == 1


def test_the_writer_outlives_its_connection(slug):
    if connection.vendor == "sqlite":
        pytest.skip("A file has no connection to lose.")
    add_calls(slug)
    sql("SELECT pg_terminate_backend(%s, 5000)", writer._writer._line._postgresql.info.backend_pid)
    add_calls(slug)
    assert len(ids(slug)) == 2


def test_a_flood_takes_few_rows_and_every_event_is_counted(monkeypatch):
    guard = flood.FloodGuard("auth.bad_key")
    noted = [guard.note(Actor("unknown", f"source-{n % 5000}")) for n in range(20_000)]
    assert guard.close_window() == []
    later = time.monotonic() + flood.WINDOW_SECONDS
    monkeypatch.setattr(flood.time, "monotonic", lambda: later + 1)
    rows = [row for row in noted if row] + guard.close_window()
    assert (len(rows), sum(row.details["count"] for row in rows)) == (41, 20_000)
    assert guard.note(Actor("unknown", "source-1"))


def test_wrong_keys_are_recorded_without_the_key(server):
    writer.flush()
    since = AuditLog.objects.order_by("id").values_list("id", flat=True).last() or 0
    with httpx2.Client(headers={"x-api-key": "alk_wrong"}) as http:
        assert {http.get(f"{server}/v1/models").status_code for _ in range(30)} == {401}
    writer.flush()
    rows = AuditLog.objects.filter(action="auth.bad_key", id__gt=since).order_by("id")
    assert [(row.ip_address, row.details["count"]) for row in rows] == [
        ("127.0.0.1", count) for count in (1, 1, 1, 27)
    ]
    assert "alk_wrong" not in str(list(rows.values()))


def test_logins_are_in_the_platforms_trail_and_the_users_tenants(cast):
    writer.flush()
    browser, name = Client(headers={"User-Agent": "Firefox"}), cast.owner.username
    for username, password in (cast.password, "x"), (name, "wrong"), (name, cast.password):
        browser.post("/admin/login/", {"username": username, "password": password})
    browser.post("/admin/logout/")
    writer.flush()
    rows = AuditLog.objects.filter(actor=f"user:{name}", ip_address="127.0.0.1")
    assert sorted(rows.values_list("tenant", "action", "user_agent")) == [
        (tenant, f"auth.{action}", "Firefox")
        for tenant in ("", cast.tenant.slug)
        for action in ("login", "login_failed", "logout")
    ]
    unknown = AuditLog.objects.filter(action="auth.login_failed", actor="unknown")
    assert unknown.exists() and cast.password not in str(list(unknown.values()))
