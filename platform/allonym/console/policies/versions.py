"""A policy's versions: what each changed, and returning to one."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

from django import forms
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404

from allonym.console.pages import FormPage, Link, url
from allonym.console.policies.base import ROUTE, PolicyPage
from allonym.console.policies.settings_form import describe_setting
from allonym.console.site import site
from anonymization.engine.policy import Gliner, Pattern
from anonymization.models import PolicyVersion
from anonymization.policies import diffs, versions
from anonymization.policies.versions import Recognizer
from tenants.access import Permission
from tenants.changes import Outcome

MOST_ENTRIES = 100


class Line(NamedTuple):
    tone: str
    sign: str
    text: str


class Versions(PolicyPage):
    template_name = "console/policies/versions.html"
    lead = "Every change makes a new version. Returning to an older one makes a new one too."

    def context(self) -> dict[str, Any]:
        page = Paginator(versions.published(self.row), 50).get_page(self.request.GET.get("page"))
        return super().context() | {"page": page}


class Version(PolicyPage, FormPage):
    """Shows the version, and on POST returns to it."""

    template_name = "console/policies/version.html"
    title = "Version"
    submit = "Return to this version"

    @cached_property
    def version(self) -> PolicyVersion:
        return get_object_or_404(versions.published(self.row), number=self.kwargs["number"])

    def get_title(self) -> str:
        return f"Version {self.version.number}"

    def get_crumbs(self) -> list[Link]:
        return [*super().get_crumbs(), ("Versions", url("policy_versions", self.row.pk))]

    def may_save(self) -> bool:
        return super().may_save() and self.version != self.live

    def context(self) -> dict[str, Any]:
        before = versions.published(self.row).filter(number__lt=self.version.number).first()
        confidential = self.may(Permission.READ_CONFIDENTIAL)
        return super().context() | {
            "version": self.version,
            "changed": list(_lines(before, self.version, confidential)) if before else [],
            "returning": list(_lines(self.live, self.version, confidential)),
        }

    def save(self, form: forms.Form) -> HttpResponse:
        number, actor = self.version.number, self.request.actor
        saved = diffs.return_to(self.row, actor, number, confirmed=self.confirmed)
        if saved.outcome is Outcome.UNCHANGED:
            return self.done(f"The live version equals version {number}.", self.cancel_url())
        said = f"Version {self.row.version} is live, and equals version {number}."
        return self.done(said, self.cancel_url())


def _lines(old: PolicyVersion, new: PolicyVersion, confidential: bool) -> Iterator[Line]:
    """Someone who may not read lists and patterns gets only their numbers."""
    diff = diffs.diff(old, new)
    for key, (before, after) in diff.settings.items():
        yield Line("info", "edit", describe_setting(key, before, after))
    for tone, sign, entries, recognizers in [
        ("good", "add", diff.entries_added, diff.recognizers_added),
        ("bad", "remove", diff.entries_removed, diff.recognizers_removed),
    ]:
        for row in recognizers:
            text = _described(versions.recognizer_of(row)) if confidential else "A recognizer"
            yield Line(tone, sign, text)
        shown = [versions.entry_of(row) for row in entries[: MOST_ENTRIES if confidential else 0]]
        for entry in shown:
            typed = f" ({entry.type})" if entry.type else ""
            yield Line(tone, sign, f"{entry.kind.capitalize()} list: {entry.value}{typed}")
        if rest := entries.count() - len(shown):
            yield Line(tone, sign, f"{'Other list' if shown else 'List'} entries: {rest:,}")


def _described(config: Recognizer) -> str:
    if isinstance(config, Pattern):
        return f"Pattern for {config.type}, score {config.score}: {config.regex}"
    role = ", as a guard" if config.guard else ""
    if isinstance(config, Gliner):
        labels = ", ".join(config.labels)
        return f"GLiNER model {config.model}, threshold {config.threshold}{role}: {labels}"
    return f"Presidio server at {config.url}{role}"


site.add_page(f"{ROUTE}/versions/", Versions, "policy_versions")
site.add_page(f"{ROUTE}/versions/<int:number>/", Version, "policy_version")
