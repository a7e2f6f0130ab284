import uuid

from django.contrib.auth.models import User

from tenants.models import Membership, Tenant
from tests.console.visiting import confirm, errors, submit, visitor


def test_an_administrator_creates_a_tenant_lands_in_it_and_deletes_it_by_its_slug(cast):
    client, unique = visitor(cast.admin), uuid.uuid4().hex[:8]
    submit(client, "/admin/tenants/tenant/add/", name=f"Müller & Söhne {unique}")
    tenant = client.get("/admin/").wsgi_request.tenant
    assert tenant.slug == f"muller-sohne-{unique}"

    deletion = f"/admin/tenants/tenant/{tenant.pk}/delete/"
    assert "slug" in errors(submit(client, deletion, slug="another"))
    submit(client, deletion, slug=tenant.slug)
    assert not Tenant.objects.filter(pk=tenant.pk).exists()


def test_a_shorter_retention_needs_confirming(cast):
    client = visitor(cast.owner)
    asked = submit(client, "/admin/settings/", retention_days=30)
    assert "older than 30 days will be purged" in asked.text
    assert Tenant.objects.get(pk=cast.tenant.pk).retention_days is None
    confirm(client, asked)
    assert Tenant.objects.get(pk=cast.tenant.pk).retention_days == 30


def test_an_owner_adds_a_new_user_changes_their_role_and_removes_them(cast):
    client, name = visitor(cast.owner), f"new-{cast.tenant.slug}"
    add = "/admin/tenants/membership/add/"
    assert (
        "too common" in errors(submit(client, add, username=name, password="password"))["password"]
    )
    submit(client, add, username=name, password="a long pass phrase")
    member = Membership.objects.get(user__username=name, role="operator")
    assert User.objects.get(username=name).check_password("a long pass phrase")

    submit(client, f"/admin/tenants/membership/{member.pk}/", role="compliance")
    assert Membership.objects.get(pk=member.pk).role == "compliance"
    submit(client, f"/admin/tenants/membership/{member.pk}/delete/")
    assert not Membership.objects.filter(pk=member.pk).exists()


def test_the_only_owner_stays(cast):
    own = f"/admin/tenants/membership/{Membership.objects.get(user=cast.owner).pk}/"
    assert "only owner" in errors(submit(visitor(cast.owner), own, role="operator"))["__all__"]
