"""Model routes: the names that callers ask for, and where each leads."""

from typing import Any, cast

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils.html import format_html_join

from allonym.console.forms import Section
from allonym.console.model_admin import ConsoleAdmin
from allonym.console.pages import ConfirmPage, url
from allonym.console.routing.provider_form import shared_field
from allonym.console.routing.sharing import SharedRowPage, owner_badge
from allonym.console.rows import EditPage
from allonym.console.scoping import ConsoleRequest
from allonym.console.site import site
from allonym.templatetags.console import tier
from tenants.access import Permission, usable_providers, usable_routes
from tenants.changes import tier_name
from tenants.models import ModelRoute, Project, Provider, RouteTarget
from tenants.routes import MAX_TARGETS, delete_route, save_route, targets_of

TEXT_COLUMNS = ("model", "input_price", "output_price")
COLUMNS = ("provider", *TEXT_COLUMNS)


class RouteForm(forms.ModelForm):  # type: ignore[type-arg]
    """Has a row of fields for each possible target. A row with no provider is not one."""

    shared = shared_field()

    class Meta:
        model = ModelRoute
        fields = ["name"]
        labels = {"name": "Model name"}
        widgets = {"name": forms.TextInput({"placeholder": "gpt-5"})}

    def __init__(self, *, providers: list[Provider], may_share: bool, **options: Any) -> None:
        super().__init__(**options)
        if self.instance.pk or not may_share:
            del self.fields["shared"]
        self.providers = {str(provider.pk): provider for provider in providers}
        choices = [(pk, _provider_label(provider)) for pk, provider in self.providers.items()]
        for index in range(MAX_TARGETS):
            self._add_row(index, choices)
        for index, target in enumerate(targets_of(self.instance) if self.instance.pk else []):
            self.initial[f"provider_{index}"] = target.provider_id
            self.initial[f"model_{index}"] = target.model
            for name in ("input_price", "output_price"):
                price = getattr(target, name)
                self.initial[f"{name}_{index}"] = price and f"{price.normalize():f}"

    def _add_row(self, index: int, choices: list[tuple[str, str]]) -> None:
        fields = forms.fields_for_model(RouteTarget, TEXT_COLUMNS)
        fields["model"].widget.attrs["placeholder"] = "the same name"
        fields["provider"] = forms.ChoiceField(
            label="Provider",
            choices=[("", "None" if index else "Choose…"), *choices],
            required=index == 0,
        )
        for name, field in fields.items():
            field.widget.attrs["aria-label"] = f"{field.label} {index + 1}"
            self.fields[f"{name}_{index}"] = field

    def rows(self) -> list[list[forms.BoundField]]:
        return [[self[f"{name}_{index}"] for name in COLUMNS] for index in range(MAX_TARGETS)]

    def rows_in_use(self) -> int:
        filled = (n for n, row in enumerate(self.rows(), 1) if any(f.value() for f in row))
        return max(filled, default=1)

    def targets(self) -> list[RouteTarget]:
        return [
            RouteTarget(
                provider=self.providers[chosen],
                **{name: self.cleaned_data[f"{name}_{index}"] for name in TEXT_COLUMNS},
            )
            for index in range(MAX_TARGETS)
            if (chosen := self.cleaned_data[f"provider_{index}"])
        ]


def _provider_label(provider: Provider) -> str:
    return f"{provider}{'' if provider.tenant_id else ' (shared)'}, {tier_name(provider.tier)}"


class RoutePage(SharedRowPage[ModelRoute]):
    model = ModelRoute

    def rows(self) -> QuerySet[ModelRoute]:
        return usable_routes(self.request.tenant)


class EditRoute(RoutePage, EditPage[ModelRoute]):
    template_name = "console/routing/route.html"
    form_class = RouteForm
    sections = [Section("", ["name", "shared"])]

    def may_save(self) -> bool:
        return self.may_change()

    def new(self) -> ModelRoute:
        return ModelRoute(tenant=self.request.tenant, name=self.request.GET.get("model", ""))

    def form_arguments(self) -> dict[str, Any]:
        arguments = super().form_arguments()
        providers = list(usable_providers(arguments["instance"].tenant))
        only = providers[0].pk if len(providers) == 1 else None
        asked = self.request.GET
        return arguments | {
            "providers": providers,
            "may_share": self.may(Permission.PLATFORM),
            "initial": {"provider_0": asked.get("provider", only), "model_0": asked.get("model")},
        }

    def save(self, form: RouteForm) -> HttpResponse:
        route, targets = form.instance, form.targets()
        if form.cleaned_data.get("shared"):
            route.tenant = None
            if any(target.provider.tenant_id for target in targets):
                raise forms.ValidationError({"shared": "A shared route needs shared providers."})
        save_route(route, self.request.actor, targets)
        # With no project yet, the dashboard has the next step.
        then = self.list_link[1] if Project.objects.exists() else url("index")
        return self.done(f"Callers can now ask for {route}.", then)


class AddRoute(EditRoute):
    needs = Permission.CONFIGURE


class DeleteRoute(RoutePage, ConfirmPage):
    title = "Delete"

    def consequence(self) -> str:
        calls = "Calls" if self.row.tenant_id else "Every tenant's calls"
        return f"{calls} that ask for {self.row} will be refused, unless another route fits them."

    def save(self, form: forms.Form) -> HttpResponse:
        delete_route(self.row, self.request.actor)
        return self.done(f"{self.row} is deleted.", self.list_link[1])


@admin.register(ModelRoute, site=site)
class RouteAdmin(ConsoleAdmin):
    pages = {"add": AddRoute, "change": EditRoute, "delete": DeleteRoute}
    lead = (
        "A route is a model name that applications ask for. It leads to a provider's model, "
        "and to fallbacks for when that one fails."
    )
    icon = "alt_route"
    when_empty = "Until there is one, applications have no model to ask for."
    list_display = ["name", "leads_to", "belongs_to"]
    search_fields = ["name"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[ModelRoute]:
        routes = usable_routes(cast(ConsoleRequest, request).tenant)
        return routes.prefetch_related("targets__provider")

    def leads_to(self, route: ModelRoute) -> str:
        targets = [
            ("then " if target.position else "", target, tier(target.provider.tier))
            for target in route.targets.all()
        ]
        return format_html_join("", '<div class="al-line">{}{} &nbsp;{}</div>', targets)

    def belongs_to(self, route: ModelRoute) -> str:
        return owner_badge(route)
