"""A request's page. A row of either log leads to it."""

from functools import cached_property
from typing import Any

from django.shortcuts import get_object_or_404

from allonym.console.pages import Link
from allonym.console.trail.base import TrailPage
from audit import timeline
from audit.actions import display
from audit.models import AuditLog, LogRow, RoutingLog


class Timeline(TrailPage):
    template_name = "console/trail/timeline.html"
    log: type[LogRow]

    @cached_property
    def steps(self) -> list[timeline.Step]:
        row: Any = get_object_or_404(self.log, tenant=self.slug, pk=self.kwargs["pk"])
        events, routing = (
            timeline.rows_of(self.slug, row.request_id) if row.request_id else ([], [])
        )
        own: list[Any] = events if self.log is AuditLog else routing
        if row not in own:
            own.append(row)
        return timeline.steps(events, routing)

    def get_title(self) -> str:
        first = self.steps[0]
        return display(first.event.action) if first.event and not first.is_call else "Request"

    def get_tabs(self) -> list[Link]:
        return []

    def get_crumbs(self) -> list[Link]:
        name = "Platform trail" if self.platform else str(self.log._meta.verbose_name_plural)
        return [(name.capitalize(), self.link(f"{self.log._meta.model_name}_changelist"))]

    def context(self) -> dict[str, Any]:
        first = self.steps[0]
        return {
            "steps": self.steps,
            "first": first.row,
            "event": first.event,
            "is_call": first.is_call,
            "cut_short": len(self.steps) >= timeline.MOST_ROWS,
        }


class OfEvent(Timeline):
    log = AuditLog


class OfRouting(Timeline):
    log = RoutingLog
