"""A policy's deny and allow lists. No value goes into a URL or a message."""

from typing import Any

from django import forms
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.http import content_disposition_header
from django.utils.text import slugify

from allonym.console.pages import Action, FormPage, Link, url
from allonym.console.policies.base import DEFAULT_TYPE, ROUTE, PolicyPage, TypeField, type_names
from allonym.console.site import site
from anonymization.engine.normalizing import folded
from anonymization.models import ListEntry, ListKind
from anonymization.policies import list_files, lists, versions
from anonymization.policies.rows import rows_of
from anonymization.policies.versions import Entry
from tenants.access import Permission

PAGE_SIZE = 50
_LEADS = {
    "deny": "These values are always masked, in any case, and “Meier, Anna” matches “Anna Meier”. "
    "Use it for clients, matters and code names. It wins over the allow list.",
    "allow": "These values stay in clear, in any case. "
    "An allowed word never excuses a longer name that contains it.",
}


class ListPage(PolicyPage):
    needs: Permission | None = Permission.READ_CONFIDENTIAL

    @property
    def kind(self) -> str:
        if self.kwargs["kind"] not in ListKind.values:
            raise Http404
        return str(self.kwargs["kind"])

    @property
    def entries_link(self) -> Link:
        return f"{self.kind.capitalize()} list", url("policy_list", self.row.pk, self.kind)

    def context(self) -> dict[str, Any]:
        return super().context() | {"kind": self.kind, "types": type_names(self.live)}


class EntryForm(forms.Form):
    value = forms.CharField(
        max_length=500, widget=forms.TextInput({"autocomplete": "off", "autofocus": True})
    )
    type = TypeField(initial=DEFAULT_TYPE, required=False)


class Entries(ListPage, FormPage):
    template_name = "console/policies/list.html"
    form_class = EntryForm

    def context(self) -> dict[str, Any]:
        rows = rows_of(ListEntry, self.live).filter(kind=self.kind).order_by("-pk")
        page = Paginator(rows, PAGE_SIZE).get_page(self.request.GET.get("page"))
        entries = [versions.entry_of(row) for row in page]
        return super().context() | {"page": page, "entries": entries, "lead": _LEADS[self.kind]}

    def save(self, form: EntryForm) -> HttpResponse:
        entry = Entry(self.kind, form.cleaned_data["value"], form.cleaned_data["type"])
        added = lists.add_entries(self.row, self.request.actor, [entry]).added
        return self.done("Added." if added else "That is on the list already.", self.request.path)


class Search(ListPage):
    """Entries are encrypted, so each is opened to be compared."""

    http_method_names = ["post"]
    needs_to_post = Permission.READ_CONFIDENTIAL

    def post(self, request: HttpRequest, **_: Any) -> HttpResponse:
        wanted = folded(request.POST.get("search", "").strip())
        entries = reversed(versions.entries_of(self.live, self.kind))
        found = [e for e in entries if wanted in folded(e.value) or wanted == e.type.lower()]
        context = {"entries": found[:PAGE_SIZE], "found": len(found), "kind": self.kind}
        return render(request, "console/policies/entries.html", context)


class Remove(ListPage, Action):
    def destination(self) -> str:
        return self.entries_link[1]

    def act(self) -> str:
        number = forms.IntegerField(min_value=1, max_value=2**62)
        ids = [number.clean(value) for value in self.request.POST.getlist("entry")]
        removed = lists.remove_entries(self.row, self.request.actor, ids).removed
        if not removed:
            raise forms.ValidationError("Tick the entries to remove.")
        return f"Removed {removed} {'entry' if removed == 1 else 'entries'}."


class Export(ListPage):
    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        name = f"{slugify(self.row.name) or 'policy'}-{self.kind}.csv"
        headers = {"Content-Disposition": content_disposition_header(True, name)}
        content = list_files.export_list(self.row, self.request.actor, self.kind)
        return HttpResponse(content, "text/csv; charset=utf-8", headers=headers)


site.add_page(f"{ROUTE}/lists/<kind>/", Entries, "policy_list")
site.add_page(f"{ROUTE}/lists/<kind>/search/", Search, "policy_list_search")
site.add_page(f"{ROUTE}/lists/<kind>/remove/", Remove, "policy_list_remove")
site.add_page(f"{ROUTE}/lists/<kind>/export/", Export, "policy_list_export")
