"""The audit trail's pages. The platform's own trail has the same ones, under another prefix."""

from typing import Any, cast

from django.contrib import admin
from django.http import HttpRequest, HttpResponse

from allonym.console.model_admin import ConsoleAdmin
from allonym.console.site import site
from allonym.console.trail import integrity, lists, report, timeline
from allonym.console.trail.base import TrailPage
from audit.models import AuditLog, RoutingLog
from tenants.access import Permission


class LogAdmin(ConsoleAdmin):
    """Django's own list counts and pages by offset, which a million rows make slow."""

    needs = Permission.READ_TRAIL
    list_page: type[TrailPage]

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        return cast(HttpResponse, self.list_page.as_view()(request))


@admin.register(AuditLog, site=site)
class AuditLogAdmin(LogAdmin):
    list_page = lists.Events
    pages = {"change": timeline.OfEvent}


@admin.register(RoutingLog, site=site)
class RoutingLogAdmin(LogAdmin):
    list_page = lists.Routing
    pages = {"change": timeline.OfRouting}


site.add_page("audit/auditlog/export/", lists.ExportEvents, "audit_auditlog_export")
site.add_page("audit/routinglog/export/", lists.ExportRouting, "audit_routinglog_export")
site.add_page("audit/report/", report.Report, "audit_report")
site.add_page("audit/integrity/", integrity.Integrity, "audit_integrity")
site.add_page("audit/integrity/download/", integrity.Download, "audit_download")

for route, page, name in [
    ("", lists.Events, "auditlog_changelist"),
    ("<int:pk>/", timeline.OfEvent, "auditlog_change"),
    ("export/", lists.ExportEvents, "auditlog_export"),
    ("integrity/", integrity.Integrity, "integrity"),
    ("integrity/download/", integrity.Download, "download"),
]:
    site.add_page(f"platform-trail/{route}", page.of_the_platform(), f"platform_{name}")
