from collections.abc import Mapping
from typing import Any

from django import forms
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from allonym.console.evaluation import charts
from allonym.console.evaluation.bases import OfCorpus, OfRun, is_polling, page_of, reload_page
from allonym.console.pages import Action, ConfirmPage, Page, url
from anonymization.evaluation import fixes, runs
from anonymization.evaluation.models import Run
from tenants.models import Project


class Runs(Page):
    template_name = "console/evaluation/runs.html"
    title = "Evaluations"
    lead = "Each run measures one version of a project's policy on one corpus."

    def context(self) -> Mapping[str, Any]:
        return {"page": page_of(self, runs.runs(self.request.tenant))}


class Starting(Page):
    """A button that starts a run and goes to it."""

    http_method_names = ["post"]

    def start(self) -> Run:
        raise NotImplementedError

    def origin(self) -> str:
        raise NotImplementedError

    def post(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        try:
            return redirect(url("run", self.start().pk))
        except ValidationError as error:
            messages.error(request, " ".join(error.messages))
            return redirect(self.origin())


class Start(OfCorpus, Starting):
    def origin(self) -> str:
        return url("corpus", self.corpus.pk)

    def start(self) -> Run:
        corpus, actor, form = self.corpus, self.request.actor, self.request.POST
        chosen = [p for p in Project.objects.all() if p.slug == form.get("project")]
        if not chosen:
            raise ValidationError("Choose a project.")
        return (fixes.run_draft if "draft" in form else runs.start_run)(corpus, chosen[0], actor)


class RunDraft(OfRun, Starting):
    def origin(self) -> str:
        return url("run", self.run.pk)

    def start(self) -> Run:
        return fixes.run_draft(self.run.corpus, self.run.project, self.request.actor)


class Results(OfRun):
    template_name = "console/evaluation/results.html"

    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        if not is_polling(self):
            return super().get(request, *args, **kwargs)
        if self.run.status != Run.Status.RUNNING:
            return reload_page()
        return render(request, "console/evaluation/parts/progress.html", {"run": self.run})

    def context(self) -> Mapping[str, Any]:
        figures, before = self.run.figures, self.baseline.figures if self.baseline else None
        language = self.request.GET.get("language", "")
        return {
            "run": self.run,
            "figures": figures,
            "language": language,
            "by_type": figures.languages.get(language, figures),
            "leaks_chart": charts.leaks_by_type(figures, before),
            "threshold_chart": charts.thresholds(figures),
            "draft": fixes.Draft(self.run),
        }


class Cancel(OfRun, Action):
    def act(self) -> str:
        runs.cancel_run(self.run, self.request.actor)
        return "The run was cancelled."

    def destination(self) -> str:
        return url("run", self.run.pk)


class Resume(Cancel):
    def act(self) -> str:
        runs.resume_run(self.run, self.request.actor)
        return "The run goes on."


class Delete(OfRun, ConfirmPage):
    title = "Delete the run"

    def consequence(self) -> str:
        return "This deletes the run's results. The corpus stays."

    def save(self, form: forms.Form) -> HttpResponse:
        runs.delete_run(self.run, self.request.actor)
        return self.done("The run was deleted.", url("corpus", self.run.corpus_id))
