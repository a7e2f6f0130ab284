"""Logging in and out, and choosing a tenant. django-axes counts wrong passwords."""

import time
from typing import Any

from django import forms
from django.contrib import auth
from django.contrib.auth.forms import AuthenticationForm
from django.contrib.auth.models import User
from django.contrib.auth.views import LoginView, LogoutView
from django.core.exceptions import ValidationError
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.utils.crypto import constant_time_compare
from django.views.decorators.cache import never_cache
from django.views.generic import FormView

from allonym.console.accounts.second_factor import check_code, has_second_factor
from allonym.console.pages import Action, url
from allonym.console.scoping import choose_tenant
from allonym.console.site import site

PENDING = "pending_login"
PENDING_SECONDS = 300
BACKEND = "django.contrib.auth.backends.ModelBackend"


class LoginForm(AuthenticationForm):
    error_messages = {
        **AuthenticationForm.error_messages,
        "invalid_login": "That user name and password do not match. Capitals count in both.",
    }


class CodeForm(forms.Form):
    code = forms.CharField(
        max_length=40,
        help_text="The six digits from your authenticator app, or one of your recovery codes.",
        widget=forms.TextInput({"autocomplete": "one-time-code", "autofocus": True}),
    )


def _log_in(request: HttpRequest, user: User, destination: str) -> HttpResponse:
    auth.login(request, user, BACKEND)
    return redirect(destination)


class Login(LoginView):
    template_name = "console/accounts/login.html"
    form_class = LoginForm
    next_page = "admin:index"
    redirect_authenticated_user = True

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        context = site.each_context(self.request) | {"title": "Log in", "submit": "Log in"}
        return super().get_context_data(**kwargs) | context

    def form_valid(self, form: AuthenticationForm) -> HttpResponse:
        user = form.get_user()
        assert isinstance(user, User)
        if not has_second_factor(user):
            return _log_in(self.request, user, self.get_success_url())
        self.request.session.cycle_key()
        self.request.session[PENDING] = {
            "user": user.pk,
            "password": user.get_session_auth_hash(),
            "until": time.time() + PENDING_SECONDS,
            "next": self.get_success_url(),
        }
        return redirect(url("login_code"))


class Code(FormView):  # type: ignore[type-arg]
    """The second step. Until it succeeds, the session belongs to nobody."""

    template_name = "console/accounts/login.html"
    form_class = CodeForm

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        pending = request.session.get(PENDING)
        if not pending or pending["until"] < time.time():
            return redirect(url("login"))
        users = User.objects.filter(pk=pending["user"], is_active=True, second_factor__isnull=False)
        user = users.first()
        if not user or not constant_time_compare(user.get_session_auth_hash(), pending["password"]):
            return redirect(url("login"))
        self.user = user
        return super().dispatch(request, *args, **kwargs)

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        context = {"title": "Enter your code", "submit": "Verify"}
        return super().get_context_data(**kwargs) | site.each_context(self.request) | context

    def form_valid(self, form: CodeForm) -> HttpResponse:
        try:
            check_code(self.user, form.cleaned_data["code"])
        except ValidationError as error:
            credentials = {"username": self.user.username}
            auth.user_login_failed.send(__name__, credentials=credentials, request=self.request)
            form.add_error(None, error)
            return self.form_invalid(form)
        return _log_in(self.request, self.user, self.request.session.pop(PENDING)["next"])


def locked_out(request: HttpRequest, *_: object) -> HttpResponse:
    context = {
        "title": "Too many attempts",
        "problem": "Logging in under this name is locked for 15 minutes. "
        "A platform administrator can unlock it sooner.",
    }
    return render(request, "console/problem.html", context, status=429)


class SwitchTenant(Action):
    needs = needs_to_post = None

    def destination(self) -> str:
        return url("index")

    def act(self) -> str:
        slug = self.request.POST.get("tenant")
        tenant = next((tenant for tenant in self.request.tenants if tenant.slug == slug), None)
        if tenant is None:
            raise Http404
        choose_tenant(self.request, tenant)
        return f"You are now in {tenant.name}."


site.pages += [
    path("login/", Login.as_view(), name="login"),
    path("login/code/", never_cache(Code.as_view()), name="login_code"),
    path("logout/", LogoutView.as_view(next_page="admin:login"), name="logout"),
]
site.add_page("switch-tenant/", SwitchTenant, "switch_tenant")
