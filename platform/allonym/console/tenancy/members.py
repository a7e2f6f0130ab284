"""The current tenant's members."""

from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpResponse

from allonym.console.forms import Cards, side_by_side
from allonym.console.model_admin import ConsoleAdmin
from allonym.console.pages import ConfirmPage, FormPage, url
from allonym.console.rows import RowPage
from allonym.console.site import site
from allonym.templatetags.console import ago, badge, on_or_off
from tenants.access import Permission
from tenants.members import add_member, change_role, remove_member
from tenants.models import Membership, Role

ROLES = {
    Role.OWNER: "Does all that an operator does, and manages the members and the tenant.",
    Role.OPERATOR: "Configures projects, policies, providers and keys, and reads the audit trail.",
    Role.COMPLIANCE: "Only reads: the audit trail and settings, but no deny list or document.",
}


class RoleForm(forms.Form):
    role = forms.ChoiceField(choices=Role.choices, initial=Role.OPERATOR, widget=Cards(ROLES))


class NewMemberForm(RoleForm):
    username = forms.CharField(label="User name", max_length=150)
    password = forms.CharField(
        label="First password",
        required=False,
        strip=False,
        help_text="For a new account. Leave it empty for someone who has one.",
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
    )
    field_order = ["username", "password", "role"]

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        side_by_side(self, "username", "password")


class MemberPage(RowPage[Membership], FormPage):
    model = Membership
    needs_to_post = Permission.MANAGE


class AddMember(MemberPage):
    needs = Permission.MANAGE
    title = submit = "Add member"
    form_class = NewMemberForm

    def save(self, form: NewMemberForm) -> HttpResponse:
        member = add_member(self.request.tenant, self.request.actor, **form.cleaned_data)
        return self.done(f"{member} is now a member.", self.list_link[1])


class ChangeRole(MemberPage):
    form_class = RoleForm

    def form_arguments(self) -> dict[str, Any]:
        return {"initial": {"role": self.row.role}}

    def delete_url(self) -> str:
        return self.own_url("delete", self.row.pk)

    def save(self, form: RoleForm) -> HttpResponse:
        change_role(self.fetch(), self.request.actor, form.cleaned_data["role"])
        return self.done(f"{self.row}'s role is saved.", self.list_link[1])


class RemoveMember(MemberPage, ConfirmPage):
    needs = Permission.MANAGE
    title = submit = "Remove"

    def consequence(self) -> str:
        return f"{self.row} loses access to {self.request.tenant} at once, and keeps the account."

    def save(self, form: forms.Form) -> HttpResponse:
        remove_member(self.row, self.request.actor)
        leaving = self.row.user == self.request.user
        return self.done(f"{self.row} is removed.", url("index") if leaving else self.list_link[1])


@admin.register(Membership, site=site)
class MemberAdmin(ConsoleAdmin):
    pages = {"add": AddMember, "change": ChangeRole, "delete": RemoveMember}
    lead = "Who can log in to this tenant. One person can be a member of several."
    icon = "group"
    when_empty = "Only platform administrators can open this tenant so far."
    list_display = ["name", "shown_role", "two_step_login", "last_logged_in"]
    list_select_related = ["user__second_factor"]
    search_fields = ["user__username"]
    ordering = ["user__username"]

    @admin.display(description="User name", ordering="user__username")
    def name(self, member: Membership) -> str:
        return member.user.username

    @admin.display(description="Role", ordering="role")
    def shown_role(self, member: Membership) -> str:
        return badge(member.get_role_display(), "info" if member.role == Role.OWNER else "plain")

    @admin.display(description="Two-step login")
    def two_step_login(self, member: Membership) -> str:
        return on_or_off(hasattr(member.user, "second_factor"))

    @admin.display(ordering="user__last_login")
    def last_logged_in(self, member: Membership) -> str:
        return ago(member.user.last_login)
