"""A project's API keys."""

from datetime import timedelta

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.mixins import ListModelMixin, RetrieveModelMixin
from rest_framework.request import Request
from rest_framework.response import Response

from allonym.api.accounts import CREDENTIAL
from allonym.api.base import Row, Strict, TenantView, filled
from tenants import keys
from tenants.models import ApiKey, Project


class KeySerializer(Row):
    class Meta:
        model = ApiKey
        fields = [*CREDENTIAL, "requests_per_minute", "tokens_per_minute"]


class NewKeySerializer(KeySerializer):
    key = serializers.CharField(read_only=True, help_text="Never shown again.")

    class Meta(KeySerializer.Meta):
        fields = [*KeySerializer.Meta.fields, "key"]


class RotationSerializer(Strict):
    overlap_seconds = serializers.IntegerField(
        min_value=0, max_value=90 * 86400, default=0, help_text="How long the old key works on."
    )


class Keys(ListModelMixin, RetrieveModelMixin, TenantView):
    tag = "Keys"
    serializer_class = KeySerializer

    def get_queryset(self) -> QuerySet[ApiKey]:
        return ApiKey.objects.filter(project=self._project())

    @extend_schema(responses={201: NewKeySerializer})
    def create(self, request: Request, **path: str) -> Response:
        return self._new(keys.create_key(self._project(), self.actor, **self.read()))

    def partial_update(self, request: Request, **path: str) -> Response:
        key = filled(self.get_object(), self.read())
        keys.save_key(key, self.actor)
        return self.show(key)

    def destroy(self, request: Request, **path: str) -> Response:
        """Revokes the key. It stays in the list, because the audit trail names it."""
        keys.revoke_key(self.get_object(), self.actor)
        return Response(status=204)

    @extend_schema(request=RotationSerializer, responses={201: NewKeySerializer})
    @action(["post"], detail=True)
    def rotate(self, request: Request, **path: str) -> Response:
        """Replaces the key by a new one with the same name, limits and expiry."""
        key = self.get_object()
        overlap = timedelta(seconds=self.read(RotationSerializer)["overlap_seconds"])
        return self._new(keys.rotate_key(key, self.actor, overlap=overlap))

    def _project(self) -> Project:
        return Project.objects.get(slug=self.kwargs["slug"])

    def _new(self, secret: str) -> Response:
        return Response({**KeySerializer(keys.key_row(secret)).data, "key": secret}, 201)
