"""The printable evidence report of a project and a period."""

from datetime import timedelta
from typing import Any

from django import forms
from django.utils import timezone

from allonym.console.trail.base import TrailPage
from allonym.console.trail.filter_form import day_field, period
from audit import evidence, verifications
from audit.models import AuditLog
from audit.purge import purged_before
from audit.queries import Filters, matching
from audit.signing import public_key
from tenants.models import Project

DEFAULT_DAYS = 30


class ReportForm(forms.Form):
    project = forms.ChoiceField()
    since = day_field("From")
    until = day_field("To")

    def clean(self) -> dict[str, Any]:
        given = self.cleaned_data
        return given | {"period": period(given.get("since"), given.get("until"))}


class Report(TrailPage):
    title = "Evidence report"
    template_name = "console/trail/report.html"

    def context(self) -> dict[str, Any]:
        projects = {project.slug: project for project in Project.objects.all()}
        names = {slug: str(project) for slug, project in projects.items()}
        names |= {slug: f"{slug} (deleted)" for slug in self._deleted() if slug not in names}
        if not names:
            return {}
        today = timezone.now().date()
        start = today - timedelta(days=DEFAULT_DAYS - 1)
        defaults = {"project": next(iter(names)), "since": start, "until": today}
        form = ReportForm(defaults | self.request.GET.dict())
        form.fields["project"] = forms.ChoiceField(choices=list(names.items()))
        if not form.is_valid():
            return {"form": form}
        asked = form.cleaned_data
        scope = Filters(project=asked["project"], **asked["period"])
        return {
            "form": form,
            "asked": asked,
            "project_name": names[asked["project"]],
            "project": projects.get(asked["project"]),
            "evidence": evidence.gather(self.slug, scope),
            "purged_before": purged_before(self.slug, scope.since),
            "result": verifications.last_result(self.slug),
            "public_key": public_key(),
            "now": timezone.now(),
        }

    def _deleted(self) -> list[str]:
        deletions = matching(AuditLog, self.slug, Filters(action="project.deleted"))
        return list(deletions.values_list("project", flat=True))
