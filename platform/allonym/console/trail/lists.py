"""The two logs as lists, and their exports."""

from codecs import BOM_UTF8
from collections.abc import Iterator
from itertools import chain
from typing import Any

from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import redirect

from allonym.console.trail.base import TrailPage, download
from allonym.console.trail.filter_form import FilterForm
from audit import export, queries
from audit.models import AuditLog, LogRow, RoutingLog
from audit.purge import purged_before
from tenants import access
from tenants.models import ApiKey, Membership, Project

PAGE_SIZE = 50
MOST_SUGGESTIONS = 300


class LogPage(TrailPage):
    log: type[LogRow]

    def route(self, name: str) -> str:
        return self.link(f"{self.log._meta.model_name}_{name}")

    def form(self) -> FilterForm:
        return FilterForm(self.log, self.request.GET)


class LogList(LogPage):
    when_empty = ""

    def context(self) -> dict[str, Any]:
        form = self.form()
        if not self.platform:
            self._suggest(form)
        shown = {"form": form, "list_url": self.route("changelist")}
        if not form.is_valid():
            return shown | {"when_empty": "Correct the filters to see the rows."}
        filters, past = form.filters(), form.cleaned_data["past"]
        rows, following = queries.page(self.log, self.slug, filters, PAGE_SIZE, past)
        narrowed = filters.given().keys() - {"view"}
        return shown | {
            "rows": rows,
            "past": past,
            "following": following and str(following),
            "narrowed": narrowed,
            "unfolded": narrowed - {"search"},
            "when_empty": self._when_empty(filters.view, bool(narrowed or past)),
            "caveats": [] if following else list(self._caveats(filters)),
            "export_url": self.route("export"),
        }

    def _when_empty(self, view: str, narrowed: bool) -> str:
        if view:
            said = queries.VIEWS[view].when_empty
            return f"Within these filters: {said[0].lower()}{said[1:]}" if narrowed else said
        return "No row matches these filters." if narrowed else self.when_empty

    def _caveats(self, filters: queries.Filters) -> Iterator[str]:
        """What could make the end of a list, or an empty one, a false comfort."""
        if filters.project and not Project.objects.filter(slug=filters.project).exists():
            yield f"This tenant has no project with the slug '{filters.project}' today."
        if cut := purged_before(self.slug, filters.since):
            yield f"Rows from before {cut:%Y-%m-%d} have been purged under the retention period."
        if filters.view == "privileged_outside":
            yield (
                "Calls from before a project became privileged are not marked. "
                "To see those too, filter Everything by the project and tiers 2 to 5."
            )

    def _suggest(self, form: FilterForm) -> None:
        projects = Project.objects.values_list("slug", "name")[:MOST_SUGGESTIONS]
        providers = access.usable_providers(self.request.tenant).values_list("name", flat=True)
        keys = ApiKey.objects.values_list("prefix", "name")[:MOST_SUGGESTIONS]
        users = Membership.objects.values_list("user__username", flat=True)[:MOST_SUGGESTIONS]
        actors = {f"user:{name}": "" for name in users} | {f"key:{p}": name for p, name in keys}
        form.suggest("project", dict(projects))
        form.suggest("provider", dict.fromkeys(providers[:MOST_SUGGESTIONS], ""))
        form.suggest("actor", actors)


class Events(LogList):
    log = AuditLog
    title = "Audit log"
    template_name = "console/trail/events.html"
    when_empty = "Nothing has happened yet. Every call, change and login will be listed here."

    def context(self) -> dict[str, Any]:
        views = {} if self.platform else queries.VIEWS
        return super().context() | {"views": views}


class Routing(LogList):
    log = RoutingLog
    title = "Routing log"
    lead = "How each attempt ended: where it went, what was found, and how restoring went."
    template_name = "console/trail/routing.html"
    when_empty = "No call has been made yet."


class Export(LogPage):
    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:  # type: ignore[override]
        form, file_format = self.form(), request.GET.get("format", "csv")
        if not form.is_valid() or file_format not in export.CONTENT_TYPES:
            return redirect(f"{self.route('changelist')}?{request.GET.urlencode()}")
        actor = self.request.actor
        lines = export.export([self.slug], actor, file_format, form.filters(), self.log)
        if file_format == "csv":  # without the mark, Excel does not read it as UTF-8
            lines = chain([BOM_UTF8], lines)
        name = f"{self.log._meta.db_table}.{file_format}"
        return download(lines, self.slug, name, export.CONTENT_TYPES[file_format])


class ExportEvents(Export):
    log = AuditLog


class ExportRouting(Export):
    log = RoutingLog
