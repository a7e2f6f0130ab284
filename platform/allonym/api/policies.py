"""Policies, their settings and their versions."""

from typing import Any

from django.core.exceptions import ValidationError
from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.mixins import ListModelMixin, RetrieveModelMixin
from rest_framework.request import Request
from rest_framework.response import Response

from allonym.api.base import Row, Strict, TenantView, confirm_field, filled
from allonym.api.schema import schema_of
from anonymization.engine.policy import Policy
from anonymization.models import PolicyVersion, StoredPolicy
from anonymization.policies import editing, versions
from anonymization.policies.diffs import diff, return_to
from tenants import access
from tenants.access import Permission
from tenants.changes import changing

MAX_SHOWN = 1000


@extend_schema_field(schema_of(Policy, without=versions.IN_ROWS))
class SettingsField(serializers.DictField):
    def get_attribute(self, row: StoredPolicy | PolicyVersion) -> dict[str, Any]:
        version = versions.live_version(row) if isinstance(row, StoredPolicy) else row
        return versions.settings_of(version)


class PolicySerializer(Row):
    projects = serializers.SerializerMethodField()
    settings = SettingsField(required=False, help_text="Keys that are left out stay as they are.")
    confirm = confirm_field()

    class Meta:
        model = StoredPolicy
        fields = ["id", "name", "version", "projects", "settings", "confirm"]

    def get_projects(self, policy: StoredPolicy) -> list[str]:
        return [project.slug for project in versions.projects_of(policy)]


class Policies(ListModelMixin, RetrieveModelMixin, TenantView):
    tag = "Policies"
    serializer_class = PolicySerializer

    def get_queryset(self) -> QuerySet[StoredPolicy]:
        return StoredPolicy.objects.all()

    def create(self, request: Request, **path: str) -> Response:
        with changing(self.actor, self.tenant, Permission.CONFIGURE):
            return self.show(self._save(StoredPolicy(tenant=self.tenant)), 201)

    def partial_update(self, request: Request, **path: str) -> Response:
        with changing(self.actor, self.tenant, Permission.CONFIGURE):
            return self.show(self._save(self.get_object()))

    def destroy(self, request: Request, **path: str) -> Response:
        """Deletes a policy that no project uses, with its lists and all its versions."""
        editing.delete_policy(self.get_object(), self.actor)
        return Response(status=204)

    def _save(self, policy: StoredPolicy) -> StoredPolicy:
        values = self.read()
        settings, confirmed = values.pop("settings", {}), values.pop("confirm", False)
        editing.save_policy(filled(policy, values), self.actor)
        editing.save_settings(policy, self.actor, settings, confirmed=confirmed)
        return policy


class PolicyPart(TenantView):
    """A view below one policy."""

    policy: StoredPolicy

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        self.policy = StoredPolicy.objects.get(pk=kwargs["policy"])


class VersionSerializer(Row):
    settings = SettingsField(read_only=True)

    class Meta:
        model = PolicyVersion
        fields = ["number", "created_at", "author", "summary", "settings"]


class DiffQuery(Strict):
    against = serializers.IntegerField(
        required=False, min_value=1, help_text="A version's number. By default, the one before."
    )


class RowsSerializer(serializers.Serializer[Any]):
    count = serializers.IntegerField()
    first = serializers.ListField(
        child=serializers.DictField(),
        help_text=f"Up to {MAX_SHOWN} of them. Compliance members get their ids and types alone.",
    )


class DiffSerializer(serializers.Serializer[Any]):
    settings = serializers.DictField(
        child=serializers.ListField(), help_text="By key: the value before, and the value after."
    )
    entries_added = RowsSerializer()
    entries_removed = RowsSerializer()
    recognizers_added = RowsSerializer()
    recognizers_removed = RowsSerializer()


class ReturnSerializer(Strict):
    confirm = confirm_field()


class Versions(ListModelMixin, RetrieveModelMixin, PolicyPart):
    """Every change to a policy is a version."""

    tag = "Policies"
    serializer_class = VersionSerializer
    lookup_field = "number"

    def get_queryset(self) -> QuerySet[PolicyVersion]:
        return versions.published(self.policy)

    @extend_schema(parameters=[DiffQuery], responses=DiffSerializer)
    @action(detail=True)
    def diff(self, request: Request, **path: str) -> Response:
        """What this version changed."""
        version = self.get_object()
        number = self.read_query(DiffQuery).get("against", max(version.number - 1, 1))
        if not (other := self.get_queryset().filter(number=number).first()):
            raise ValidationError({"against": "This policy has no such version."})
        parts = dict(vars(diff(other, version)))
        readable = access.can(self.actor, self.tenant, Permission.READ_CONFIDENTIAL)
        shown = {"settings": parts.pop("settings")}
        for name, rows in parts.items():
            first = [versions.described(row, in_clear=readable) for row in rows[:MAX_SHOWN]]
            shown[name] = {"count": rows.count(), "first": first}
        return Response(DiffSerializer(shown).data)

    @extend_schema(request=ReturnSerializer, responses=VersionSerializer)
    @action(["post"], detail=True, url_path="return")
    def return_to(self, request: Request, **path: str) -> Response:
        """Makes a new live version that equals this one."""
        number = self.get_object().number
        confirmed = self.read(ReturnSerializer).get("confirm", False)
        return_to(self.policy, self.actor, number, confirmed=confirmed)
        return self.show(versions.live_version(self.policy))
