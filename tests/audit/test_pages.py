"""Filters, views and exports, through the admin and the management API."""

import csv
import io
import json
import re
from datetime import timedelta

import httpx2
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone
from django_scopes import scopes_disabled
from kombu.exceptions import OperationalError

from allonym.console.trail import lists
from audit import tasks, verifications, writer
from audit.bundles import BundleCheck
from audit.models import AuditLog, RoutingLog
from tenants.models import Provider
from tenants.providers import delete_provider, save_provider
from tenants.tokens import create_token
from tests.audit.trails import add_calls, call, ids, rolled_back, sql, triggers_off
from tests.cast import acting
from tests.console.visiting import visitor

EVENTS, ROUTING = "/admin/audit/auditlog/", "/admin/audit/routinglog/"
FORMULAS = ["=1+1", "+1", "-1", "@A1", " =1", "\t=1", "x;=1+1", "x\n=1+1"]


@pytest.fixture(scope="module")
def firm(make_cast):
    """Its requests' ids say what is special about each."""
    cast = make_cast()
    slug = cast.tenant.slug
    calls = {
        "person": {"found": {"PERSON": 2, "IBAN": 1}, "end_user": "u-17"},
        "clean": {"caller_request_id": "theirs-1", "actor": "key:alk_abcdefgh"},
        "old": {"days_ago": 10, "provider": "azure", "tier": 2, "found": {"PERSON_ID": 1}},
        "local": {"tier": 1, "provider": "own", "skip": "privileged", "privilege_marked": True},
        "verbatim": {"tier": 3, "skip": "privileged", "privilege_marked": True, "project": "case"},
        "opted": {"skip": "opt_out"},
        "partly": {},
        "refused": {},
        "crashed": {"skip": "tier_not_masked", "tier": 2},
    }
    rows = {name: call(slug, request_id=name, **options) for name, options in calls.items()}
    rows["partly"][0].details["loosened"] = ["opt_out_message"]
    event, routing = rows["refused"]
    event.action, routing.outcome, routing.refused = "inference.refused", "refused", True
    routing.anonymization_applied, routing.refusal_reason = False, "blocked_entity"
    rows["crashed"] = rows["crashed"][:1]
    theirs = call(cast.other.tenant.slug, request_id="person", end_user="u-17")
    writer.submit(*(row for pair in rows.values() for row in pair), *theirs).result()
    return cast


@pytest.fixture(scope="module")
def browser(firm):
    return visitor(firm.compliance)


@pytest.fixture(scope="module")
def api(firm, server):
    headers = {"Authorization": f"Bearer {create_token(acting(firm.compliance))}"}
    base = f"{server}/api/tenants/{firm.tenant.slug}/audit/"
    with httpx2.Client(base_url=base, headers=headers) as client:
        yield client


def calls_among(request_ids):
    return " ".join(sorted(name for name in request_ids if name.isalpha()))


@pytest.mark.parametrize(
    ("log", "query", "expected"),
    [
        ("events", "view=privileged", "local verbatim"),
        ("events", "view=privileged_outside", "verbatim"),
        ("events", "view=unmasked", "crashed opted partly verbatim"),
        ("events", "view=refusals", "refused"),
        ("events", "view=changes", ""),
        ("events", "view=unmasked&project=case", "verbatim"),
        ("events", "search=person", "person"),
        ("events", "search=theirs-1", "clean"),
        ("events", "search=u-17", "person"),
        ("events", "end_user=u-17", "person"),
        ("events", "actor=key:alk_abcdefgh", "clean"),
        ("events", "action=inference.refused", "refused"),
        ("events", "tier=2", "crashed old"),
        ("events", "masking=unmasked", "crashed local opted partly verbatim"),
        ("events", "masking=opt_out_message", "partly"),
        ("routing", "provider=azure", "old"),
        ("routing", "search=theirs-1", "clean"),
        ("routing", "outcome=refused", "refused"),
        ("routing", "type=PERSON", "person"),
        ("routing", "type=nothing", "clean partly"),
        ("routing", "masking=unmasked&tier=outside", "opted verbatim"),
        ("routing", "masking=privileged", "local verbatim"),
    ],
)
def test_a_filter_finds_the_same_rows_in_the_admin_and_the_api(browser, api, log, query, expected):
    page = browser.get(f"{EVENTS if log == 'events' else ROUTING}?{query}")
    assert calls_among(row.request_id for row in page.context["rows"]) == expected
    results = api.get(f"{log}/?{query}").json()["results"]
    assert calls_among(row["request_id"] for row in results) == expected


def test_a_period_includes_both_of_its_days(browser):
    day = (timezone.now() - timedelta(days=10)).date()
    page = browser.get(ROUTING, {"since": day, "until": day, "privileged": "no"})
    assert [row.request_id for row in page.context["rows"]] == ["old"]


@pytest.mark.parametrize(
    "query",
    [
        *("since=soon", "until=9999-12-31", "since=2026-02-02&until=2026-01-01", "tier=9"),
        *("past=1", f"past={'9' * 30}_1", "view=all", "search=%00", f"actor={'x' * 300}"),
    ],
)
def test_a_bad_filter_is_named_and_shows_no_rows(browser, query):
    page = browser.get(f"{EVENTS}?{query}")
    assert 'role="alert"' in page.text and "rows" not in page.context
    assert browser.get(f"{EVENTS}export/?{query}").status_code == 302


def test_an_empty_list_is_no_false_comfort(browser):
    page = browser.get(EVENTS, {"view": "privileged_outside", "project": "mistyped"})
    assert "has no project with the slug" in page.text and "before a project became" in page.text


@pytest.mark.parametrize("query", ["teir=4", "past=x", "limit=0", "outcome=refused", "since=x"])
def test_the_api_refuses_a_filter_that_it_does_not_know(api, query):
    assert api.get(f"events/?{query}").json()["error"]["code"] == "invalid_request"


def test_pages_skip_and_repeat_no_row_even_at_one_instant(cast, api, monkeypatch):
    monkeypatch.setattr(lists, "PAGE_SIZE", 3)
    add_calls(cast.tenant.slug, 7, timestamp=timezone.now())
    browser, seen, past = visitor(cast.owner), [], ""
    while past is not None:
        shown = browser.get(ROUTING, {"past": past}).context
        seen, past = seen + [row.pk for row in shown["rows"]], shown["following"]
    assert seen == ids(cast.tenant.slug, RoutingLog)[::-1]
    first = api.get("routing/?limit=5").json()
    second = api.get(first["next"]).json()
    assert len({row["id"] for row in first["results"] + second["results"]}) == 8
    assert second["next"] is None


def page_of(browser, firm, request_id):
    row = AuditLog.objects.get(tenant=firm.tenant.slug, request_id=request_id)
    return browser.get(f"{EVENTS}{row.pk}/").text


def test_ran_and_found_nothing_never_looks_like_skipped(browser, firm):
    clean, opted = page_of(browser, firm, "clean"), page_of(browser, firm, "opted")
    assert "Ran and found nothing" in clean and "skipped" not in clean
    assert "Masking skipped: the caller opted out" in opted and "found nothing" not in opted
    assert "Not scanned" in page_of(browser, firm, "refused")
    assert "No outcome is recorded" in page_of(browser, firm, "crashed")


def test_a_request_joins_only_its_own_tenants_rows(api, firm):
    joined = api.get("requests/person/").json()
    assert [row["tenant"] for row in joined["events"] + joined["routing"]] == [firm.tenant.slug] * 2
    assert api.get("requests/unheard-of/").status_code == 404


def test_json_lines_has_a_line_per_event_with_its_routing_rows(api, firm):
    lines = [json.loads(line) for line in api.get("events/export/").text.splitlines()]
    assert sorted(line["id"] for line in lines) == ids(firm.tenant.slug)
    assert lines[-1]["action"] == "audit.exported"
    by_request = {line["request_id"]: line["routing"] for line in lines}
    assert [row["entity_counts"] for row in by_request["person"]] == [{"PERSON": 2, "IBAN": 1}]
    assert by_request["crashed"] == []


def test_csv_holds_no_cell_that_a_spreadsheet_would_run(cast):
    for formula in FORMULAS:
        add_calls(cast.tenant.slug, end_user=formula, caller_request_id=formula)
    browser = visitor(cast.compliance)
    for log in EVENTS, ROUTING:
        text = browser.get(f"{log}export/?format=csv&tier=4").getvalue().decode()
        rows = list(csv.DictReader(io.StringIO(text)))
        assert [row["caller_request_id"].replace("'", "") for row in rows] == FORMULAS
        assert {row["outcome"] for row in rows} == {"completed"}
        assert not re.search(r'(^|[,;\t\n])"?\s*[=+@-]', text)


def test_only_the_admins_csv_has_the_mark_that_excel_needs(browser, api):
    for log in EVENTS, ROUTING:
        assert browser.get(f"{log}export/?format=csv").getvalue().decode().startswith("\ufeffid,")
    assert browser.get(f"{EVENTS}export/?format=jsonl").getvalue().startswith(b"{")
    assert api.get("events/export/?file=csv").content.startswith(b"id,")


def test_an_export_does_not_record_what_was_searched_for(browser, firm):
    browser.get(f"{EVENTS}export/?search=Wren+Halloway").getvalue()
    recorded = AuditLog.objects.filter(tenant=firm.tenant.slug).latest("id")
    assert (recorded.action, recorded.details["filters"]) == ("audit.exported", {"search": True})


def test_the_report_counts_a_projects_period(browser):
    report = browser.get("/admin/audit/report/").context["evidence"]
    sent = [(each.tier, each.provider, each.calls, each.masked) for each in report.destinations]
    assert sent == [(1, "own", 1, 0), (2, "azure", 1, 1), (2, "cloud", 1, 0), (4, "cloud", 4, 2)]
    assert (report.unmasked_outside, report.privileged_outside) == (3, 0)
    assert report.refusals == {"blocked_entity": 1}
    assert {"project.created", "key.created"} <= {row.action for row in report.changes}
    today = browser.get("/admin/audit/report/", {"since": timezone.now().date()})
    assert today.context["evidence"].calls == 6


def test_the_report_tells_of_a_shared_providers_new_tier_but_not_its_address(browser, system):
    with scopes_disabled():
        shared = Provider(name="everyones", base_url="https://hidden.invalid/v1", tier=4)
        save_provider(shared, system)
        shared.tier = 2
        save_provider(shared, system, confirmed=True)
        delete_provider(shared, system)
    page = browser.get("/admin/audit/report/").text
    assert "everyones: tier" in page and "may then go to everyones" in page
    assert "hidden.invalid" not in page


def test_the_api_verifies_and_hands_out_a_bundle(api):
    status = api.post("verify/").json()
    assert status["result"]["intact"] and status["running"] is None
    lines = api.get("bundle/").content.splitlines()
    assert list(BundleCheck(lines, status["public_key"]).problems()) == []


def test_the_button_checks_an_uploaded_checkpoint(cast):
    browser, page = visitor(cast.compliance), "/admin/audit/integrity/"
    checkpoint = browser.get(f"{page}download/?file=checkpoint").getvalue()

    def verify_with(content):
        upload = SimpleUploadedFile("checkpoint.jsonl", content)
        return browser.post(page, {"checkpoint": upload}, follow=True).text

    assert "It matches 1 checkpoint" in verify_with(checkpoint)
    assert "Nothing was verified" in verify_with(b"id,timestamp")
    anothers = checkpoint.replace(cast.tenant.slug.encode(), b"another")
    assert "no checkpoint of this trail" in verify_with(anothers)
    with rolled_back():
        with triggers_off():
            for table in "audit_log", "audit_seal", "audit_unsealed":
                sql(f"DELETE FROM {table} WHERE tenant = %s", cast.tenant.slug)
        assert "seal 1: removed since the checkpoint" in verify_with(checkpoint)


def test_the_api_says_when_no_worker_can_be_asked(api, firm, monkeypatch):
    def refuse(*given):
        raise OperationalError

    monkeypatch.setattr(verifications, "QUICK_ROWS", 1)
    monkeypatch.setattr(tasks.verify, "delay", refuse)
    answer = api.post("verify/")
    assert (answer.status_code, answer.json()["error"]["code"]) == (503, "queue_unavailable")
    assert verifications.running(firm.tenant.slug) is None


def test_a_large_trail_is_verified_by_a_worker_with_progress(cast, monkeypatch):
    slug, queued, shown = cast.tenant.slug, [], []
    browser, page = visitor(cast.compliance), "/admin/audit/integrity/"
    monkeypatch.setattr(verifications, "QUICK_ROWS", 1)
    monkeypatch.setattr(tasks.verify, "delay", lambda *given: queued.append(json.dumps(given)))
    assert "Waiting for a worker" in browser.post(page, follow=True).text
    assert "already running" in browser.post(page, follow=True).text

    def release(tenant, then=verifications.release):
        shown.append(browser.get(page).text)
        then(tenant)

    monkeypatch.setattr(verifications, "release", release)
    total = len(ids(slug))
    [arguments] = queued
    tasks.verify(*json.loads(arguments))
    assert f"Checked {total} of {total} rows" in shown[0]
    assert f"by user:{cast.compliance.username}" in browser.get(page).text


def test_a_model_that_was_not_found_is_not_named_after_its_endpoint(make_cast):
    cast = make_cast()
    event, routing = call(cast.tenant.slug)
    routing.requested_model, routing.refusal_reason = "", "model_not_found"
    writer.submit(event, routing).result()
    assert ">Unknown model</a>" in visitor(cast.compliance).get(ROUTING).text
