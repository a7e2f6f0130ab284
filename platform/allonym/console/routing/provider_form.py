from typing import Any, NamedTuple

from django import forms

from allonym.console.forms import CheckCards, Lines, Section, side_by_side, tier_field
from tenants.models import Provider
from tenants.models.base import TIER_CHOICES
from tenants.models.providers import DIALECT_CHOICES, LOCATION_CHOICES
from tenants.providers import credential_of
from tenants.routing import ECHO_URL


class Service(NamedTuple):
    """What to fill in for a well-known service. The tier is always the operator's own choice."""

    label: str
    base_url: str
    speaks: tuple[str, ...]
    auth_header: str = ""
    private: bool = False


_OPENAI = ("chat", "responses", "embeddings")
SERVICES = {
    "openai": Service("OpenAI", "https://api.openai.com/v1", _OPENAI),
    "anthropic": Service("Anthropic", "https://api.anthropic.com/v1", ("messages",)),
    "azure": Service(
        "Azure OpenAI", "https://YOUR-RESOURCE.openai.azure.com/openai/v1", _OPENAI, "api-key"
    ),
    "mistral": Service("Mistral", "https://api.mistral.ai/v1", ("chat", "embeddings")),
    "ollama": Service("Ollama", "http://localhost:11434/v1", _OPENAI, private=True),
    "echo": Service("Echo, to try it out", ECHO_URL, ("chat",)),
}

SECTIONS = [
    Section("Connection", ["name", "base_url", "api_key", "remove_api_key", "speaks", "shared"]),
    Section("Where the text goes", ["tier", "location"]),
    Section(
        "Contract",
        ["legal_entity", "country", "retention_terms"],
        "Copied into the audit trail of each call",
        folded=True,
    ),
    Section(
        "Advanced",
        ["api_key_env", "auth_header", "timeout_seconds", "query", "ca_bundle"],
        "Headers, query parameters, certificates",
        folded=True,
    ),
]
_SENSITIVE = ("api_key", "remove_api_key", "api_key_env", "query", "ca_bundle")


def shared_field() -> forms.BooleanField:
    return forms.BooleanField(
        label="Share with all tenants",
        required=False,
        help_text="Every tenant can then use it, and only platform administrators can change it.",
    )


class ProviderForm(forms.ModelForm):  # type: ignore[type-arg]
    # A refused form shows what was just typed, so that confirming a risk does not drop the key.
    api_key = forms.CharField(
        label="API key",
        required=False,
        help_text="It is stored encrypted, and never shown again.",
        widget=forms.PasswordInput({"autocomplete": "new-password"}, render_value=True),
    )
    remove_api_key = forms.BooleanField(label="Remove the stored key", required=False)
    tier = tier_field("Tier", "Your contract decides this. It is never guessed from the address.")
    location = forms.ChoiceField(
        label="Hosted in",
        required=False,
        choices=[("", "Anywhere, or local for tier 1"), *LOCATION_CHOICES[1:-1]],
        help_text="A project can be held to certain locations.",
    )
    speaks = forms.MultipleChoiceField(
        label="Endpoints that it speaks",
        choices=DIALECT_CHOICES,
        widget=CheckCards(columns="narrow"),
    )
    query = Lines(
        label="Query parameters",
        required=False,
        rows=2,
        placeholder="api-version=2024-10-21",
        help_text="One name=value on each line. They are added to every call.",
    )
    shared = shared_field()

    class Meta:
        model = Provider
        fields = [
            *("name", "base_url", "tier", "location", "speaks", "api_key_env", "auth_header"),
            *("timeout_seconds", "query", "ca_bundle", "legal_entity", "country"),
            "retention_terms",
        ]
        labels = {"timeout_seconds": "Time-out (seconds)", "auth_header": "Key header"}
        widgets = {"ca_bundle": forms.Textarea({"rows": 3, "class": "al-mono"})}

    def __init__(self, *, platform_admin: bool, editable: bool, **options: Any) -> None:
        super().__init__(**options)
        provider: Provider = self.instance
        self.initial["query"] = [f"{name}={value}" for name, value in provider.query.items()]
        if provider.location in ("local", "global"):
            self.initial["location"] = ""
        if provider.has_api_key:
            self.fields["api_key"].widget.attrs["placeholder"] = "Stored. Type to replace it."
        if provider.api_key_env:
            state = "is set" if credential_of(provider) else "is not set, so no call is sent"
            self.fields["api_key"].help_text = (
                f"It is read from the server's variable {provider.api_key_env}, which {state}. "
                "To type one here, clear the variable under Advanced."
            )
        if not platform_admin and provider.tier != 1:
            self.fields["tier"].choices = TIER_CHOICES[1:]  # type: ignore[attr-defined]
            self.fields["tier"].help_text += " Only a platform administrator can declare tier 1."
        unwanted = {
            "shared": provider.pk or not platform_admin,
            "remove_api_key": not provider.has_api_key,
            "api_key_env": not (platform_admin or provider.api_key_env),
            "base_url": not editable and provider.tenant_id is None,
        }
        for name in list(self.fields):
            if unwanted.get(name) or (not editable and name in _SENSITIVE):
                del self.fields[name]
        side_by_side(self, "name", "base_url", "auth_header", "timeout_seconds")
        side_by_side(self, "legal_entity", "country")

    def clean_query(self) -> dict[str, str]:
        pairs = [line.partition("=") for line in self.cleaned_data["query"]]
        if not all(name.strip() and sign for name, sign, _ in pairs):
            raise forms.ValidationError("Write each line as name=value.")
        return {name.strip(): value.strip() for name, _, value in pairs}

    @property
    def new_api_key(self) -> str | None:
        """As `save_provider` takes it."""
        removed = "" if self.cleaned_data.get("remove_api_key") else None
        return self.cleaned_data["api_key"] or removed
