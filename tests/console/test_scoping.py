import subprocess
import sys
import urllib.request

import pytest
from django.contrib.auth.models import User
from django.http import StreamingHttpResponse
from django.test import RequestFactory
from django_scopes import ScopeError

from allonym.console import scoping
from tenants.members import add_member, remove_member
from tenants.models import Membership, Project
from tests.console.visiting import errors, submit, visitor


def projects_shown(client):
    return list(client.get("/admin/tenants/project/").context["cl"].result_list)


def test_a_member_of_two_tenants_sees_one_at_a_time_in_its_own_role(cast, system):
    add_member(cast.other.tenant, system, cast.operator.username, "compliance")
    client = visitor(cast.operator, cast.tenant)
    assert projects_shown(client) == [cast.project]

    client.post("/admin/switch-tenant/", {"tenant": cast.other.tenant.slug})
    assert projects_shown(client) == [cast.other.project]
    assert client.get("/admin/tenants/project/add/").status_code == 403
    assert client.get(f"/admin/tenants/project/{cast.project.pk}/").status_code == 404


def test_nobody_switches_into_a_tenant_that_is_not_theirs(cast, operator):
    answer = operator.post("/admin/switch-tenant/", {"tenant": cast.other.tenant.slug})
    assert answer.status_code == 404
    assert projects_shown(operator) == [cast.project]


def test_a_form_opened_before_a_switch_saves_nothing(cast):
    client = visitor(cast.admin, cast.tenant)
    form = client.get("/admin/tenants/project/add/")
    client.post("/admin/switch-tenant/", {"tenant": cast.other.tenant.slug})
    assert submit(client, form, name="Meant for the first").status_code == 409
    assert not Project._base_manager.filter(slug="meant-for-the-first").exists()


def test_a_removed_member_is_out_at_once(cast, operator, system):
    assert projects_shown(operator)
    remove_member(Membership.objects.get(user=cast.operator), system)
    assert "You belong to no tenant" in operator.get("/admin/").text
    assert operator.get("/admin/tenants/project/").url == "/admin/"
    assert operator.get(f"/admin/tenants/project/{cast.project.pk}/").url == "/admin/"


def test_another_tenants_rows_cannot_be_chosen_in_a_form(cast, make_project):
    client = visitor(cast.outsider)
    ours = {
        "apikey": ("project", cast.project.pk),
        "project": ("policy", cast.made.policy.pk),
        "modelroute": ("provider_0", cast.tenant.providers.get().pk),
    }
    for model, (field, pk) in ours.items():
        answer = submit(client, f"/admin/tenants/{model}/add/", name="taken", **{field: pk})
        assert "valid choice" in errors(answer)[field]


def test_a_list_cannot_be_filtered_by_a_hidden_column(cast, operator):
    assert operator.get(f"/admin/tenants/apikey/?project={cast.project.pk}").status_code == 200
    for query in ["apikey/?digest__startswith=a", "provider/?query__icontains=a"]:
        assert operator.get(f"/admin/tenants/{query}").status_code == 400


def test_a_streamed_body_is_made_in_the_tenants_scope(make_cast):
    cast = make_cast()

    def export(_):
        return StreamingHttpResponse(str(Project.objects.get().pk) for _ in range(2))

    request = RequestFactory().get("/admin/export/")
    request.session = visitor(cast.owner).session
    request.user = User.objects.get(pk=cast.owner.pk)
    assert scoping.middleware(export)(request).getvalue().decode() == str(cast.project.pk) * 2
    with pytest.raises(ScopeError):
        Project.objects.count()


def test_pages_come_with_security_headers_and_their_own_assets(server):
    with urllib.request.urlopen(f"{server}/admin/login/") as page:
        policy = dict(p.split(" ", 1) for p in page.headers["Content-Security-Policy"].split("; "))
        assert policy["default-src"] == "'self'"
        assert policy["frame-ancestors"] == "'none'"
        assert "unsafe-inline" not in policy["script-src"]
        assert page.headers["X-Content-Type-Options"] == "nosniff"
        assert b"://" not in page.read()


def test_the_deployment_check_is_clean_with_https(process_env):
    command = [sys.executable, "manage.py", "check", "--deploy", "--fail-level", "WARNING"]
    env = process_env | {"ALLONYM_HTTPS": "true"}
    checked = subprocess.run(command, env=env, capture_output=True, text=True)
    assert checked.returncode == 0, checked.stderr
