"""A policy's own recognizers, and the GLiNER models that may load."""

from functools import cached_property
from typing import Annotated, Any

from django import forms
from django.contrib import admin
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404
from pydantic import BaseModel, Field

from allonym.console.charts import INDIGO
from allonym.console.model_admin import ConsoleAdmin
from allonym.console.pages import Action, ConfirmPage, FormPage, JsonPage, Link, url
from allonym.console.policies.base import DEFAULT_TYPE, ROUTE, PolicyPage, type_names
from allonym.console.policies.recognizer_forms import FORMS, RecognizerForm
from allonym.console.rows import EditPage, RowPage
from allonym.console.site import site
from anonymization.engine.policy import Pattern
from anonymization.models import ApprovedModel, RecognizerConfig
from anonymization.policies import recognizers, versions
from anonymization.policies.rows import rows_of
from tenants.access import Permission

MOST_LINES = 40  # tried while typing; saving checks them all


class Recognizers(PolicyPage):
    template_name = "console/policies/recognizers.html"
    needs = Permission.READ_CONFIDENTIAL
    lead = (
        "The bundled tagger finds names, and built-in rules find identifiers. "
        "Add your own for what is particular to you, such as client codes or matter numbers."
    )

    def context(self) -> dict[str, Any]:
        return super().context() | {"recognizers": versions.recognizers_of(self.live)}


class EditRecognizer(PolicyPage, FormPage):
    template_name = "console/policies/recognizer.html"
    needs = Permission.CONFIGURE
    title = "Recognizer"

    @cached_property
    def stored(self) -> RecognizerConfig | None:
        if "kind" in self.kwargs:
            return None
        return get_object_or_404(rows_of(RecognizerConfig, self.live), pk=self.kwargs["row"])

    @property
    def kind(self) -> str:
        kind: str = self.stored.kind if self.stored else self.kwargs["kind"]
        if kind not in FORMS:
            raise Http404
        if kind == "presidio":
            self.require(Permission.PLATFORM)
        return kind

    def get_title(self) -> str:
        return f"{'Change' if self.stored else 'Add'} a {FORMS[self.kind].noun}"

    def get_crumbs(self) -> list[Link]:
        return [*super().get_crumbs(), ("Recognizers", url("policy_recognizers", self.row.pk))]

    def get_form(self) -> forms.BaseForm:
        self.form_class = FORMS[self.kind]
        return super().get_form()

    def form_arguments(self) -> dict[str, Any]:
        config = versions.recognizer_of(self.stored) if self.stored else None
        return {"config": config, "platform_admin": self.may(Permission.PLATFORM)}

    def context(self) -> dict[str, Any]:
        return super().context() | {"types": type_names(self.live)}

    def save(self, form: RecognizerForm) -> HttpResponse:
        replacing = self.stored.pk if self.stored else None
        actor = self.request.actor
        recognizers.save_recognizer(self.row, actor, form.config(), replacing=replacing)
        return self.done(f"The {form.noun} is live.", self.cancel_url())


class RemoveRecognizer(PolicyPage, Action):
    def destination(self) -> str:
        return url("policy_recognizers", self.row.pk)

    def act(self) -> str:
        recognizers.remove_recognizer(self.row, self.request.actor, self.kwargs["row"])
        return "Removed. The version before this one still has it."


class Trial(BaseModel):
    regex: Annotated[str, Field(max_length=2000)]
    examples: Annotated[str, Field(max_length=20_000)] = ""
    near_misses: Annotated[str, Field(max_length=20_000)] = ""
    sample: Annotated[str, Field(max_length=100_000)] = ""


class TryPattern(JsonPage):
    body_class = Trial

    def answer(self, body: Trial) -> dict[str, Any]:
        if not body.regex:
            return {"problem": "", "lines": []}
        cases: list[tuple[str, bool | None]] = [
            (line.strip(), expected)
            for lines, expected in [(body.examples, True), (body.near_misses, False)]
            for line in lines.splitlines()
            if line.strip()
        ]
        cases = [*cases[:MOST_LINES], (body.sample, None)]
        pattern = Pattern(type=DEFAULT_TYPE, regex=body.regex)
        try:
            found = [recognizers.try_pattern(pattern, text) for text, _ in cases]
        except forms.ValidationError as error:
            return {"problem": " ".join(error.messages), "lines": []}
        lines = [
            {
                "text": text,
                "spans": [{"start": s, "end": e, "type": "", "hue": INDIGO} for s, e in spans],
                "expected": expected,
                "right": bool(spans) == expected,
            }
            for spans, (text, expected) in zip(found, cases, strict=True)
            if text
        ]
        return {"problem": "", "lines": lines}


class ModelPage(RowPage[ApprovedModel]):
    model = ApprovedModel
    needs: Permission | None = Permission.PLATFORM
    needs_to_post = Permission.PLATFORM
    needs_tenant = False


class ApproveModel(ModelPage, EditPage[ApprovedModel]):
    form_class = forms.modelform_factory(
        ApprovedModel,
        fields=["model", "revision"],
        help_texts={"revision": "A commit, to pin it. It may stay empty."},
    )
    lead = "Loading a model can run its code on this server, so approve only one that you trust."
    submit = "Approve"

    def get_title(self) -> str:
        return "Approve a model"

    def save(self, form: "forms.ModelForm[ApprovedModel]") -> HttpResponse:
        recognizers.approve_model(form.instance, self.request.actor)
        return self.done(f"{form.instance} is approved.", self.list_link[1])


class WithdrawModel(ModelPage, ConfirmPage):
    submit = "Withdraw approval"

    def consequence(self) -> str:
        return "Once withdrawn, no policy can add this model. Those that have it keep it."

    def save(self, form: forms.Form) -> HttpResponse:
        recognizers.withdraw_model(self.row, self.request.actor)
        return self.done(f"{self.row} is withdrawn.", self.list_link[1])


@admin.register(ApprovedModel, site=site)
class ApprovedModelAdmin(ConsoleAdmin):
    needs = Permission.PLATFORM
    pages = {"add": ApproveModel, "change": WithdrawModel}
    title = "GLiNER models"
    add_label = "Approve a model"
    lead = "Operators can add these to a policy. One copy of each serves all tenants."
    icon = "neurology"
    when_empty = "GLiNER finds whatever an operator describes in words. It needs the gliner extra."
    list_display = ["model", "revision"]


site.add_page(f"{ROUTE}/recognizers/", Recognizers, "policy_recognizers")
site.add_page(f"{ROUTE}/recognizers/add/<kind>/", EditRecognizer, "policy_recognizer_add")
site.add_page(f"{ROUTE}/recognizers/<int:row>/", EditRecognizer, "policy_recognizer")
site.add_page(
    f"{ROUTE}/recognizers/<int:row>/remove/", RemoveRecognizer, "policy_recognizer_remove"
)
site.add_page("patterns/try/", TryPattern, "pattern_try")
