"""A form for each kind of recognizer."""

from typing import Any

from django import forms

from allonym.console.forms import Lines, side_by_side
from allonym.console.policies.base import TypeField, type_name
from anonymization.engine.policy import Gliner, Pattern, RemoteAnalyzer
from anonymization.models import ApprovedModel
from anonymization.policies.checks import parsed
from anonymization.policies.versions import Recognizer


def _score(label: str, help_text: str) -> forms.FloatField:
    return forms.FloatField(label=label, min_value=0, max_value=1, help_text=help_text)


def _guard() -> forms.BooleanField:
    return forms.BooleanField(
        label="Use it as a guard",
        required=False,
        help_text="It then reads the masked text, and anything that it finds refuses the call.",
    )


class RecognizerForm(forms.Form):
    value_class: type[Recognizer]
    noun: str

    def __init__(self, *, config: Recognizer | None, platform_admin: bool, **options: Any) -> None:
        super().__init__(**options)
        fields = self.value_class.model_fields
        defaults = {
            name: field.default for name, field in fields.items() if not field.is_required()
        }
        self.initial = defaults | (dict(config) if config else {})
        self.arrange(platform_admin)

    def arrange(self, platform_admin: bool) -> None:
        raise NotImplementedError

    def config(self) -> Recognizer:
        config: Recognizer = parsed(self.value_class, self.cleaned_data)
        return config


class PatternForm(RecognizerForm):
    value_class, noun = Pattern, "pattern"

    type = TypeField(help_text="A built-in type, or a new one such as CLIENT_CODE.")
    score = _score("Score", "A find counts from its type's threshold upwards.")
    regex = forms.CharField(
        label="Regular expression",
        max_length=2000,
        strip=False,
        help_text="Python's syntax. A group named value, (?P<value>…), masks only that part.",
        widget=forms.TextInput(
            {
                "class": "al-mono",
                "placeholder": r"\bCL-\d{5}\b",
                "spellcheck": "false",
                "autocomplete": "off",
            }
        ),
    )
    examples = Lines(
        label="It must match",
        required=False,
        placeholder="CL-20417",
        help_text="One on each line. They are checked on every save.",
    )
    near_misses = Lines(label="It must not match", required=False, placeholder="CL-2041")

    def arrange(self, platform_admin: bool) -> None:
        side_by_side(self, "type", "score", "examples", "near_misses")


class GlinerForm(RecognizerForm):
    value_class, noun = Gliner, "GLiNER model"

    model = forms.CharField(max_length=300, help_text="Its id on the model hub, or a folder.")
    revision = forms.CharField(max_length=100, required=False, help_text="A commit, to pin it.")
    labels = Lines(
        rows=4,
        placeholder="medical condition = CONDITION",
        help_text="On each line, what to look for in plain words, then = and its type.",
    )
    threshold = _score("Threshold", "Lower finds more, and more that is wrong.")
    guard = _guard()

    def arrange(self, platform_admin: bool) -> None:
        labels = self.initial.get("labels", {})
        self.initial["labels"] = [f"{label} = {name}" for label, name in labels.items()]
        self.approved = {str(model): model for model in ApprovedModel.objects.all()}
        if platform_admin:
            side_by_side(self, "model", "revision")
            return
        del self.fields["revision"]
        chosen = ApprovedModel(model=self.initial["model"], revision=self.initial["revision"])
        self.initial["model"] = str(chosen)
        self.fields["model"] = forms.ChoiceField(
            choices=[(name, name) for name in self.approved],
            help_text="A platform administrator chooses which models may load.",
        )

    def clean_labels(self) -> dict[str, str]:
        """A label with no type is its own."""
        pairs = (line.partition("=") for line in self.cleaned_data["labels"])
        return {label.strip(): type_name(name or label) for label, _, name in pairs}

    def config(self) -> Recognizer:
        if "revision" not in self.fields:
            chosen = self.approved[self.cleaned_data["model"]]
            self.cleaned_data |= {"model": chosen.model, "revision": chosen.revision}
        return super().config()


class PresidioForm(RecognizerForm):
    value_class, noun = RemoteAnalyzer, "Presidio server"

    url = forms.CharField(
        label="Address",
        max_length=500,
        help_text="It sees raw text, so keep it inside your deployment.",
        widget=forms.TextInput({"placeholder": "http://presidio-analyzer:3000"}),
    )
    key = forms.CharField(
        label="Shared key",
        required=False,
        help_text="It is stored encrypted. Empty: the stored one stays, if the address does.",
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
    )
    language = forms.CharField(max_length=10)
    guard = _guard()

    def arrange(self, platform_admin: bool) -> None:
        self.initial["key"] = ""
        side_by_side(self, "key", "language")


FORMS: dict[str, type[RecognizerForm]] = {
    "pattern": PatternForm,
    "gliner": GlinerForm,
    "presidio": PresidioForm,
}
