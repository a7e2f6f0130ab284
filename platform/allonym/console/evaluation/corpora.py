from collections.abc import Mapping
from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse

from allonym.console.evaluation.bases import OfCorpus, page_of
from allonym.console.pages import ConfirmPage, FormPage, Page, url
from anonymization.evaluation import corpora
from anonymization.evaluation.models import Run, Upload
from anonymization.evaluation.reviewing import next_to_review, usual_project
from anonymization.evaluation.runs import runs
from anonymization.models import PolicyVersion
from tenants.access import Permission
from tenants.models import Project


class Corpora(Page):
    template_name = "console/evaluation/corpora.html"
    title = "Corpora"
    lead = (
        "A corpus is a set of your own documents with the personal data in them marked. Run a"
        " project's policy over it to see what would leak, and whether a change helps."
    )

    def context(self) -> Mapping[str, Any]:
        page = page_of(self, corpora.corpora(self.request.tenant))
        done = runs(self.request.tenant).filter(status=Run.Status.DONE)
        rows = [(c, corpora.document_counts(c), done.filter(corpus=c).first()) for c in page]
        return {"page": page, "rows": rows}


class Overview(OfCorpus):
    template_name = "console/evaluation/corpus.html"

    def context(self) -> Mapping[str, Any]:
        waiting = [Upload.Status.READING, Upload.Status.PREVIEW]
        return {
            "counts": corpora.document_counts(self.corpus),
            "projects": Project.objects.all(),
            "usual": usual_project(self.corpus),
            "has_drafts": PolicyVersion.objects.filter(is_open=True).exists(),
            "to_review": next_to_review(self.corpus),
            "waiting": self.corpus.uploads.filter(status__in=waiting),
            "page": page_of(self, runs(self.request.tenant).filter(corpus=self.corpus)),
        }


class NameForm(forms.Form):
    name = forms.CharField(max_length=100)


class Settings(OfCorpus, FormPage):
    template_name = "console/evaluation/corpus_settings.html"
    needs = Permission.CONFIGURE
    form_class = NameForm

    def form_arguments(self) -> dict[str, Any]:
        return {"initial": {"name": self.corpus.name}}

    def delete_url(self) -> str:
        return url("corpus_delete", self.corpus.pk)

    def save(self, form: NameForm) -> HttpResponse:
        corpora.rename_corpus(self.corpus, self.request.actor, form.cleaned_data["name"])
        return self.done("The corpus was renamed.", url("corpus", self.corpus.pk))


class Delete(OfCorpus, ConfirmPage):
    title = "Delete the corpus"

    def consequence(self) -> str:
        return (
            f"This erases the {self.corpus.documents.count():,} documents of {self.corpus}, their"
            " labels and all runs over them. List entries that came from it stay in their policies."
        )

    def save(self, form: forms.Form) -> HttpResponse:
        corpora.delete_corpus(self.corpus, self.request.actor)
        return self.done("The corpus was erased.", url("corpora"))


class Export(OfCorpus):
    needs = Permission.READ_CONFIDENTIAL

    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        return StreamingHttpResponse(
            corpora.export_corpus(self.corpus, self.request.actor),
            content_type="application/jsonl",
            headers={
                "Content-Disposition": f'attachment; filename="corpus-{self.corpus.pk}.jsonl"'
            },
        )
