"""Importing a list. The preview and the import read the same form, so nothing is kept between."""

from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from allonym.console.forms import Cards
from allonym.console.pages import FormPage, Link
from allonym.console.policies.base import DEFAULT_TYPE, ROUTE, TypeField
from allonym.console.policies.lists import ListPage
from allonym.console.site import site
from anonymization.policies import list_files, lists, versions
from anonymization.policies.list_files import Preview
from tenants.access import Permission

MAX_FILE_MEGABYTES = 30
SHOWN = 12


class ImportForm(forms.Form):
    file = forms.FileField(
        label="A CSV or Excel file",
        required=False,
        help_text="One column, or several with a heading such as “value” or “name”, and “type”.",
        widget=forms.FileInput({"accept": ".csv,.tsv,.txt,.xlsx"}),
    )
    lines = forms.CharField(
        label="Or paste the values, one on each line",
        required=False,
        max_length=1_000_000,
        widget=forms.Textarea({"rows": 7, "spellcheck": "false"}),
    )
    type = TypeField(initial=DEFAULT_TYPE, required=False, help_text="For rows that name none.")
    mode = forms.ChoiceField(
        label="What is on the list now",
        choices=[("add", "Stays"), ("replace", "Is replaced")],
        initial="add",
        widget=Cards(columns="narrow"),
    )

    def __init__(self, *, kind: str, **options: Any) -> None:
        super().__init__(**options)
        self.kind = kind
        if kind == "allow":
            del self.fields["type"]

    def read(self) -> Preview:
        file, lines = self.cleaned_data["file"], self.cleaned_data["lines"]
        default_type = self.cleaned_data.get("type", "")
        if bool(file) == bool(lines):
            raise ValidationError("Choose a file or paste lines" + (", not both." if file else "."))
        if lines:
            return list_files.read_pasted(lines, self.kind, default_type)
        if file.size > MAX_FILE_MEGABYTES << 20:
            raise ValidationError(f"The file is larger than {MAX_FILE_MEGABYTES} MB.")
        return list_files.read_file(file.file, self.kind, default_type)


class Import(ListPage, FormPage):
    template_name = "console/policies/import.html"
    needs = Permission.CONFIGURE
    title = "Import"
    form_class = ImportForm

    def get_crumbs(self) -> list[Link]:
        return [*super().get_crumbs(), self.entries_link]

    def form_arguments(self) -> dict[str, Any]:
        return {"kind": self.kind}

    def save(self, form: ImportForm) -> HttpResponse:
        entries, actor = form.read().entries, self.request.actor
        if form.cleaned_data["mode"] == "replace":
            counts = lists.replace_list(
                self.row, actor, self.kind, entries, confirmed=self.confirmed
            )
        else:
            counts = lists.add_entries(self.row, actor, entries)
        said = f"Imported: {counts.added:,} added, {counts.removed:,} removed."
        return self.done(said, self.entries_link[1])


class ImportPreview(Import):
    http_method_names = ["post"]

    def post(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        form = ImportForm(kind=self.kind, data=request.POST, files=request.FILES)
        try:
            if not form.is_valid():
                raise ValidationError(form.errors.as_data())
            context = self._effects(form.read(), replacing=form.cleaned_data["mode"] == "replace")
        except ValidationError as error:
            context = {"problems": error.messages}
        return render(request, "console/policies/preview.html", context)

    def _effects(self, preview: Preview, *, replacing: bool) -> dict[str, Any]:
        present = {lists.identity(e): e.type for e in versions.entries_of(self.live, self.kind)}
        given = {lists.identity(e): e.type for e in preview.entries}
        known = given.keys() & present.keys()
        return {
            "kind": self.kind,
            "preview": preview,
            "entries": preview.entries[:SHOWN],
            "new": len(given) - len(known),
            "known": len(known),
            "retyped": sum(given[value] != present[value] for value in known),
            "removed": len(present) - len(known) if replacing else 0,
        }


site.add_page(f"{ROUTE}/lists/<kind>/import/", Import, "policy_list_import")
site.add_page(f"{ROUTE}/lists/<kind>/import/preview/", ImportPreview, "policy_list_preview")
