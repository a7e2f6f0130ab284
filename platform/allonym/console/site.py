"""The admin site. Anyone with an account may log in; what they see follows from their role."""

from typing import TYPE_CHECKING, Any, cast

from django.http import HttpRequest
from django.templatetags.static import static
from django.urls import URLPattern, URLResolver, include, path
from unfold.sites import UnfoldAdminSite

from allonym.console.navigation import Group, sidebar
from allonym.console.scoping import ConsoleRequest
from tenants import access

if TYPE_CHECKING:
    from allonym.console.pages import Page

_STYLES = ["console.css", "forms.css"]
_SCRIPTS = ["console.js", "highlighted-text.js", "chart-view.js"]
_INDIGO = {
    "50": "#eef2ff",
    "100": "#e0e7ff",
    "200": "#c7d2fe",
    "300": "#a5b4fc",
    "400": "#818cf8",
    "500": "#818cf8",  # unfold's accent on dark backgrounds
    "600": "#4f46e5",
    "700": "#4338ca",
    "800": "#3730a3",
    "900": "#312e81",
    "950": "#1e1b4b",
}


class ConsoleSite(UnfoldAdminSite):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self.pages: list[URLPattern] = []
        self.disable_action("delete_selected")  # it would bypass the write functions

    def add_page(self, route: str, page: "type[Page]", name: str) -> None:
        """Serves the page at /admin/ROUTE, under the URL name `admin:NAME`."""
        self.pages.append(path(route, self.admin_view(page.as_view()), name=name))

    def has_permission(self, request: HttpRequest) -> bool:
        return request.user.is_active

    def get_urls(self) -> list[URLPattern | URLResolver]:
        """Django's search, autocomplete and app index know nothing of tenants, and are left out."""
        script = path("jsi18n/", self.admin_view(self.i18n_javascript, True), name="jsi18n")
        models = [
            path(f"{model._meta.app_label}/{model._meta.model_name}/", include(admin.urls))
            for model, admin in self._registry.items()
        ]
        return [*self.pages, script, *models]

    def get_app_list(self, request: HttpRequest, app_label: str | None = None) -> list[Any]:
        return []

    def get_sidebar_list(self, request: HttpRequest) -> list[Group]:
        return sidebar(cast(ConsoleRequest, request))

    def each_context(self, request: HttpRequest) -> dict[str, Any]:
        context: dict[str, Any] = super().each_context(request)
        context |= {
            "site_url": None,
            "styles": [static(f"console/{name}") for name in _STYLES],
            "scripts": [static(f"console/{name}") for name in _SCRIPTS],
            "site_favicons": [{"rel": "icon", "href": static("console/icon.svg")}],
            "colors": context["colors"] | {"primary": _INDIGO},
        }
        if self.has_permission(request):
            context |= _user_context(cast(ConsoleRequest, request))
        return context


def _user_context(request: ConsoleRequest) -> dict[str, Any]:
    if request.user.is_superuser:
        role_name = "Platform administrator"
    else:
        role = access.role_in(request.user, request.tenant) if request.tenant else None
        role_name = role.label if role else ""
    return {
        "may": {permission.name.lower(): True for permission in request.permissions},
        "role_name": role_name,
    }


site = ConsoleSite()
