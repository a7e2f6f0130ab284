from collections.abc import Mapping
from functools import cached_property
from typing import Any

from django import forms
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from pydantic import BaseModel

from allonym.console.evaluation.bases import OfCorpus, page_of
from allonym.console.pages import ConfirmPage, JsonPage, Link, url
from anonymization.engine.entity_types import BUILT_IN
from anonymization.engine.errors import EngineError
from anonymization.evaluation import corpora
from anonymization.evaluation.documents import UNKNOWN_LANGUAGE, Document, Label
from anonymization.evaluation.labels import label_name
from anonymization.evaluation.models import StoredDocument
from anonymization.evaluation.readers.languages import NAMES, language_code
from anonymization.evaluation.reviewing import next_to_review, suggested_labels, usual_project
from anonymization.evaluation.storage import open_document
from tenants.access import Permission
from tenants.models import Project


class Documents(OfCorpus):
    template_name = "console/evaluation/documents.html"
    needs = Permission.READ_CONFIDENTIAL

    def context(self) -> Mapping[str, Any]:
        rows, status = self.corpus.documents, self.request.GET.get("status", "")
        if status in StoredDocument.Status.values:
            rows = rows.filter(status=status)
        page = page_of(self, rows.prefetch_related("upload"))
        return {
            "page": page,
            "rows": [(row, open_document(row)) for row in page],
            "statuses": StoredDocument.Status.choices,
            "status": status,
            "to_review": next_to_review(self.corpus),
        }


class OfDocument(OfCorpus):
    needs: Permission | None = Permission.READ_CONFIDENTIAL

    @cached_property
    def row(self) -> StoredDocument:
        return get_object_or_404(self.corpus.documents, pk=self.kwargs["document"])

    @cached_property
    def document(self) -> Document:
        return open_document(self.row)

    def get_crumbs(self) -> list[Link]:
        own = (self.corpus.name, url("corpus_documents", self.corpus.pk))
        return [("Corpora", url("corpora")), own]


class Review(OfDocument):
    template_name = "console/evaluation/review.html"
    title = "Document"

    def context(self) -> Mapping[str, Any]:
        labels, project, error = self.document.labels, None, ""
        if labels is None and (project := self.project()):
            try:
                labels = suggested_labels(project, self.document.text)
            except EngineError as failure:
                error = str(failure)
        language = self.document.language
        return {
            "labels": [label._asdict() for label in labels or ()],
            "types": sorted({*BUILT_IN, *(label.type for label in labels or () if label.scored)}),
            "languages": NAMES | {language: NAMES.get(language, language)},
            "project": project,
            "projects": Project.objects.all(),
            "error": error,
        }

    def project(self) -> Project | None:
        chosen = [p for p in Project.objects.all() if p.slug == self.request.GET.get("project")]
        return chosen[0] if chosen else usual_project(self.corpus)


class Marked(BaseModel):
    start: int
    end: int
    type: str
    must_mask: bool = True
    scored: bool = True

    def label(self) -> Label:
        return Label(self.start, self.end, label_name(self.type), self.must_mask, self.scored)


class Labels(BaseModel):
    spans: list[Marked]
    language: str = ""

    def language_code(self) -> str:
        try:
            return language_code(self.language)
        except ValueError as error:
            raise ValidationError(str(error)) from None


class SaveLabels(OfDocument, JsonPage):
    body_class = Labels

    def admit(self) -> None:
        super().admit()
        _ = self.row  # another tenant's document is not found, whatever the body holds

    def answer(self, body: Labels) -> Mapping[str, Any]:
        in_review = self.row.status == StoredDocument.Status.UNREVIEWED
        labels = [span.label() for span in body.spans]
        corpora.review_document(self.row, self.request.actor, labels, body.language_code())
        messages.success(self.request, "The labels were saved.")
        if not in_review:
            return {"next": url("document", self.corpus.pk, self.row.pk)}
        if following := next_to_review(self.corpus, after=self.row.pk):
            return {"next": url("document", self.corpus.pk, following)}
        return {"next": url("corpus", self.corpus.pk)}


class Delete(OfDocument, ConfirmPage):
    title = "Delete the document"
    needs = Permission.CONFIGURE

    def consequence(self) -> str:
        return f"This erases {self.document.name} and its labels."

    def save(self, form: forms.Form) -> HttpResponse:
        corpora.delete_document(self.row, self.request.actor)
        return self.done("The document was erased.", url("corpus_documents", self.corpus.pk))


class PlaygroundText(BaseModel):
    corpus: str
    text: str
    spans: list[Marked]


class SaveText(JsonPage):
    """Keeps the playground's corrected text in the named corpus, which it makes if need be."""

    body_class = PlaygroundText

    def answer(self, body: PlaygroundText) -> Mapping[str, Any]:
        tenant, actor, name = self.request.tenant, self.request.actor, body.corpus.strip()
        labels = tuple(sorted({span.label() for span in body.spans}))
        document = Document("From the playground", UNKNOWN_LANGUAGE, body.text, labels)
        with transaction.atomic():
            named = [corpus for corpus in corpora.corpora(tenant) if corpus.name == name]
            corpus = named[0] if named else corpora.create_corpus(tenant, actor, name)
            [row] = corpora.add_documents(corpus, actor, [document])
        return {"url": url("document", corpus.pk, row.pk)}
