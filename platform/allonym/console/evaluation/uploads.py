from collections.abc import Mapping
from functools import cached_property
from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from allonym.console.evaluation.bases import OfCorpus, is_polling, reload_page
from allonym.console.pages import ConfirmPage, FormPage, Link, url
from anonymization.engine.entity_types import BUILT_IN
from anonymization.evaluation import uploads
from anonymization.evaluation.corpora import create_corpus
from anonymization.evaluation.documents import UNKNOWN_LANGUAGE
from anonymization.evaluation.labels import own_type
from anonymization.evaluation.models import Corpus, Upload
from anonymization.evaluation.preview import Preview
from anonymization.evaluation.readers.files import SUFFIXES
from anonymization.evaluation.readers.languages import NAMES
from tenants.access import Permission


class SeveralFiles(forms.FileInput):
    allow_multiple_selected = True


class FilesForm(forms.Form):
    files = forms.Field(  # type: ignore[assignment]  # a field, not the form's uploads
        widget=SeveralFiles({"accept": ",".join(SUFFIXES)}),
        help_text=f"Up to 100 files and {uploads.MAX_UPLOAD_BYTES >> 20} MB at a time."
        " They are stored encrypted.",
    )
    language = forms.ChoiceField(
        choices=NAMES.items(),
        initial=UNKNOWN_LANGUAGE,
        help_text="For documents that name none. It only groups the results.",
    )

    def clean_files(self) -> list[tuple[str, Any]]:
        files = [(file.name, file) for file in self.cleaned_data["files"]]
        try:
            uploads.check_files(files)
        except forms.ValidationError as error:
            raise forms.ValidationError(error.messages) from None
        return files


class NewCorpusForm(FilesForm):
    name = forms.CharField(max_length=100, help_text="Everyone in the tenant can see the name.")
    field_order = ["name"]


class Uploading(FormPage):
    template_name = "console/evaluation/add_files.html"
    needs = Permission.CONFIGURE
    submit = "Upload and preview"

    def upload(self, corpus: Corpus, form: FilesForm) -> HttpResponse:
        files, language = form.cleaned_data["files"], form.cleaned_data["language"]
        upload = uploads.upload_files(corpus, self.request.actor, files, language)
        return redirect(url("upload", corpus.pk, upload.pk))


class NewCorpus(Uploading):
    title = "New corpus"
    form_class = NewCorpusForm

    def get_crumbs(self) -> list[Link]:
        return [("Corpora", url("corpora"))]

    def save(self, form: NewCorpusForm) -> HttpResponse:
        name = form.cleaned_data["name"]
        return self.upload(create_corpus(self.request.tenant, self.request.actor, name), form)


class AddFiles(OfCorpus, Uploading):
    form_class = FilesForm

    def context(self) -> Mapping[str, Any]:
        return {"imported": self.corpus.uploads.filter(status=Upload.Status.IMPORTED)[:25]}

    def save(self, form: FilesForm) -> HttpResponse:
        return self.upload(self.corpus, form)


class OfUpload(OfCorpus):
    needs: Permission | None = Permission.CONFIGURE

    @cached_property
    def upload(self) -> Upload:
        kept = self.corpus.uploads.exclude(status=Upload.Status.DISCARDED)
        return get_object_or_404(kept, pk=self.kwargs["upload"])


class TypesForm(forms.Form):
    """A choice of type for each label, named by the label."""

    def __init__(self, preview: Preview, **arguments: Any) -> None:
        super().__init__(**arguments)
        self.preview = preview
        for label, suggested in preview.types({}).items():
            choices = {"": "Not scored", **{name: name for name in BUILT_IN}}
            choices.setdefault(own_type(label), f"{own_type(label)} (a type of your own)")
            self.fields[label] = forms.ChoiceField(
                choices=choices.items(),
                initial=suggested or "",
                required=False,
                widget=forms.Select({"aria-label": f"Type for {label}"}),
            )

    def rows(self) -> list[tuple[forms.BoundField, int, list[str]]]:
        labels = sorted(self.preview.labels.items(), key=lambda item: (-item[1], item[0]))
        return [(self[label], count, self.preview.examples[label]) for label, count in labels]


class PreviewPage(OfUpload, FormPage):
    template_name = "console/evaluation/preview.html"
    title = "Preview"
    form_class = TypesForm

    def form_arguments(self) -> dict[str, Any]:
        return {"preview": uploads.preview_of(self.upload)}

    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        if is_polling(self):
            if self.upload.status != Upload.Status.READING:
                return reload_page()
            return render(request, "console/evaluation/parts/reading.html", {"view": self})
        if self.upload.status == Upload.Status.IMPORTED:
            return redirect(url("corpus", self.corpus.pk))
        return super().get(request, *args, **kwargs)

    def save(self, form: TypesForm) -> HttpResponse:
        uploads.import_upload(self.upload, self.request.actor, form.cleaned_data)
        count = form.preview.documents
        message = f"Imported {count:,} {'document' if count == 1 else 'documents'}."
        return self.done(message, url("corpus", self.corpus.pk))


class Discard(OfUpload, ConfirmPage):
    title = "Remove the upload"
    submit = "Remove"

    def consequence(self) -> str:
        if self.upload.status != Upload.Status.IMPORTED:
            return "This erases the uploaded files. Nothing of them is in the corpus."
        return "This erases the documents that came with this upload, and their labels."

    def save(self, form: forms.Form) -> HttpResponse:
        uploads.discard_upload(self.upload, self.request.actor)
        return self.done("The upload was erased.", url("corpus", self.corpus.pk))
