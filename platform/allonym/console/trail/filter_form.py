"""The filters as people type them."""

import builtins
from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import UTC, date, datetime, time, timedelta
from typing import Any

from django import forms
from django.core.exceptions import NON_FIELD_ERRORS
from django.core.validators import MaxValueValidator

from anonymization.engine.entity_types import BUILT_IN
from audit.actions import ACTIONS
from audit.models import AuditLog, LogRow, Masking, Outcome
from audit.queries import NOTHING, OUTSIDE, OWN_FILTERS, VIEWS, Filters, Position, maskings
from tenants.credentials import PREFIX_LENGTH
from tenants.models.base import TIER_CHOICES


def _text(label: str) -> forms.CharField:
    return forms.CharField(label=label, required=False, max_length=255)


def _choice(label: str, choices: Iterable[tuple[Any, str]]) -> forms.ChoiceField:
    return forms.ChoiceField(label=label, required=False, choices=[("", "Any"), *choices])


def day_field(label: str) -> forms.DateField:
    widget = forms.DateInput({"type": "date"}, format="%Y-%m-%d")
    latest = MaxValueValidator(date(9998, 12, 31))
    return forms.DateField(label=label, required=False, widget=widget, validators=[latest])


def period(first: date | None, last: date | None) -> dict[str, Any]:
    """Both days count, in UTC."""
    if first and last and last < first:
        raise forms.ValidationError("The period ends before it begins.")
    return {
        "since": first and datetime.combine(first, time(), UTC),
        "until": last and datetime.combine(last + timedelta(days=1), time(), UTC),
    }


def as_stored(typed: Filters) -> Filters:
    """Spelt as in the trail. A key is cut to its prefix, since exports record their filters."""
    key = typed.actor.removeprefix("key:")
    return replace(
        typed,
        project=typed.project.lower(),
        actor=f"key:{key[:PREFIX_LENGTH]}" if key.startswith("alk_") else typed.actor,
        type=NOTHING if typed.type.lower() == NOTHING else typed.type.upper(),
    )


class FilterForm(forms.Form):
    search = _text("Search")
    view = forms.ChoiceField(required=False, choices=[(name, name) for name in VIEWS])
    since = day_field("From")
    until = day_field("To")
    project = _text("Project")
    actor = _text("Actor or key")
    action = _choice("Action", sorted(ACTIONS.items(), key=lambda action: action[1]))
    privileged = _choice("Privilege", [("yes", "Privileged"), ("no", "Not privileged")])
    tier = _choice("Tier", [(OUTSIDE, "Tiers 2 to 5: outside"), *TIER_CHOICES])
    provider = _text("Provider")
    masking = _choice("Masking", [])
    outcome = _choice("Outcome", Outcome.choices)
    type = _text("Type found")
    request_id = _text("Request")
    end_user = _text("End user")
    reference = _text("Reference")
    resource_type = _text("Kind of thing")
    resource_id = _text("Id of the thing")
    past = _text("Page")

    APART = ("search", "view", "past")  # not among the filters' fields
    # Set by links from other pages, and shown only then.
    LINKED = ("request_id", "resource_type", "resource_id")

    def __init__(self, log: builtins.type[LogRow], data: Mapping[str, Any]) -> None:
        super().__init__(data)
        for other, names in OWN_FILTERS.items():
            for name in names if other is not log else ():
                del self.fields[name]
        labels = dict(Masking.choices) | {Masking.UNMASKED.value: "Unmasked, for any reason"}
        self.fields["masking"] = _choice("Masking", [(m, labels[m]) for m in maskings(log)])
        searched = "Request id, ours or the caller's"
        searched += ", end user or reference" if log is AuditLog else ""
        self.fields["search"].widget.attrs |= {"placeholder": searched, "class": "al-grow"}
        self.fields["search"].widget.attrs["aria-label"] = "Search"
        self.suggestions: dict[str, Mapping[str, str]] = {}
        self.suggest("type", {NOTHING: "Ran and found nothing"} | dict.fromkeys(BUILT_IN, ""))

    def suggest(self, name: str, options: Mapping[str, str]) -> None:
        """Any text is accepted, because the trail also names what has since been deleted."""
        if name in self.fields:
            self.suggestions[name] = options
            self.fields[name].widget.attrs |= {"list": f"{name}-options", "placeholder": "Any"}

    def shown(self) -> list[forms.BoundField]:
        fields = (field for field in self if field.name not in self.APART)
        return [field for field in fields if field.name not in self.LINKED or field.value()]

    def general_errors(self) -> list[str]:
        names = NON_FIELD_ERRORS, *self.APART
        return [str(error) for name in names for error in self.errors.get(name, ())]

    def clean_privileged(self) -> bool | None:
        return {"yes": True, "no": False}.get(self.cleaned_data["privileged"])

    def clean_past(self) -> Position | None:
        try:
            return Position.parse(self.cleaned_data["past"]) if self.cleaned_data["past"] else None
        except ValueError as error:
            raise forms.ValidationError(str(error)) from None

    def clean(self) -> dict[str, Any]:
        given = self.cleaned_data
        return given | period(given.get("since"), given.get("until"))

    def filters(self) -> Filters:
        return as_stored(Filters(**{k: v for k, v in self.cleaned_data.items() if k != "past"}))
