from datetime import timedelta

import pytest
from django.utils import timezone
from django.utils.html import strip_tags

from anonymization.policies.versions import policy_of
from anonymization.snapshots import InvalidKeyError, load_snapshot
from audit.models import AuditLog
from tenants.models import ApiKey, Project
from tests.console.conftest import ECHO
from tests.console.visiting import confirm, errors, shown_once, submit, visitor

ADD = "/admin/tenants/project/add/"


@pytest.fixture
def settings_page(cast):
    return f"/admin/tenants/project/{cast.project.pk}/settings/"


def saved(cast):
    return Project.objects.get(pk=cast.project.pk)


def works(key):
    try:
        return bool(load_snapshot(key))
    except InvalidKeyError:
        return False


def test_a_name_is_enough_for_a_protected_project_and_the_change_is_audited(cast, operator):
    answer = submit(operator, ADD, name="Straße & Co")
    project = Project.objects.get(slug="strasse-co")
    assert (project.minimum_inference_tier, project.floor) == (None, 4)
    assert "Masked" in operator.get(answer.url).text
    row = AuditLog.objects.get(request_id=answer["X-Request-ID"], action="project.created")
    assert (row.actor, row.tenant) == (f"user:{cast.operator.username}", cast.tenant.slug)


def test_a_taken_or_impossible_slug_is_named(operator):
    assert "already has" in errors(submit(operator, ADD, name="Support"))["slug"]
    assert "slug" in errors(submit(operator, ADD, name="支援"))


def test_projects_can_share_a_policy(cast, operator):
    submit(operator, ADD, name="Second", policy=cast.made.policy.pk)
    assert policy_of(Project.objects.get(slug="second")) == cast.made.policy


def test_saving_a_page_as_it_is_shown_changes_nothing(cast, settings_page, policy_page):
    client = visitor(cast.owner)
    rows = AuditLog.objects.filter(tenant=cast.tenant.slug)
    before = rows.count()
    for page in [
        settings_page,
        policy_page,
        "/admin/settings/",
        f"/admin/tenants/provider/{cast.tenant.providers.get().pk}/",
        f"/admin/tenants/modelroute/{cast.tenant.routes.get().pk}/",
        f"/admin/tenants/apikey/{ApiKey.objects.get().pk}/",
    ]:
        assert submit(client, page).status_code == 302, page
    assert rows.count() == before


def test_privilege_beyond_tier_one_says_what_would_leave_and_waits(cast, operator, settings_page):
    asked = submit(operator, settings_page, privileged="on", allow_opt_out="on")
    assert "goes verbatim to tier 4 (a standard commercial API)" in asked.text
    assert len(asked.context["risks"]) == 2
    assert not saved(cast).privileged

    confirm(operator, asked)
    project = saved(cast)
    assert (project.privileged, project.floor, project.acknowledge_verbatim_tier) == (True, 4, 4)
    assert submit(operator, settings_page, name="Renamed").status_code == 302


def test_a_confirmation_covers_only_the_risks_that_were_shown(cast, operator, settings_page):
    asked = submit(operator, settings_page, privileged="on", minimum_inference_tier=2)
    again = confirm(operator, asked, minimum_inference_tier=5)
    assert "verbatim to tier 5" in again.text
    assert not saved(cast).privileged


def test_a_new_risky_project_is_created_once_it_is_confirmed(operator):
    asked = submit(operator, ADD, name="Risky", minimum_inference_tier=5)
    assert not Project.objects.filter(slug="risky").exists()
    confirm(operator, asked)
    assert Project.objects.get(slug="risky").floor == 5


def test_the_page_says_what_happens_for_each_model(make_cast):
    tiers = {"local": 1, "cloud": 4, "free": 5}
    cast = make_cast(
        providers=[ECHO | {"name": name, "tier": tier} for name, tier in tiers.items()],
        models=[{"name": f"on-{name}", "targets": [{"provider": name}]} for name in tiers],
    )
    page = visitor(cast.compliance).get(f"/admin/tenants/project/{cast.project.pk}/").text
    words = " ".join(strip_tags(page).split())
    assert "on-cloud shieldMasked cloud is tier 4 (a standard commercial API)" in words
    assert "on-free blockRefused free is tier 5 (a consumer endpoint" in words
    assert "on-local visibilitySent verbatim local is tier 1 (local inference)" in words


def test_a_key_is_shown_once_and_can_be_rotated_and_revoked(cast, operator):
    first = shown_once(submit(operator, "/admin/tenants/apikey/add/", name="App"))
    page = f"/admin/tenants/apikey/{ApiKey.objects.get(name='App').pk}/"
    assert works(first)
    assert first not in operator.get(page).text + str(dict(operator.session))

    second = shown_once(submit(operator, f"{page}rotate/", hours=1))
    assert works(first) and works(second)
    submit(operator, page, name="Old")
    assert ApiKey.objects.get(name="Old").expires_at < timezone.now() + timedelta(hours=1)

    submit(operator, f"{page}revoke/")
    assert ApiKey.objects.get(name="Old").status == "revoked"


def test_a_key_works_to_the_end_of_its_last_day(operator):
    add, today = "/admin/tenants/apikey/add/", timezone.now().date()
    assert "past" in errors(submit(operator, add, expires_at=today - timedelta(1)))["expires_at"]
    submit(operator, add, name="Brief", expires_at=today + timedelta(1))
    assert f"{ApiKey.objects.get(name='Brief').expires_at:%H:%M:%S}" == "23:59:59"


def test_deleting_a_project(cast, operator):
    submit(operator, f"/admin/tenants/project/{cast.project.pk}/delete/")
    assert not Project.objects.exists()
