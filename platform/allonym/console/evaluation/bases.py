"""What the pages of one corpus share, and those of one run."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from django.core.paginator import Page as PageOfRows
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404

from allonym.console.pages import Link, Page, url
from anonymization.evaluation.corpora import corpora
from anonymization.evaluation.measurements import baseline_of, comparable_runs
from anonymization.evaluation.models import Corpus, Run
from anonymization.evaluation.runs import runs
from tenants.access import Permission

ROWS_PER_PAGE = 25


def page_of(view: Page, rows: Any) -> PageOfRows[Any]:
    return Paginator(rows, ROWS_PER_PAGE).get_page(view.request.GET.get("page"))


def is_polling(view: Page) -> bool:
    return "HX-Request" in view.request.headers


def reload_page() -> HttpResponse:
    """The answer to a progress bar's poll once its work is over."""
    return HttpResponse(status=204, headers={"HX-Refresh": "true"})


class OfCorpus(Page):
    @cached_property
    def corpus(self) -> Corpus:
        return get_object_or_404(corpora(self.request.tenant), pk=self.kwargs["corpus"])

    def get_title(self) -> str:
        return self.title or self.corpus.name

    def get_crumbs(self) -> Sequence[Link]:
        own = [(self.corpus.name, url("corpus", self.corpus.pk))] if self.title else []
        return [("Corpora", url("corpora")), *own]

    def get_tabs(self) -> Sequence[Link]:
        tabs = [
            ("Runs", "corpus", None),
            ("Documents", "corpus_documents", Permission.READ_CONFIDENTIAL),
            ("Add files", "corpus_upload", Permission.CONFIGURE),
            ("Settings", "corpus_settings", Permission.CONFIGURE),
        ]
        shown = [(label, url(name, self.corpus.pk)) for label, name, n in tabs if self.may(n)]
        return [] if self.title else shown


class OfRun(Page):
    @cached_property
    def run(self) -> Run:
        return get_object_or_404(runs(self.request.tenant), pk=self.kwargs["pk"])

    @cached_property
    def baseline(self) -> Run | None:
        return baseline_of(self.run)

    def get_title(self) -> str:
        return self.title or f"{self.run.corpus} in {self.run.project}"

    def get_crumbs(self) -> Sequence[Link]:
        own = [(str(self.run), url("run", self.run.pk))] if self.title else []
        return [("Evaluations", url("runs")), *own]

    def get_tabs(self) -> Sequence[Link]:
        if self.title or self.run.status != Run.Status.DONE:
            return []
        tabs = [("Results", "run")]
        if self.may(Permission.READ_CONFIDENTIAL):
            tabs += [("Misses", "run_misses"), ("False finds", "run_false_finds")]
            tabs += [("Comparison", "run_comparison")] if comparable_runs(self.run).exists() else []
        return [(label, url(name, self.run.pk)) for label, name in tabs]
