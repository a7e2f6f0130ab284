"""Compliance staff answer their four questions, about calls that were really made."""

import httpx2
import pytest
from django.db import transaction
from playwright.sync_api import expect

from anonymization.policies.editing import save_settings
from anonymization.projects import save_project
from audit import seals, writer
from audit.models import AuditLog
from tenants.keys import create_key
from tenants.models import Project
from tests.audit.trails import sql, triggers_off
from tests.cast import acting


@pytest.fixture
def firm(make_cast, provider, server, system):
    terms = {"legal_entity": "Cloud Ireland Ltd", "country": "IE", "retention_terms": "30 days"}
    routes = {"smart": "cloud", "own": "local"}
    cast = make_cast(
        providers=[provider.config(**terms), provider.config("local", 1)],
        models=[{"name": n, "targets": [{"provider": p, "model": "m"}]} for n, p in routes.items()],
        end_user_header="X-User",
    )
    matter = Project(tenant=cast.tenant, slug="matter", name="Matter", privileged=True)
    save_project(matter, system)

    def chat(key, model):
        messages = [{"role": "user", "content": "Write to odile.brankov@example.org"}]
        headers = {"x-api-key": key, "x-user": "u-17"}
        body = {"model": model, "messages": messages}
        url = f"{server}/v1/chat/completions"
        return httpx2.post(url, json=body, headers=headers, timeout=60).status_code

    privileged = create_key(matter, system)
    statuses = chat(cast.made.key, "smart"), chat(privileged, "own"), chat(privileged, "smart")
    assert statuses == (200, 200, 403)
    weaker = {"types": {"IBAN": False}}
    save_settings(cast.made.policy, acting(cast.operator), weaker, confirmed=True)
    writer.flush()
    seals.seal_new_rows(cast.tenant.slug)
    return cast


def click(page, name):
    page.get_by_role("link", name=name).first.click()


def apply_filters(page, **typed):
    page.get_by_role("button", name="Filters").first.click()
    for label, value in typed.items():
        page.get_by_label(label, exact=True).fill(value)
    page.get_by_role("button", name="Apply filters").click()


def test_the_four_questions(page, log_in, firm):
    log_in(firm.compliance)
    page.goto("/admin/")
    rows, content = page.locator("#rows tbody tr"), page.locator("#content")

    # What left for which provider?
    click(page, "Routing log")
    apply_filters(page, Provider="cloud")
    expect(rows).to_have_count(2)
    expect(rows.first).to_contain_text("Nothing was sent")
    expect(rows.last).to_contain_text("EMAIL_ADDRESS 1")
    rows.last.get_by_role("link", name="Events").click()
    expect(rows).to_contain_text("for u-17")
    rows.get_by_role("link", name="Routing").click()
    click(page, "smart")
    for fact in "Cloud Ireland Ltd, IE", "30 days", "messages[0].content", "1 restored", "Masked":
        expect(content).to_contain_text(fact)
    assert "brankov" not in page.content()

    # Was anything from this privileged matter ever sent outside?
    click(page, "Audit log")
    apply_filters(page, Project="matter")
    click(page, "Privileged activity")
    expect(rows).to_have_count(2)
    expect(rows.first).to_contain_text("tier_below_minimum")
    expect(rows.last).to_contain_text("local inference")
    click(page, "Privileged, sent outside")
    expect(content).to_contain_text("no privileged text was sent to tiers 2 to 5")

    # Who weakened this policy?
    click(page, "Audit log")
    click(page, "Weakened protection")
    expect(rows).to_have_count(1)
    expect(rows).to_contain_text(f"user:{firm.operator.username}")
    click(page, "Policy changed")
    expect(content).to_contain_text("This change weakened protection")
    expect(page.get_by_role("row", name="types.IBAN")).to_contain_text("no")

    # Has anyone touched the log?
    click(page, "Integrity")
    page.get_by_role("button", name="Verify now").click()
    expect(content).to_contain_text("The trail is intact")
    click(page, "Evidence report")
    expect(content).to_contain_text("The trail is intact")
    row = AuditLog.objects.get(tenant=firm.tenant.slug, masking="masked")
    try:
        rename_provider(row, "local")
        click(page, "Verify now")
        page.get_by_role("button", name="Verify now").click()
        expect(content).to_contain_text(f"audit_log row {row.pk}: changed")
    finally:
        rename_provider(row, "cloud")


@transaction.atomic
def rename_provider(row, name):
    with triggers_off():
        sql("UPDATE audit_log SET routed_provider = %s WHERE id = %s", name, row.pk)


def test_on_a_laptop_no_view_is_cut_off_and_no_code_is_broken(page, log_in, firm):
    log_in(firm.compliance)
    page.set_viewport_size({"width": 1280, "height": 800})
    page.goto("/admin/audit/auditlog/")
    expect(page.get_by_role("link", name="Weakened protection")).to_be_in_viewport(ratio=1)
    page.goto("/admin/audit/routinglog/")
    code = page.locator("#rows").get_by_text("tier_below_minimum")
    assert code.bounding_box()["height"] < 24
