"""Everyone's accounts, for platform administrators."""

from typing import Any

from axes.utils import reset
from django import forms
from django.contrib import admin
from django.contrib.auth.models import User
from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse

from allonym.console.accounts import second_factor
from allonym.console.model_admin import ConsoleAdmin
from allonym.console.pages import Action
from allonym.console.rows import EditPage, RowPage
from allonym.console.site import site
from allonym.models import SecondFactor
from allonym.templatetags.console import ago, badge, on_or_off
from tenants.access import Permission, UserActor
from tenants.changes import changing, record_change, reloaded, values_of

FLAGS = ("is_active", "is_superuser")


def save_user(user: User, actor: UserActor, *, password: str, drop_second_factor: bool) -> None:
    with changing(actor, None, Permission.PLATFORM):
        # The lock that `changing` holds keeps two administrators from demoting each other.
        if user == actor.user or not reloaded(actor.user).is_superuser:
            raise ValidationError("Another platform administrator must change your account.")
        before, after = values_of(reloaded(user), FLAGS), values_of(user, FLAGS)
        user.save(update_fields=FLAGS)
        record_change(actor, "user", user.pk, before, after, tenant=None, name=user.username)
        if password:
            user.set_password(password)
            user.save(update_fields=["password"])
            second_factor.record_for_user(actor, "user.password_changed", user)
        if drop_second_factor:
            second_factor.turn_off(user, actor)


class UserForm(forms.ModelForm):  # type: ignore[type-arg]
    new_password = forms.CharField(
        required=False,
        strip=False,
        help_text="Empty: it stays. A new one ends the user's sessions.",
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
    )
    drop_second_factor = forms.BooleanField(
        label="Turn off two-step login",
        required=False,
        help_text="For someone who has lost both their app and their recovery codes.",
    )

    class Meta:
        model = User
        fields = FLAGS
        labels = {"is_superuser": "Platform administrator"}
        help_texts = {
            "is_active": "Off: they cannot log in, and their personal tokens stop working.",
            "is_superuser": "Manages every tenant, the shared providers and all users.",
        }

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        if not second_factor.has_second_factor(self.instance):
            del self.fields["drop_second_factor"]

    def clean_new_password(self) -> str:
        password: str = self.cleaned_data["new_password"]
        if password:
            validate_password(password, self.instance)
        return password


class PlatformUser(RowPage[User]):
    model = User
    needs = needs_to_post = Permission.PLATFORM
    needs_tenant = False


class EditUser(PlatformUser, EditPage[User]):
    template_name = "console/accounts/user.html"
    form_class = UserForm

    def may_save(self) -> bool:
        return self.row != self.request.user

    def save(self, form: UserForm) -> HttpResponse:
        save_user(
            form.instance,
            self.request.actor,
            password=form.cleaned_data["new_password"],
            drop_second_factor=form.cleaned_data.get("drop_second_factor", False),
        )
        return self.done(f"{self.row} is saved.", self.list_link[1])


class Unlock(PlatformUser, Action):
    def destination(self) -> str:
        return self.row_link[1]

    @transaction.atomic
    def act(self) -> str:
        reset(username=self.row.username)
        SecondFactor.objects.filter(user=self.row).update(failures=0)
        second_factor.record_for_user(self.request.actor, "user.unlocked", self.row)
        return f"{self.row} can try to log in again."


@admin.register(User, site=site)
class UserAdmin(ConsoleAdmin):
    needs = Permission.PLATFORM
    pages = {"change": EditUser, "unlock": Unlock}
    lead = "Everyone who can log in. An account is created by adding a member to a tenant."
    list_display = ["username", "standing", "two_step_login", "last_logged_in"]
    search_fields = ["username"]
    ordering = ["username"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[User]:
        return User.objects.select_related("second_factor").order_by("username")

    def standing(self, user: User) -> str:
        if not user.is_active:
            return badge("Deactivated", "bad")
        return badge("Platform administrator", "info") if user.is_superuser else badge("Member")

    @admin.display(description="Two-step login")
    def two_step_login(self, user: User) -> str:
        return on_or_off(hasattr(user, "second_factor"))

    @admin.display(ordering="last_login")
    def last_logged_in(self, user: User) -> str:
        return ago(user.last_login)
