"""What every view of the management API builds on."""

from collections.abc import Mapping
from contextlib import ExitStack
from typing import IO, Any, TypeVar, cast

import orjson
from django.contrib.auth.models import User
from django.db import models
from django.http import HttpRequest, HttpResponseBase
from django.utils.cache import add_never_cache_headers
from django_scopes import scope
from rest_framework import serializers
from rest_framework.authentication import SessionAuthentication
from rest_framework.exceptions import ParseError
from rest_framework.pagination import LimitOffsetPagination
from rest_framework.parsers import BaseParser
from rest_framework.permissions import SAFE_METHODS, IsAuthenticated
from rest_framework.renderers import JSONRenderer
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.viewsets import GenericViewSet

from allonym.api import errors
from allonym.api.authentication import PersonalTokenAuthentication
from allonym.api.schema import ManagementSchema
from allonym.console.scoping import actor_of
from anonymization.policies.checks import unknown_key
from tenants import access
from tenants.access import Permission, UserActor
from tenants.models import Tenant

M = TypeVar("M", bound=models.Model)

MAX_BODY_BYTES = 64 << 20
ID = "[0-9]{1,18}"
SLUG = "[a-z0-9_-]{1,50}"


class JsonParser(BaseParser):
    media_type = "application/json"

    def parse(self, stream: IO[Any], media_type: Any = None, parser_context: Any = None) -> Any:
        body = stream.read(MAX_BODY_BYTES + 1)
        if len(body) > MAX_BODY_BYTES:
            raise errors.TooLarge(f"A request holds up to {MAX_BODY_BYTES >> 20} MB.")
        try:
            return orjson.loads(body.removeprefix(b"\xef\xbb\xbf"))
        except orjson.JSONDecodeError as error:
            raise ParseError(f"The body is not valid JSON, at character {error.pos}.") from None


class Pages(LimitOffsetPagination):
    default_limit = 100
    max_limit = 1000


class Strict(serializers.Serializer[Any]):
    """Refuses a misspelt key, which would otherwise leave a protection off unnoticed."""

    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, Mapping) and (unknown := [k for k in data if k not in self.fields]):
            causes = {key[:100]: [unknown_key(key[:100], self.fields)] for key in unknown[:10]}
            raise serializers.ValidationError(causes)
        return super().to_internal_value(data)


class Row(Strict, serializers.ModelSerializer[Any]):
    """Reads and shows a model. Only the write functions check uniqueness, and save."""

    def get_validators(self) -> list[Any]:
        return []


def confirm_field() -> serializers.BooleanField:
    return serializers.BooleanField(
        write_only=True, required=False, help_text="Accepts the risks that a 409 has named."
    )


def filled(instance: M, values: Mapping[str, Any]) -> M:
    for name, value in values.items():
        setattr(instance, name, value)
    return instance


class ApiView(GenericViewSet[Any]):
    """For any user. No tenant's rows are within reach."""

    authentication_classes = [PersonalTokenAuthentication, SessionAuthentication]
    permission_classes = [IsAuthenticated]
    parser_classes = [JsonParser]
    renderer_classes = [JSONRenderer]
    pagination_class: Any = Pages
    metadata_class = None
    schema = ManagementSchema()
    lookup_field = "id"
    lookup_value_regex = ID

    tag = ""  # its heading in the OpenAPI document
    actor: UserActor

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        with ExitStack() as self.until_the_end:
            response = super().dispatch(request, *args, **kwargs)
        add_never_cache_headers(response)
        return response

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        self.actor = actor_of(request._request, cast(User, request.user))

    def get_exception_handler(self) -> Any:
        return errors.handle

    def perform_content_negotiation(self, request: Request, force: bool = False) -> Any:
        """An export is asked for as CSV, and its errors are JSON all the same."""
        return super().perform_content_negotiation(request, force=True)

    def read(self, shape: type[serializers.BaseSerializer[Any]] | None = None) -> dict[str, Any]:
        """The request's body, checked."""
        patch = self.request.method == "PATCH"
        body = (shape or self.get_serializer_class())(data=self.request.data, partial=patch)
        body.is_valid(raise_exception=True)
        return dict(body.validated_data)

    def read_query(self, shape: type[serializers.BaseSerializer[Any]]) -> dict[str, Any]:
        query = shape(data=self.request.query_params.dict())
        query.is_valid(raise_exception=True)
        return dict(query.validated_data)

    def show(self, instance: object, status: int = 200) -> Response:
        return Response(self.get_serializer(instance).data, status)


class TenantView(ApiView):
    """Runs in the scope of the tenant in its path. To an outsider that tenant does not exist.

    Registered on a path with no tenant, it serves what all tenants share, to platform
    administrators alone, and its `tenant` is None.
    """

    to_read = Permission.READ_CONFIG
    to_change = Permission.CONFIGURE  # for every method but GET and HEAD
    tenant: Tenant

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        needed = self.to_read if request.method in SAFE_METHODS else self.to_change
        if "tenant" in kwargs:
            self.tenant = access.get_tenant(self.actor, kwargs["tenant"], needed)
        else:
            access.require(self.actor, None, Permission.PLATFORM)
            self.tenant = cast(Tenant, None)
        # To django-scopes None means every tenant, and an empty list means none.
        self.until_the_end.enter_context(scope(tenant=self.tenant or []))
