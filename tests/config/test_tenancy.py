import pytest
from django.core.exceptions import PermissionDenied
from django_scopes import ScopeError, scope

from anonymization.models import ListEntry, PolicyVersion, RecognizerConfig, StoredPolicy
from anonymization.projects import save_project
from audit.actor import Actor
from tenants import changes, members
from tenants.changes import RiskyChangeError, reloaded
from tenants.keys import create_key
from tenants.models import ApiKey, Membership, ModelRoute, Project, Provider, Tenant
from tenants.tenancy import delete_tenant, save_tenant
from tests.cast import PASSWORD, acting

SCOPED = [Project, ApiKey, Provider, ModelRoute, Membership]
SCOPED += [StoredPolicy, PolicyVersion, ListEntry, RecognizerConfig]


@pytest.mark.parametrize("model", SCOPED)
def test_a_query_that_forgets_its_tenant_fails(database, model):
    with pytest.raises(ScopeError):
        list(model.objects.all())


def test_a_change_and_its_row_hold_actor_before_and_after(cast, trail):
    cast.project.requests_per_minute = 60
    save_project(cast.project, acting(cast.operator))
    row = trail(cast.tenant)[-1]
    assert (row.action, row.project) == ("project.updated", "support")
    assert row.actor == f"user:{cast.operator.username}"
    assert row.details["before"] == {"requests_per_minute": None}
    assert row.details["after"] == {"requests_per_minute": 60}


def test_no_change_without_its_row(make_project, system, monkeypatch):
    project = make_project().project
    monkeypatch.setattr(changes, "record", lambda *args, **options: 1 / 0)
    project.name = "Renamed"
    with pytest.raises(ZeroDivisionError):
        save_project(project, system)
    assert reloaded(project).name == ""


def test_write_functions_check_the_role_themselves(cast):
    cast.owner.is_active = False
    for who in acting(cast.compliance), acting(cast.outsider), acting(cast.owner), Actor("key:x"):
        with pytest.raises(PermissionDenied):
            create_key(cast.project, who)


def test_a_row_cannot_be_pulled_into_ones_own_tenant(cast, refusal):
    theirs = cast.other.project
    theirs.tenant = cast.tenant
    assert "tenant" in refusal(save_project, theirs, acting(cast.owner))
    assert "policy" in refusal(save_project, cast.project, acting(cast.owner), cast.other.policy)


@pytest.mark.parametrize(
    ("before", "after", "words"),
    [
        ({"minimum_inference_tier": 2}, {"minimum_inference_tier": 4}, "may then reach tier 4"),
        ({"privileged": True}, {"privileged": False}, "no longer be marked"),
        ({}, {"allow_opt_out": True}, "switch masking off"),
        ({"allowed_locations": ["eu"]}, {"allowed_locations": []}, "swiss_cloud, global"),
    ],
)
def test_weakening_a_project_needs_confirming(make_project, system, trail, before, after, words):
    project = make_project(**before).project
    vars(project).update(after)
    with pytest.raises(RiskyChangeError, match=words):
        save_project(project, system)
    assert {name: getattr(reloaded(project), name) for name in after} != after
    save_project(project, system, confirmed=True)
    assert words in " ".join(trail(project.tenant)[-1].details["risks"])


def test_ticking_privileged_never_removes_protection_unnoticed(make_project, system, refusal):
    by_default = make_project().project
    by_default.privileged = True
    save_project(by_default, system)
    assert reloaded(by_default).floor == 1

    project = make_project(minimum_inference_tier=4, acknowledge_verbatim_tier=4).project
    project.privileged = True
    causes = refusal(save_project, project, system, confirmed=True)
    assert "verbatim to tier 4" in causes["acknowledge_verbatim_tier"]
    project.acknowledge_verbatim_tier = 4
    save_project(project, system)
    project.minimum_inference_tier = 5
    assert "acknowledge_verbatim_tier" in refusal(save_project, project, system, confirmed=True)


def test_a_credential_header_cannot_fill_the_trail(make_project, system, refusal):
    project = make_project().project
    project.end_user_header = "X-API-Key"
    assert "credential" in refusal(save_project, project, system)["end_user_header"]


def test_retention_and_legal_hold(cast, refusal):
    owner, tenant = acting(cast.owner), cast.tenant
    tenant.legal_hold, tenant.retention_days = True, 30
    with pytest.raises(PermissionDenied):
        save_tenant(tenant, acting(cast.operator), confirmed=True)
    with pytest.raises(RiskyChangeError, match="older than 30 days"):
        save_tenant(tenant, owner)
    tenant.retention_days = 1
    with pytest.raises(RiskyChangeError, match="older than a day will"):
        save_tenant(tenant, owner)
    save_tenant(tenant, owner, confirmed=True)
    assert "legal hold" in refusal(delete_tenant, tenant, acting(cast.admin))["__all__"]


def test_a_deleted_tenant_leaves_its_trail_and_its_slug(
    make_project, system, provider, trail, refusal, detect
):
    route = {"name": "smart", "targets": [{"provider": "cloud"}]}
    made = make_project({"deny": ["Nightjar"]}, [provider.config()], [route])
    assert detect(made.key) == {}
    rows = len(trail(made.tenant))
    delete_tenant(made.tenant, system)
    assert detect(made.key) == 401
    assert len(trail(made.tenant)) == rows + 1
    again = Tenant(slug=made.tenant.slug, name="New")
    assert "audit trail" in refusal(save_tenant, again, system)["slug"]


def test_an_owner_cannot_set_an_existing_users_password(cast, refusal):
    owner, name = acting(cast.owner), cast.admin.username.upper()
    assert "taken" in str(refusal(members.add_member, cast.tenant, owner, name, "owner", "x" * 20))
    assert members.add_member(cast.tenant, owner, name, "compliance").user == cast.admin
    assert reloaded(cast.admin).check_password(PASSWORD)
    assert "password" in refusal(members.add_member, cast.tenant, owner, "weak", "owner", "123")


def test_the_last_owner_stays(cast, refusal):
    with scope(tenant=cast.tenant):
        only = Membership.objects.get(user=cast.owner)
    assert "only owner" in str(refusal(members.remove_member, only, acting(cast.owner)))
    assert "only owner" in str(refusal(members.change_role, only, acting(cast.owner), "operator"))
