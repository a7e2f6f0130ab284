"""The base of every ModelAdmin here."""

from collections.abc import Mapping
from typing import Any, cast

from django.contrib.admin.options import IS_POPUP_VAR
from django.core.exceptions import FieldDoesNotExist
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern, path
from django.utils.text import capfirst
from unfold.admin import ModelAdmin

from allonym.console.pages import Page, url
from allonym.console.scoping import ConsoleRequest
from tenants.access import Permission

_ROUTES = {"add": "add/", "change": "<int:pk>/"}


class ConsoleAdmin(ModelAdmin):  # type: ignore[misc]
    """Django's list, with search and filters. It never writes: `pages` do, by write functions.

    `pages` maps a name to a Page, served as `admin:APP_MODEL_NAME`: "add" at add/, "change" at
    <pk>/ and any other at <pk>/NAME/. With no "change" page, a row opens read-only.
    """

    needs: Permission = Permission.READ_CONFIG
    pages: Mapping[str, type[Page]] = {}
    lookups: tuple[str, ...] = ()  # fields that a link may filter by, beside `list_filter`
    title = ""
    lead = ""
    icon = "inbox"
    when_empty = ""

    change_list_template = "console/change_list.html"
    list_per_page = 50
    show_full_result_count = False

    @property
    def add_label(self) -> str:
        return f"Add {self.opts.verbose_name}"

    def has_view_permission(self, request: HttpRequest, obj: object = None) -> bool:
        asked = cast(ConsoleRequest, request)
        has_tenant = bool(asked.tenant) or self.needs is Permission.PLATFORM
        return has_tenant and self.needs in asked.permissions

    def has_add_permission(self, request: HttpRequest) -> bool:
        page = self.pages.get("add")
        return page is not None and page.needs_to_post in cast(ConsoleRequest, request).permissions

    def has_change_permission(self, request: HttpRequest, obj: object = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: object = None) -> bool:
        return False

    def lookup_allowed(self, lookup: str, value: str, request: HttpRequest | None = None) -> bool:
        """Django lets a URL filter by any column, and so guess at one that no page shows."""
        name = lookup.split("__")[0]
        try:
            self.opts.get_field("id" if name == "pk" else name)
        except FieldDoesNotExist:
            return True  # a filter's own parameter
        filters = [entry[0] if isinstance(entry, tuple) else entry for entry in self.list_filter]
        offered = [*filters, *self.lookups, self.date_hierarchy]
        roots = {entry.split("__")[0] for entry in offered if isinstance(entry, str)}
        return name in roots and bool(super().lookup_allowed(lookup, value, request))

    def get_urls(self) -> list[URLPattern]:
        prefix = f"{self.opts.app_label}_{self.opts.model_name}"
        views = {name: page.as_view() for name, page in self.pages.items()}
        views.setdefault("change", self.read_only_view)
        guard = self.admin_site.admin_view
        return [path("", guard(self.changelist_view), name=f"{prefix}_changelist")] + [
            path(_ROUTES.get(name, f"<int:pk>/{name}/"), guard(view), name=f"{prefix}_{name}")
            for name, view in views.items()
        ]

    def get_title(self) -> str:
        return self.title or str(capfirst(self.opts.verbose_name_plural))

    def changelist_view(
        self, request: HttpRequest, extra_context: dict[str, Any] | None = None
    ) -> HttpResponse:
        if not cast(ConsoleRequest, request).tenant and self.needs is not Permission.PLATFORM:
            return redirect(url("index"))
        if IS_POPUP_VAR in request.GET:
            return redirect(request.path)
        context = {"title": self.get_title(), **(extra_context or {})}
        return cast(HttpResponse, super().changelist_view(request, context))

    def read_only_view(self, request: HttpRequest, pk: int) -> HttpResponse:
        if self.has_view_permission(request) and not self.get_object(request, str(pk)):
            raise Http404
        listed = url(f"{self.opts.app_label}_{self.opts.model_name}_changelist")
        context = {"crumbs": [(self.get_title(), listed)], "subtitle": None}
        return cast(HttpResponse, self.change_view(request, str(pk), extra_context=context))
