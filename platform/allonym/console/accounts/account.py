"""A user's own account: password, two-step login and personal tokens."""

import base64
import secrets
from typing import Any

import segno
from django import forms
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.forms import PasswordChangeForm
from django.core.exceptions import ValidationError
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import get_object_or_404

from allonym.console.accounts import second_factor
from allonym.console.forms import Expiry, side_by_side
from allonym.console.pages import Action, FormPage, Link, Page, url
from allonym.console.site import site
from keystore.cipher import decrypt, encrypt
from tenants import tokens
from tenants.access import Permission

_UNCONFIRMED_SECRET = "unconfirmed_second_factor"


class OwnPage(Page):
    needs: Permission | None = None
    needs_to_post: Permission | None = None
    needs_tenant = False

    def get_crumbs(self) -> list[Link]:
        return [("Account", url("account"))]


class Account(OwnPage):
    template_name = "console/accounts/account.html"
    title = "Account"

    def get_crumbs(self) -> list[Link]:
        return []

    def context(self) -> dict[str, Any]:
        return {
            "has_second_factor": second_factor.has_second_factor(self.request.user),
            "tokens": self.request.user.personal_tokens.all(),
        }


class ChangePassword(OwnPage, FormPage):
    title = submit = "Change password"
    form_class = PasswordChangeForm

    def form_arguments(self) -> dict[str, Any]:
        return {"user": self.request.user}

    def get_form(self) -> forms.BaseForm:
        form = super().get_form()
        form.fields["new_password1"].help_text = "At least 8 characters, and not a common one."
        return form

    def save(self, form: PasswordChangeForm) -> HttpResponse:
        with transaction.atomic():
            user = form.save()
            second_factor.record_for_user(self.request.actor, "user.password_changed", user)
        update_session_auth_hash(self.request, user)
        return self.done("Your password is changed, and other sessions have ended.", url("account"))


class PasswordForm(forms.Form):
    password = forms.CharField(
        label="Your password",
        strip=False,
        widget=forms.PasswordInput({"autocomplete": "current-password"}),
    )


class EnrolForm(PasswordForm):
    code = forms.CharField(
        label="The code that your app shows",
        max_length=40,
        widget=forms.TextInput({"autocomplete": "one-time-code", "inputmode": "numeric"}),
    )


class SecondFactorPage(OwnPage, FormPage):
    def check_password(self, form: PasswordForm) -> None:
        if not self.request.user.check_password(form.cleaned_data["password"]):
            raise ValidationError({"password": "That is not your password."})


class TurnOnSecondFactor(SecondFactorPage):
    template_name = "console/accounts/second_factor.html"
    title = "Two-step login"
    submit = "Turn on"
    form_class = EnrolForm

    def secret(self) -> bytes:
        session = self.request.session
        if _UNCONFIRMED_SECRET not in session:
            sealed = encrypt(second_factor.PURPOSE, secrets.token_bytes(20))
            session[_UNCONFIRMED_SECRET] = sealed.hex()
        return decrypt(second_factor.PURPOSE, bytes.fromhex(session[_UNCONFIRMED_SECRET]))

    def context(self) -> dict[str, Any]:
        secret = self.secret()
        address = second_factor.generator(secret).get_provisioning_uri(
            self.request.user.username, "Allonym"
        )
        return {
            "qr_code": segno.make(address).svg_data_uri(scale=4, light="#fff"),
            "secret": base64.b32encode(secret).decode(),
        }

    def save(self, form: EnrolForm) -> HttpResponse:
        self.check_password(form)
        codes = second_factor.turn_on(self.request.actor, self.secret(), form.cleaned_data["code"])
        response = self.show_once(
            "Two-step login is on. Keep these recovery codes somewhere safe.",
            "\n".join(codes),
            url("account"),
            note="Each one logs you in once, in place of a code from your app.",
        )
        del self.request.session[_UNCONFIRMED_SECRET]
        return response


class TurnOffSecondFactor(SecondFactorPage):
    title = "Turn off two-step login"
    lead = "Your password alone will then be enough to log in."
    submit = "Turn off"
    dangerous = True
    form_class = PasswordForm

    def save(self, form: PasswordForm) -> HttpResponse:
        self.check_password(form)
        second_factor.turn_off(self.request.user, self.request.actor)
        return self.done("Two-step login is off.", url("account"))


class TokenForm(forms.Form):
    name = forms.CharField(max_length=100, help_text="What it is used for.")
    expires_at = Expiry()

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        side_by_side(self, "name", "expires_at")


class CreateToken(OwnPage, FormPage):
    title = "New personal token"
    lead = "A token opens the management API with your roles. It cannot call a model."
    submit = "Create token"
    form_class = TokenForm

    def save(self, form: TokenForm) -> HttpResponse:
        token = tokens.create_token(self.request.actor, **form.cleaned_data)
        address = self.request.build_absolute_uri("/api/tenants/")
        example = f'curl {address} -H "Authorization: Bearer {token}"'
        return self.show_once(
            "Copy your token now.", token, url("account"), examples={"curl": example}
        )


class RevokeToken(OwnPage, Action):
    def destination(self) -> str:
        return url("account")

    def act(self) -> str:
        token = get_object_or_404(self.request.user.personal_tokens, pk=self.kwargs["pk"])
        tokens.revoke_token(token, self.request.actor)
        return f"The token {token} is revoked."


site.add_page("account/", Account, "account")
site.add_page("account/password/", ChangePassword, "password_change")
site.add_page("account/two-step/", TurnOnSecondFactor, "second_factor_on")
site.add_page("account/two-step/off/", TurnOffSecondFactor, "second_factor_off")
site.add_page("account/tokens/add/", CreateToken, "token_add")
site.add_page("account/tokens/<int:pk>/revoke/", RevokeToken, "token_revoke")
