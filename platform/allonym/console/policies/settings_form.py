"""A policy's settings as a form: a table of types, then the options."""

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from django import forms
from django.utils.text import capfirst

from allonym.console.forms import Cards, CheckCards, Section, side_by_side
from anonymization.engine.actions import Action
from anonymization.engine.entity_types import BUILT_IN, PRESETS
from anonymization.engine.policy import DEFAULT_THRESHOLD, Policy
from tenants.models.base import TIER_CHOICES

PRESET_NAMES = {
    "standard": ("Standard", "All the built-in types."),
    "legal-us": ("US legal", "Names, contacts, banks, cases and matters."),
    "swiss": ("Swiss", "Everything but organizations."),
    "code": ("Code", "Secrets and identifiers, but no names."),
}
_ALLOW_PRESETS = {
    "labels": ("Labels", "Pronouns, roles and field labels, such as Sie or Position 2."),
    "jurisdictions": ("Jurisdictions", "Countries, states and cantons."),
    "public_bodies": ("Public bodies", "Courts, regulators and statutes."),
    "technology": ("Technology", "Languages, tools and products."),
    "published_cases": ("Published cases", "Reported decisions, for legal research."),
}
_STYLES = {
    "numbered": ("Numbered", "[PERSON_1]. Keeps a provider's prompt cache warm."),
    "salted": ("Salted", "Different in each request, so that none can be linked."),
    "keyed": ("Keyed", "The same for a value in all of a project's requests."),
}
_UNREADABLE = {
    "refuse": ("Refuse the call", "Nothing is sent."),
    "notice": ("Leave it out", "A notice takes its place."),
    "allow": ("Send it unread", "It leaves as it is, and the trail says so."),
}
_UNKNOWN = {
    "keep": ("Keep it", "It stays in the answer, and is counted."),
    "drop": ("Drop it", "It is taken out of the answer."),
    "refuse": ("End the answer", "The caller gets an error."),
}
ACTION_NAMES = {
    Action.TOKENIZE: "Tokenize",
    Action.PSEUDONYMIZE: "Pseudonymize",
    Action.REDACT: "Redact",
    Action.MASK: "Mask",
    Action.LOCAL_ONLY: "Local only",
    Action.BLOCK: "Block",
    Action.WARN: "Warn",
    Action.OBSERVE: "Observe",
}
_SETTING_NAMES = {
    "preset": "Preset",
    "allow_presets": "Words that stay in clear",
    "apply_at_tiers": "Masked tiers",
    "placeholder_style": "Placeholder style",
}
_DAY = 86400
_DURATIONS = {3600: "1 hour", _DAY: "1 day"} | {
    days * _DAY: f"{days} days" for days in (7, 30, 90, 365)
}

SECTIONS = [
    Section(
        "Words that stay in clear",
        ["allow_presets"],
        "They identify nobody, and an answer often depends on them",
    ),
    Section("Where masking applies", ["apply_at_tiers"], "Other tiers get the text verbatim"),
    Section(
        "Placeholders",
        ["placeholder_style", "instruction", "fuzzy_linking", "unknown_placeholders"],
        "Their style, and how spellings are linked",
        folded=True,
    ),
    Section(
        "Attachments and memory",
        ["unreadable_content", "memory_ttl_seconds", "ticket_ttl_seconds"],
        "Images, conversations and tickets",
        folded=True,
    ),
]


def _cards(label: str, options: Mapping[str, tuple[str, str]], many: bool = False) -> forms.Field:
    choices = [(value, name) for value, (name, _) in options.items()]
    meanings = {value: meaning for value, (_, meaning) in options.items()}
    if many:
        widget = CheckCards(meanings, "wide")
        return forms.MultipleChoiceField(
            label=label, choices=choices, widget=widget, required=False
        )
    return forms.ChoiceField(label=label, choices=choices, widget=Cards(meanings, "narrow"))


class TypeRow(NamedTuple):
    name: str
    meaning: str
    switch: forms.BoundField
    threshold: forms.BoundField
    action: forms.BoundField


class SettingsForm(forms.Form):
    seen_version = forms.IntegerField(widget=forms.HiddenInput, min_value=1)
    preset = _cards("Start from a preset", PRESET_NAMES)
    allow_presets = _cards("Leave alone", _ALLOW_PRESETS, many=True)
    apply_at_tiers = forms.TypedMultipleChoiceField(
        label="Mask text that goes to",
        choices=TIER_CHOICES,
        coerce=int,
        required=False,
        widget=CheckCards(),
    )
    placeholder_style = _cards("Style", _STYLES)
    instruction = forms.BooleanField(
        label="Tell the model about placeholders",
        required=False,
        help_text="Adds a short instruction to copy them unchanged.",
    )
    fuzzy_linking = forms.BooleanField(
        label="Link misspelt names",
        required=False,
        help_text="Takes two names that differ by a typo for one person.",
    )
    unknown_placeholders = _cards("When the model invents a placeholder", _UNKNOWN)
    unreadable_content = _cards("An image, or a file that cannot be read", _UNREADABLE)
    memory_ttl_seconds = forms.TypedChoiceField(
        label="Remember conversations for",
        coerce=int,
        empty_value=None,
        required=False,
        help_text="Keeps a thread's placeholders, encrypted, so that they keep their meaning.",
    )
    ticket_ttl_seconds = forms.TypedChoiceField(
        label="Tickets last for",
        coerce=int,
        help_text="A ticket from /v1/anonymize restores its text until then.",
    )

    def __init__(self, *, policy: Policy, own_types: Collection[str], **options: Any) -> None:
        super().__init__(**options)
        self.options = [name for name in self.fields if name in Policy.model_fields]
        self.initial.update({name: getattr(policy, name) for name in self.options})
        self.initial["allow_presets"] = list(policy.allow_presets)
        self.initial["apply_at_tiers"] = list(policy.apply_at_tiers)
        self._offer_durations("ticket_ttl_seconds", policy.ticket_ttl_seconds, {})
        self._offer_durations("memory_ttl_seconds", policy.memory_ttl_seconds, {"": "Not at all"})
        side_by_side(self, "memory_ttl_seconds", "ticket_ttl_seconds")
        named = {*own_types, *policy.types, *policy.thresholds, *policy.actions}
        self.types = [*BUILT_IN, *sorted(named - set(BUILT_IN))]
        for name in self.types:
            self._add_type(name, policy)

    def _offer_durations(self, name: str, present: int | None, first: dict[str, str]) -> None:
        own = {present: f"{present} seconds"} if present else {}
        choices = [*first.items(), *sorted((own | _DURATIONS).items())]
        self.fields[name].choices = choices  # type: ignore[attr-defined]

    def _add_type(self, name: str, policy: Policy) -> None:
        threshold = {"placeholder": DEFAULT_THRESHOLD, "aria-label": f"Threshold for {name}"}
        self.fields[f"on_{name}"] = forms.BooleanField(
            required=False,
            initial=policy.types.get(name, _on_by_preset(name, policy.preset)),
            widget=forms.CheckboxInput({"data-type": name in BUILT_IN and name}),
        )
        self.fields[f"threshold_{name}"] = forms.FloatField(
            required=False,
            min_value=0,
            max_value=1,
            initial=policy.thresholds.get(name),
            widget=forms.NumberInput(threshold),
        )
        self.fields[f"action_{name}"] = forms.ChoiceField(
            choices=list(ACTION_NAMES.items()),
            initial=policy.action(name),
            widget=forms.Select({"aria-label": f"Action for {name}"}),
        )

    def type_rows(self) -> list[TypeRow]:
        return [
            TypeRow(
                name,
                BUILT_IN.get(name, "From your own lists or recognizers"),
                *(self[f"{column}_{name}"] for column in ("on", "threshold", "action")),
            )
            for name in self.types
        ]

    def action_meanings(self) -> list[tuple[str, Action, str]]:
        return [(name, action, capfirst(action.meaning)) for action, name in ACTION_NAMES.items()]

    def settings(self) -> dict[str, Any]:
        """In a config file's shape. Of the types, only what differs from the defaults."""
        data = self.cleaned_data
        on, thresholds, actions = (
            {name: data[f"{column}_{name}"] for name in self.types}
            for column in ("on", "threshold", "action")
        )
        return {name: data[name] for name in self.options} | {
            "types": {n: v for n, v in on.items() if v != _on_by_preset(n, data["preset"])},
            "thresholds": {n: v for n, v in thresholds.items() if v is not None},
            "actions": {n: v for n, v in actions.items() if v != Action.TOKENIZE},
        }


def _on_by_preset(name: str, preset: str) -> bool:
    return name in PRESETS[preset] or name not in BUILT_IN


def describe_setting(key: str, before: Any, after: Any) -> str:
    """A changed setting in the form's own words. A type's has a key such as `actions.PERSON`."""
    name, _, entity_type = key.partition(".")
    per_type = {"types": "Detection of", "thresholds": "Threshold for", "actions": "Action for"}
    label = f"{per_type[name]} {entity_type}" if entity_type else _SETTING_NAMES.get(name)
    label = label or str(SettingsForm.base_fields[name].label)
    return f"{label}: {_in_words(name, before)} → {_in_words(name, after)}"


def _in_words(name: str, value: Any) -> str:
    if value is None:
        unset = {"types": "as the preset", "thresholds": str(DEFAULT_THRESHOLD)}
        return _in_words(name, Action.TOKENIZE) if name == "actions" else unset.get(name, "off")
    if isinstance(value, bool):
        return "on" if value else "off"
    if isinstance(value, list):
        return ", ".join(_in_words(name, item) for item in value) or "none"
    if name.endswith("_seconds"):
        return _DURATIONS.get(value, f"{value} seconds")
    return ACTION_NAMES[value].lower() if name == "actions" else str(value).replace("_", " ")
