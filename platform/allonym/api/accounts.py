"""The caller, and the caller's personal tokens."""

from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.exceptions import PermissionDenied
from rest_framework.mixins import ListModelMixin
from rest_framework.request import Request
from rest_framework.response import Response

from allonym.api.base import ApiView, Row
from tenants import access
from tenants.credentials import PREFIX_LENGTH
from tenants.models import PersonalToken
from tenants.tokens import create_token, revoke_token

CREDENTIAL = ["id", "name", "prefix", "status", "created_at", "expires_at", "last_used_at"]


class MeSerializer(serializers.Serializer[Any]):
    username = serializers.CharField()
    platform_administrator = serializers.BooleanField()
    roles = serializers.DictField(child=serializers.CharField(), help_text="By tenant.")


class Me(ApiView):
    tag = "Account"
    serializer_class = MeSerializer

    def retrieve(self, request: Request) -> Response:
        """Who the token or session belongs to."""
        roles = {t.slug: access.role_in(self.actor, t) for t in access.tenants_of(self.actor)}
        me = {
            "username": self.actor.user.username,
            "platform_administrator": access.is_platform_admin(self.actor),
            "roles": {slug: role for slug, role in roles.items() if role},
        }
        return self.show(me)


class TokenSerializer(Row):
    class Meta:
        model = PersonalToken
        fields = CREDENTIAL


class NewTokenSerializer(TokenSerializer):
    token = serializers.CharField(read_only=True, help_text="Never shown again.")

    class Meta(TokenSerializer.Meta):
        fields = [*CREDENTIAL, "token"]


class Tokens(ListModelMixin, ApiView):
    """Your own personal tokens."""

    tag = "Account"
    serializer_class = TokenSerializer

    def get_queryset(self) -> QuerySet[PersonalToken]:
        return PersonalToken.objects.filter(user=self.actor.user)

    @extend_schema(responses={201: NewTokenSerializer})
    def create(self, request: Request) -> Response:
        """Needs a signed-in session, so that a token cannot outlive itself by making another."""
        if request.auth:
            raise PermissionDenied("A token cannot create tokens. Sign in to create one.")
        secret = create_token(self.actor, **self.read())
        token = self.get_queryset().get(prefix=secret[:PREFIX_LENGTH])
        return Response({**TokenSerializer(token).data, "token": secret}, 201)

    def destroy(self, request: Request, **path: str) -> Response:
        """Revokes the token."""
        revoke_token(self.get_object(), self.actor)
        return Response(status=204)
