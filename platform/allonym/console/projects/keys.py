"""API keys. A key is on the screen once, in the answer to the request that made it."""

from datetime import timedelta
from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpResponse
from django.utils.html import format_html

from allonym.console.forms import Cards, Expiry, Section, side_by_side
from allonym.console.model_admin import ConsoleAdmin
from allonym.console.pages import ConfirmPage, FormPage, url
from allonym.console.projects.examples import examples
from allonym.console.rows import EditPage, RowPage
from allonym.console.site import site
from allonym.templatetags.console import ago, status
from tenants import keys
from tenants.access import Permission
from tenants.models import ApiKey, Project

LIMITS = ["requests_per_minute", "tokens_per_minute"]


class KeyForm(forms.ModelForm):  # type: ignore[type-arg]
    expires_at = Expiry()

    class Meta:
        model = ApiKey
        fields = ["name", "expires_at", *LIMITS]
        widgets = {"name": forms.TextInput({"placeholder": "Support chat, production"})}

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        side_by_side(self, "name", "expires_at", *LIMITS)

    def clean_expires_at(self) -> object:
        """The form shows only the day, so saving it must not stretch an expiry within that day."""
        old, new = self.instance.expires_at, self.cleaned_data["expires_at"]
        return old if old and new and old.date() == new.date() else new


class NewKeyForm(KeyForm):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.fields["project"] = forms.ModelChoiceField(Project.objects.all(), empty_label=None)


class KeyPage(RowPage[ApiKey], FormPage):
    model = ApiKey

    def show_key(self, project: Project, key: str) -> HttpResponse:
        return self.show_once(
            f"Copy this key for {project} now.",
            key,
            url("tenants_project_change", project.pk),
            title="Your new key",
            note="An application changes its base URL and its key, and nothing else.",
            examples=examples(project, self.request, key),
        )


class EditKey(KeyPage, EditPage[ApiKey]):
    template_name = "console/projects/key.html"
    form_class: type[KeyForm] = KeyForm
    sections = [
        Section("", ["project", "name", "expires_at"]),
        Section("Rate limits", LIMITS, "On top of the project's own", folded=True),
    ]

    def may_save(self) -> bool:
        return super().may_save() and (self.adding or self.row.status == "active")

    def save(self, form: KeyForm) -> HttpResponse:
        keys.save_key(form.instance, self.request.actor)
        return self.done(f"{form.instance} is saved.", self.list_link[1])


class CreateKey(EditKey):
    needs = Permission.CONFIGURE
    form_class = NewKeyForm
    submit = "Create key"

    def form_arguments(self) -> dict[str, Any]:
        return {"initial": {"project": self.request.GET.get("project")}}

    def save(self, form: KeyForm) -> HttpResponse:
        project = form.cleaned_data["project"]
        fields = {name: form.cleaned_data[name] for name in keys.FIELDS}
        return self.show_key(project, keys.create_key(project, self.request.actor, **fields))


class RotationForm(forms.Form):
    hours = forms.TypedChoiceField(
        label="The old key stops working",
        choices=[(0, "At once"), (1, "In an hour"), (24, "In a day"), (168, "In a week")],
        coerce=int,
        initial=0,
        widget=Cards(columns="narrow"),
    )


class RotateKey(KeyPage, ConfirmPage):
    title = submit = "Rotate"
    dangerous = False
    form_class = RotationForm

    def consequence(self) -> str:
        return "You get a new key with the same name, limits and expiry."

    def save(self, form: RotationForm) -> HttpResponse:
        overlap = timedelta(hours=form.cleaned_data["hours"])
        key = keys.rotate_key(self.row, self.request.actor, overlap=overlap)
        return self.show_key(self.row.project, key)


class RevokeKey(KeyPage, ConfirmPage):
    title = submit = "Revoke"

    def consequence(self) -> str:
        return f"Calls with {self.row} are refused within a second. This cannot be undone."

    def save(self, form: forms.Form) -> HttpResponse:
        keys.revoke_key(self.row, self.request.actor)
        return self.done(f"{self.row} is revoked.", self.list_link[1])


@admin.register(ApiKey, site=site)
class KeyAdmin(ConsoleAdmin):
    pages = {"add": CreateKey, "change": EditKey, "rotate": RotateKey, "revoke": RevokeKey}
    lead = "An application uses one of these in place of its provider's key. It opens one project."
    icon = "key"
    when_empty = "Create one for each application, so that you can revoke it alone."
    list_display = ["key", "name", "project", "shown_status", "last_used", "expires"]
    list_select_related = ["project"]
    lookups = ("project",)
    search_fields = ["name", "prefix", "project__slug", "project__name"]

    def key(self, key: ApiKey) -> str:
        return format_html('<span class="al-mono">{}…</span>', key.prefix)

    @admin.display(description="Status")
    def shown_status(self, key: ApiKey) -> str:
        return status(key)

    @admin.display(ordering="last_used_at")
    def last_used(self, key: ApiKey) -> str:
        return ago(key.last_used_at)

    @admin.display(ordering="expires_at")
    def expires(self, key: ApiKey) -> str:
        return ago(key.expires_at)
