"""Providers: the tenant's own, and the shared ones."""

from typing import Any, cast

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from allonym.console.model_admin import ConsoleAdmin
from allonym.console.pages import ConfirmPage
from allonym.console.routing.provider_form import SECTIONS, SERVICES, ProviderForm
from allonym.console.routing.sharing import SharedRowPage, owner_badge
from allonym.console.rows import EditPage
from allonym.console.scoping import ConsoleRequest
from allonym.console.site import site
from allonym.templatetags.console import tier
from tenants.access import Permission, usable_providers, usable_routes
from tenants.models import Provider
from tenants.models.providers import DIALECT_CHOICES
from tenants.probe import check_connection
from tenants.providers import delete_provider, save_provider


class ProviderPage(SharedRowPage[Provider]):
    model = Provider

    def rows(self) -> QuerySet[Provider]:
        return usable_providers(self.request.tenant)


class EditProvider(ProviderPage, EditPage[Provider]):
    template_name = "console/routing/provider.html"
    form_class = ProviderForm
    sections = SECTIONS

    def may_save(self) -> bool:
        return self.may_change()

    def new(self) -> Provider:
        provider = Provider(tenant=self.request.tenant)
        name = self.request.GET.get("service", "")
        if service := SERVICES.get(name):
            provider.name, provider.base_url = name, service.base_url
            provider.speaks, provider.auth_header = list(service.speaks), service.auth_header
        return provider

    def form_arguments(self) -> dict[str, Any]:
        roles = {"platform_admin": self.may(Permission.PLATFORM), "editable": self.may_change()}
        return super().form_arguments() | roles

    def context(self) -> dict[str, Any]:
        if self.adding:
            admin = self.may(Permission.PLATFORM)
            return {"services": {n: s for n, s in SERVICES.items() if admin or not s.private}}
        routes = usable_routes(self.request.tenant).filter(targets__provider=self.row)
        return {"provider": self.row, "routes": routes.distinct()}

    def save(self, form: ProviderForm) -> HttpResponse:
        provider = form.instance
        if form.cleaned_data.get("shared"):
            provider.tenant = None
        actor, api_key = self.request.actor, form.new_api_key
        save_provider(provider, actor, api_key=api_key, confirmed=self.confirmed)
        return self.done(f"{provider} is saved.", self.own_url("change", provider.pk))


class AddProvider(EditProvider):
    needs = Permission.CONFIGURE


class TestConnection(ProviderPage):
    http_method_names = ["post"]

    def post(self, request: HttpRequest, pk: int) -> HttpResponse:
        context = {"provider": self.row, "check": check_connection(self.row, self.request.actor)}
        return render(request, "console/routing/connection.html", context)


class DeleteProvider(ProviderPage, ConfirmPage):
    title = "Delete"

    def consequence(self) -> str:
        return f"This deletes {self.row} and its stored key. Past calls stay in the audit trail."

    def obstacle(self) -> str:
        routes = usable_routes(self.request.tenant).filter(targets__provider=self.row)
        names = ", ".join(sorted({route.name for route in routes}))
        return names and f"{self.row} is in use. Take it out of these model routes first: {names}."

    def save(self, form: forms.Form) -> HttpResponse:
        delete_provider(self.row, self.request.actor)
        return self.done(f"{self.row} is deleted.", self.list_link[1])


@admin.register(Provider, site=site)
class ProviderAdmin(ConsoleAdmin):
    pages = {
        "add": AddProvider,
        "change": EditProvider,
        "test": TestConnection,
        "delete": DeleteProvider,
    }
    lead = (
        "A provider is a service that runs models. Its tier says how far the text travels, "
        "and so which projects may use it and whether it gets masked text."
    )
    icon = "cloud"
    when_empty = "Add OpenAI, Anthropic, Azure or any compatible server. Echo needs no account."
    list_display = ["name", "shown_tier", "hosted_in", "endpoints", "belongs_to"]
    search_fields = ["name"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Provider]:
        return usable_providers(cast(ConsoleRequest, request).tenant)

    @admin.display(description="Tier", ordering="tier")
    def shown_tier(self, provider: Provider) -> str:
        return tier(provider.tier)

    def hosted_in(self, provider: Provider) -> str:
        return provider.get_location_display()

    def endpoints(self, provider: Provider) -> str:
        return ", ".join(label for name, label in DIALECT_CHOICES if name in provider.speaks)

    def belongs_to(self, provider: Provider) -> str:
        return owner_badge(provider)
