"""Projects: what happens to each one's text, and its settings."""

from typing import Any

from django import forms
from django.contrib import admin
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse

from allonym.console.model_admin import ConsoleAdmin
from allonym.console.pages import ConfirmPage, Link
from allonym.console.policies.base import own_types
from allonym.console.policies.settings_form import ACTION_NAMES
from allonym.console.projects.examples import examples
from allonym.console.projects.project_form import SECTIONS, ProjectForm
from allonym.console.rows import EditPage, RowPage
from allonym.console.site import site
from allonym.templatetags.console import badge, tier
from anonymization.outlook import outlook
from anonymization.policies import checks, versions
from anonymization.projects import delete_project, save_project
from tenants.access import Permission
from tenants.changes import RiskyChangeError
from tenants.models import Project
from tenants.models.providers import LOCATION_CHOICES


def floor_of(project: Project) -> int:
    return min(project.floor, project.tenant.minimum_inference_tier)


class ProjectPage(RowPage[Project]):
    model = Project

    def get_tabs(self) -> list[Link]:
        if self.title or "pk" not in self.kwargs:
            return []
        return [("Overview", self.row_link[1]), ("Settings", self.own_url("settings", self.row.pk))]


class Overview(ProjectPage):
    template_name = "console/projects/overview.html"

    def context(self) -> dict[str, Any]:
        project, stored = self.row, versions.policy_of(self.row)
        live = versions.live_version(stored)
        policy = versions.without_lists(live)
        detected = checks.detected(policy, own_types(live))
        by_action = {
            name: (action.meaning, types)
            for action, name in ACTION_NAMES.items()
            if (types := sorted(each for each in detected if policy.action(each) is action))
        }
        return {
            "project": project,
            "floor": floor_of(project),
            "locations": [n for code, n in LOCATION_CHOICES if code in project.allowed_locations],
            "models": outlook(project),
            "policy": stored,
            "by_action": by_action,
            "keys": [key for key in project.keys.all() if key.status == "active"],
            "examples": examples(project, self.request, "YOUR_KEY"),
        }


class Settings(ProjectPage, EditPage[Project]):
    form_class = ProjectForm
    sections = SECTIONS

    def save(self, form: ProjectForm) -> HttpResponse:
        project = form.instance
        # Confirming on this page is the acknowledgement, so the change is tried in order to learn
        # all of its risks at once, and rolled back unless they have been confirmed.
        project.acknowledge_verbatim_tier = project.floor
        with transaction.atomic():
            policy, actor = form.cleaned_data["policy"], self.request.actor
            saved = save_project(project, actor, policy, confirmed=True)
            if saved.risks and not self.confirmed:
                raise RiskyChangeError(saved.risks)
        return self.done(f"{project} is saved.", self.own_url("change", project.pk))

    def cancel_url(self) -> str:
        return self.list_link[1] if self.adding else self.row_link[1]


class AddProject(Settings):
    needs = Permission.CONFIGURE
    submit = "Create project"

    def new(self) -> Project:
        return Project(tenant=self.request.tenant)


class DeleteProject(ProjectPage, ConfirmPage):
    title = "Delete"

    def consequence(self) -> str:
        return (
            f"This deletes {self.row}, its keys and its conversations, and the policy that was "
            "made for it unless another project shares it. Its audit trail stays."
        )

    def save(self, form: forms.Form) -> HttpResponse:
        delete_project(self.fetch(), self.request.actor)
        return self.done(f"{self.row} is deleted.", self.list_link[1])


@admin.register(Project, site=site)
class ProjectAdmin(ConsoleAdmin):
    pages = {"add": AddProject, "change": Overview, "settings": Settings, "delete": DeleteProject}
    lead = "A project is an application or a matter, with its own keys, policy and tier floor."
    icon = "folder"
    when_empty = "A new project masks names and identifiers from its first call."
    list_display = ["project", "slug", "handling", "reaches", "policy"]
    search_fields = ["name", "slug"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Project]:
        return Project.objects.select_related("tenant", "policy_use__policy")

    @admin.display(ordering="name")
    def project(self, project: Project) -> str:
        return str(project)

    @admin.display(ordering="privileged")
    def handling(self, project: Project) -> str:
        return badge("Privileged", "info") if project.privileged else badge("By its policy")

    @admin.display(description="Reaches at most")
    def reaches(self, project: Project) -> str:
        return tier(floor_of(project))

    def policy(self, project: Project) -> str:
        return project.policy_use.policy.name
