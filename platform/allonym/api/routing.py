"""Providers and model routes: a tenant's own, and those that all tenants share."""

from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.mixins import ListModelMixin, RetrieveModelMixin
from rest_framework.request import Request
from rest_framework.response import Response

from allonym.api.base import Row, TenantView, confirm_field, filled
from tenants import access, providers, routes
from tenants.access import Permission
from tenants.changes import changing, reloaded
from tenants.models import ModelRoute, Provider, RouteTarget
from tenants.probe import check_connection
from tenants.tiers import DIALECTS


class Shareable(Row):
    name = serializers.CharField(max_length=200)
    shared = serializers.SerializerMethodField(help_text="A platform administrator's, for all.")

    def get_shared(self, row: Provider | ModelRoute) -> bool:
        return row.tenant_id is None


class ProviderSerializer(Shareable):
    speaks = serializers.ListField(child=serializers.ChoiceField(DIALECTS), required=False)
    query = serializers.DictField(child=serializers.CharField(allow_blank=True), required=False)
    api_key = serializers.CharField(
        write_only=True,
        required=False,
        allow_blank=True,
        help_text="Encrypted, and never shown again. The empty text removes it.",
    )
    confirm = confirm_field()

    class Meta:
        model = Provider
        fields = ["id", "shared", *providers.FIELDS, "api_key", "has_api_key", "confirm"]

    def to_representation(self, provider: Provider) -> dict[str, Any]:
        """An address may be internal, and its query may hold a credential."""
        shown = dict(super().to_representation(provider))
        if not access.can(self.context["view"].actor, provider.tenant, Permission.CONFIGURE):
            shown["query"] = {}
            if provider.tenant_id is None:
                shown |= dict.fromkeys(["base_url", "auth_header", "ca_bundle", "api_key_env"], "")
        return shown


class ConnectionCheckSerializer(serializers.Serializer[Any]):
    ok = serializers.BooleanField()
    message = serializers.CharField()
    models = serializers.ListField(child=serializers.CharField())


class Providers(ListModelMixin, RetrieveModelMixin, TenantView):
    """Under a tenant, its own and the shared ones. Otherwise the shared ones."""

    tag = "Providers"
    serializer_class = ProviderSerializer

    def get_queryset(self) -> QuerySet[Provider]:
        return access.usable_providers(self.tenant).select_related("tenant")

    def create(self, request: Request, **path: str) -> Response:
        return self.show(self._save(Provider(tenant=self.tenant)), 201)

    def partial_update(self, request: Request, **path: str) -> Response:
        provider = self.get_object()
        with changing(self.actor, provider.tenant, Permission.CONFIGURE):
            return self.show(self._save(reloaded(provider)))

    def destroy(self, request: Request, **path: str) -> Response:
        providers.delete_provider(self.get_object(), self.actor)
        return Response(status=204)

    @extend_schema(request=None, responses=ConnectionCheckSerializer)
    @action(["post"], detail=True)
    def test(self, request: Request, **path: str) -> Response:
        """Asks the provider for its list of models."""
        check = check_connection(self.get_object(), self.actor)
        return Response(ConnectionCheckSerializer(check).data)

    def _save(self, provider: Provider) -> Provider:
        values = self.read()
        api_key, confirmed = values.pop("api_key", None), values.pop("confirm", False)
        if "tier" in values:
            provider.set_tier(values["tier"])
        providers.save_provider(
            filled(provider, values), self.actor, api_key=api_key, confirmed=confirmed
        )
        return provider


class TargetSerializer(Row):
    provider = serializers.IntegerField(source="provider_id", help_text="A provider's id.")

    class Meta:
        model = RouteTarget
        fields = ["provider", "model", "input_price", "output_price"]


class RouteSerializer(Shareable):
    targets = TargetSerializer(many=True, help_text="The first choice, then the fallbacks.")

    class Meta:
        model = ModelRoute
        fields = ["id", "shared", "name", "targets"]


class Routes(ListModelMixin, RetrieveModelMixin, TenantView):
    """Under a tenant, its own and the shared ones. Otherwise the shared ones."""

    tag = "Model routes"
    serializer_class = RouteSerializer

    def get_queryset(self) -> QuerySet[ModelRoute]:
        return access.usable_routes(self.tenant).prefetch_related("targets")

    def create(self, request: Request, **path: str) -> Response:
        return self.show(self._save(ModelRoute(tenant=self.tenant)), 201)

    def partial_update(self, request: Request, **path: str) -> Response:
        route = self.get_object()
        with changing(self.actor, route.tenant, Permission.CONFIGURE):
            return self.show(self._save(reloaded(route)))

    def destroy(self, request: Request, **path: str) -> Response:
        routes.delete_route(self.get_object(), self.actor)
        return Response(status=204)

    def _save(self, route: ModelRoute) -> ModelRoute:
        values = self.read()
        if "targets" in values:
            targets = [RouteTarget(**target) for target in values.pop("targets")]
        else:
            targets = routes.targets_of(route)
        routes.save_route(filled(route, values), self.actor, targets)
        return route
