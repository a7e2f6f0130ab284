"""Policies, and their settings."""

from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse

from allonym.console.model_admin import ConsoleAdmin
from allonym.console.pages import ConfirmPage, FormPage
from allonym.console.policies.base import PolicyPage, own_types
from allonym.console.policies.settings_form import PRESET_NAMES, SECTIONS, SettingsForm
from allonym.console.rows import EditPage
from allonym.console.site import site
from allonym.templatetags.console import ago
from anonymization.engine.entity_types import PRESETS
from anonymization.models import StoredPolicy
from anonymization.policies import editing, versions
from tenants.access import Permission
from tenants.changes import Outcome


class Settings(PolicyPage, FormPage):
    template_name = "console/policies/settings.html"
    form_class = SettingsForm
    sections = SECTIONS

    def form_arguments(self) -> dict[str, Any]:
        return {
            "policy": versions.without_lists(self.live),
            "own_types": own_types(self.live),
            "initial": {"seen_version": self.live.number},
        }

    def context(self) -> dict[str, Any]:
        return super().context() | {"presets": {n: sorted(types) for n, types in PRESETS.items()}}

    def delete_url(self) -> str:
        return self.own_url("delete", self.row.pk)

    def save(self, form: SettingsForm) -> HttpResponse:
        saved = editing.save_settings(
            self.row,
            self.request.actor,
            form.settings(),
            confirmed=self.confirmed,
            seen_version=form.cleaned_data["seen_version"],
        )
        if saved.outcome is Outcome.UNCHANGED:
            return self.done("Nothing had changed.", self.request.path)
        return self.done(f"Version {self.row.version} is live.", self.request.path)


class NameForm(forms.ModelForm):  # type: ignore[type-arg]
    class Meta:
        model = StoredPolicy
        fields = ["name"]


class Rename(EditPage[StoredPolicy]):
    model = StoredPolicy
    needs = Permission.CONFIGURE
    title = "Rename"
    form_class = NameForm

    def delete_url(self) -> str:
        return ""

    def save(self, form: NameForm) -> HttpResponse:
        editing.save_policy(form.instance, self.request.actor)
        return self.done(f"{form.instance} is saved.", self.own_url("change", form.instance.pk))


class AddPolicy(Rename):
    lead = "A new policy looks for all built-in types. Choose it in a project's settings."

    def new(self) -> StoredPolicy:
        return StoredPolicy(tenant=self.request.tenant)


class DeletePolicy(PolicyPage, ConfirmPage):
    title = "Delete"

    def consequence(self) -> str:
        return f"This deletes {self.row} with its lists, recognizers and all of its versions."

    def obstacle(self) -> str:
        names = ", ".join(map(str, versions.projects_of(self.row)))
        return names and f"{self.row} is in use. Give these projects another policy first: {names}."

    def save(self, form: forms.Form) -> HttpResponse:
        editing.delete_policy(self.row, self.request.actor)
        return self.done(f"{self.row} is deleted.", self.list_link[1])


@admin.register(StoredPolicy, site=site)
class PolicyAdmin(ConsoleAdmin):
    pages = {"add": AddPolicy, "change": Settings, "rename": Rename, "delete": DeletePolicy}
    lead = "A policy says what is found in a text, and what happens to it. Projects can share one."
    icon = "policy"
    when_empty = "Each new project gets a policy of its own, so you can simply add a project."
    list_display = ["name", "used_by", "preset", "version", "changed"]
    search_fields = ["name"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[StoredPolicy]:
        return StoredPolicy.objects.prefetch_related("uses__project")

    def used_by(self, policy: StoredPolicy) -> str:
        return ", ".join(str(use.project) for use in policy.uses.all()) or "No project"

    def preset(self, policy: StoredPolicy) -> str:
        return PRESET_NAMES[versions.live_version(policy).settings["preset"]][0]

    def changed(self, policy: StoredPolicy) -> str:
        return ago(versions.live_version(policy).created_at)
