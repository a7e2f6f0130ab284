"""Tenants and their members."""

from django.db.models import QuerySet
from rest_framework import serializers
from rest_framework.mixins import ListModelMixin, RetrieveModelMixin
from rest_framework.request import Request
from rest_framework.response import Response

from allonym.api.base import SLUG, ApiView, Row, TenantView, confirm_field, filled
from tenants import access, members, tenancy
from tenants.access import Permission
from tenants.changes import changing, reloaded
from tenants.models import Membership, Tenant


class TenantSerializer(Row):
    slug = serializers.RegexField(f"^{SLUG}$", help_text="It never changes.")
    confirm = confirm_field()

    class Meta:
        model = Tenant
        fields = [*tenancy.FIELDS, "created_at", "confirm"]


class Tenants(ListModelMixin, RetrieveModelMixin, ApiView):
    """The tenants that you belong to."""

    tag = "Tenants"
    serializer_class = TenantSerializer
    lookup_field, lookup_url_kwarg, lookup_value_regex = "slug", "tenant", SLUG

    def get_queryset(self) -> QuerySet[Tenant]:
        return access.tenants_of(self.actor)

    def create(self, request: Request) -> Response:
        """For platform administrators."""
        access.require(self.actor, None, Permission.PLATFORM)
        return self.show(self._save(Tenant()), 201)

    def partial_update(self, request: Request, **path: str) -> Response:
        """For owners."""
        tenant = self.get_object()
        with changing(self.actor, tenant, Permission.MANAGE):
            return self.show(self._save(reloaded(tenant)))

    def destroy(self, request: Request, **path: str) -> Response:
        """For platform administrators. The tenant's audit trail stays."""
        tenancy.delete_tenant(self.get_object(), self.actor)
        return Response(status=204)

    def _save(self, tenant: Tenant) -> Tenant:
        values = self.read()
        confirmed = values.pop("confirm", False)
        tenancy.save_tenant(filled(tenant, values), self.actor, confirmed=confirmed)
        return tenant


class MemberSerializer(Row):
    username = serializers.CharField(source="user.username", max_length=150)
    password = serializers.CharField(
        write_only=True,
        required=False,
        trim_whitespace=False,
        max_length=1000,
        help_text="Creates the user. Leave it out to add one who exists.",
    )

    class Meta:
        model = Membership
        fields = ["id", "username", "role", "password"]


class Members(ListModelMixin, RetrieveModelMixin, TenantView):
    """A tenant's members, whom its owners manage."""

    tag = "Tenants"
    serializer_class = MemberSerializer
    to_change = Permission.MANAGE

    def get_queryset(self) -> QuerySet[Membership]:
        return Membership.objects.select_related("user", "tenant")

    def create(self, request: Request, **path: str) -> Response:
        values = self.read()
        username = values.pop("user")["username"]
        return self.show(members.add_member(self.tenant, self.actor, username, **values), 201)

    def partial_update(self, request: Request, **path: str) -> Response:
        """Changes the role."""
        member, values = self.get_object(), self.read()
        username = values.get("user", {}).get("username", member.user.username)
        if "password" in values or username != member.user.username:
            raise serializers.ValidationError("Only a member's role can be changed.")
        members.change_role(member, self.actor, values.get("role", member.role))
        return self.show(member)

    def destroy(self, request: Request, **path: str) -> Response:
        members.remove_member(self.get_object(), self.actor)
        return Response(status=204)
