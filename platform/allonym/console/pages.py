"""Base classes for the console's pages. Each checks the user's role before it does anything."""

import hashlib
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from django.contrib import messages
from django.core.exceptions import NON_FIELD_ERRORS, PermissionDenied, ValidationError
from django.forms import BaseForm, Form
from django.http import HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.generic import TemplateView
from pydantic import BaseModel
from pydantic import ValidationError as InvalidBody

from allonym.console.forms import Section, bind_sections
from allonym.console.navigation import nearest
from allonym.console.scoping import ConsoleRequest
from allonym.console.site import site
from tenants.access import Permission
from tenants.changes import RiskyChangeError

Link = tuple[str, str]  # a label and its URL


class Tab(NamedTuple):
    label: str
    url: str
    current: bool


def url(name: str, *args: object) -> str:
    return reverse(f"admin:{name}", args=args)


class Page(TemplateView):
    """Its template extends console/page.html. It runs in the scope of `request.tenant`."""

    request: ConsoleRequest
    title = ""
    lead = ""
    needs: Permission | None = Permission.READ_CONFIG  # None: anyone who is logged in
    needs_to_post: Permission | None = Permission.CONFIGURE
    needs_tenant = True

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        if self.needs_tenant and not self.request.tenant:
            return redirect(url("index"))
        self.require(self.needs)
        if request.method not in ("GET", "HEAD"):
            self.require(self.needs_to_post)
        self.admit()
        return super().dispatch(request, *args, **kwargs)

    def admit(self) -> None:
        """A page's own checks, after the role's and before anything of the request is read."""

    def may(self, permission: Permission | None) -> bool:
        return permission is None or permission in self.request.permissions

    def require(self, permission: Permission | None) -> None:
        if not self.may(permission):
            raise PermissionDenied(f"Your role does not let you {permission}.")

    def get_title(self) -> str:
        return self.title

    def get_crumbs(self) -> Sequence[Link]:
        return ()

    def get_tabs(self) -> Sequence[Link]:
        return ()

    def context(self) -> Mapping[str, Any]:
        """What this page's own template needs."""
        return {}

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        tabs = self.get_tabs()
        current = nearest(self.request.path, (link for _, link in tabs))
        return {
            **site.each_context(self.request),
            "view": self,
            "title": self.get_title(),
            "lead": self.lead,
            "crumbs": self.get_crumbs(),
            "tabs": [Tab(label, link, link == current) for label, link in tabs],
            **self.context(),
            **kwargs,
        }

    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        return self.render_to_response(self.get_context_data())

    def done(self, message: str, destination: str) -> HttpResponse:
        messages.success(self.request, message)
        return redirect(destination)


class FormPage(Page):
    """Shows a form, and hands it to a write function, whose refusals it shows beside the fields."""

    template_name = "console/form.html"
    form_class: type[BaseForm] = Form
    sections: Sequence[Section] = ()  # none: all fields in one card
    submit = "Save"
    dangerous = False
    confirmed = False  # for `save` to pass on: the user has accepted this change's risks

    def form_arguments(self) -> dict[str, Any]:
        return {}

    def get_form(self) -> BaseForm:
        arguments = self.form_arguments()
        if self.request.method == "POST":
            arguments |= {"data": self.request.POST, "files": self.request.FILES}
        return self.form_class(**arguments)

    def save(self, form: Any) -> HttpResponse:
        raise NotImplementedError

    def cancel_url(self) -> str:
        crumbs = self.get_crumbs()
        return crumbs[-1][1] if crumbs else ""

    def delete_url(self) -> str:
        return ""

    def may_save(self) -> bool:
        return self.may(self.needs_to_post)

    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        return self.show(self.get_form())

    def post(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        form = self.get_form()
        if not form.is_valid():
            return self.show(form)
        try:
            return self.save(form)
        except RiskyChangeError as error:
            # A confirmation holds only for the risks that were on the screen.
            confirmation = hashlib.sha256("\n".join(error.risks).encode()).hexdigest()
            if request.POST.get("confirmed") != confirmation or self.confirmed:
                return self.show(form, risks=error.risks, confirmation=confirmation)
        except ValidationError as error:
            _add_errors(form, error)
            return self.show(form)
        self.confirmed = True
        return self.post(request)

    def show(self, form: BaseForm, **more: Any) -> HttpResponse:
        context = self.get_context_data(
            form=form,
            sections=bind_sections(form, self.sections),
            may_save=self.may_save(),
            cancel_url=self.cancel_url(),
            delete_url=self.delete_url(),
            **more,
        )
        return self.render_to_response(context)

    def show_once(self, heading: str, secret: str, then: str, **more: Any) -> HttpResponse:
        """A secret goes into this response alone, never into the session or a message."""
        context = self.get_context_data(heading=heading, value=secret, then=then, lead="", **more)
        return render(self.request, "console/shown_once.html", context)


def _add_errors(form: BaseForm, error: ValidationError) -> None:
    for name, problems in error.update_error_dict({}).items():
        shown = name != NON_FIELD_ERRORS and name in form.fields
        form.add_error(name if shown else None, ValidationError(problems))


class ConfirmPage(FormPage):
    """Says what a step that cannot be undone will do, and does it on POST."""

    template_name = "console/confirm.html"
    needs: Permission | None = Permission.CONFIGURE
    submit = "Delete"
    dangerous = True

    def consequence(self) -> str:
        raise NotImplementedError

    def obstacle(self) -> str:
        """Why the write function would refuse, if that is known before the button is pressed."""
        return ""

    def may_save(self) -> bool:
        return super().may_save() and not self.obstacle()


class Action(Page):
    """A button's target: it takes only POST, and a refusal becomes a message on the next page."""

    http_method_names = ["post"]

    def act(self) -> str:
        """Does the step, and returns what to tell the user."""
        raise NotImplementedError

    def destination(self) -> str:
        raise NotImplementedError

    def post(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        destination = self.destination()
        try:
            return self.done(self.act(), destination)
        except ValidationError as error:
            messages.error(request, " ".join(error.messages))
            return redirect(destination)


class JsonPage(Page):
    """Answers `Allonym.post` from a page's script. A refusal is {"error": sentence}."""

    http_method_names = ["post"]
    body_class: type[BaseModel]

    def answer(self, body: Any) -> Mapping[str, Any] | HttpResponseBase:
        raise NotImplementedError

    def post(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        try:
            answer = self.answer(self.body_class.model_validate_json(request.body))
        except InvalidBody as error:
            problems = error.errors(include_input=False)
            said = [": ".join([*map(str, problem["loc"]), problem["msg"]]) for problem in problems]
            return JsonResponse({"error": ". ".join(said)}, status=400)
        except ValidationError as error:
            return JsonResponse({"error": " ".join(error.messages)}, status=400)
        return answer if isinstance(answer, HttpResponseBase) else JsonResponse(answer)
