from decimal import Decimal
from typing import ClassVar

from django.core.validators import MaxValueValidator, MinValueValidator, RegexValidator
from django.db import models
from django_scopes import ScopedManager

from tenants.models.base import TIER_CHOICES, Configured, validate_header_name
from tenants.models.tenants import Tenant

LOCATION_CHOICES = [
    ("local", "Local"),
    ("swiss_cloud", "Swiss cloud"),
    ("eu", "European Union"),
    ("global", "Global"),
]
DIALECT_CHOICES = [
    ("chat", "Chat Completions"),
    ("responses", "Responses"),
    ("embeddings", "Embeddings"),
    ("messages", "Anthropic Messages"),
]

# A provider's name is sent in a response header.
validate_provider_name = RegexValidator(
    r"\A[A-Za-z0-9]([A-Za-z0-9._ -]*[A-Za-z0-9])?\Z",
    "Use the letters A to Z, digits, spaces, dots, hyphens and underscores.",
)
validate_model_name = RegexValidator(
    r"\A[A-Za-z0-9*@][A-Za-z0-9*@._:/+=-]*\Z",
    "Use the letters A to Z, digits and . _ : / + = @ - with no spaces.",
)
validate_variable_name = RegexValidator(
    r"\A[A-Za-z_][A-Za-z0-9_]*\Z", "Give the name of an environment variable, never the key."
)


def default_dialects() -> list[str]:
    return ["chat"]


def unique_names(model: str) -> list[models.BaseConstraint]:
    shared = models.Q(tenant__isnull=True)
    return [
        models.UniqueConstraint(fields=["tenant", "name"], name=f"one_own_{model}_name"),
        models.UniqueConstraint(fields=["name"], condition=shared, name=f"one_shared_{model}_name"),
    ]


class Provider(Configured):
    """A tenant's own or, with no tenant, shared by all."""

    tenant = models.ForeignKey(
        Tenant, models.CASCADE, null=True, blank=True, related_name="providers"
    )
    name = models.CharField(max_length=64, validators=[validate_provider_name])
    base_url = models.CharField(
        "base URL",
        max_length=500,
        help_text="Such as https://api.openai.com/v1. Each dialect's path is appended.",
    )
    tier = models.PositiveSmallIntegerField(
        choices=TIER_CHOICES, help_text="Where the text goes. It is never guessed from the address."
    )
    location = models.CharField(
        max_length=20,
        choices=LOCATION_CHOICES,
        blank=True,
        help_text="Where it is hosted. Empty: local for tier 1, otherwise global.",
    )
    speaks = models.JSONField(default=default_dialects, blank=True)
    api_key_env = models.CharField(
        "API key variable",
        max_length=100,
        blank=True,
        validators=[validate_variable_name],
        help_text="The server's environment variable that holds the key.",
    )
    encrypted_api_key = models.BinaryField(default=b"", blank=True)
    auth_header = models.CharField(
        max_length=100,
        blank=True,
        validators=[validate_header_name],
        help_text="The header that carries the key, such as api-key for Azure OpenAI. "
        "Empty: the dialect's own.",
    )
    query = models.JSONField(
        "query parameters",
        default=dict,
        blank=True,
        help_text="Added to every call, such as api-version.",
    )
    ca_bundle = models.TextField(
        "CA bundle",
        max_length=500_000,
        blank=True,
        help_text="PEM certificates to trust in place of the system's.",
    )
    timeout_seconds = models.PositiveIntegerField(
        default=300,
        validators=[MinValueValidator(1), MaxValueValidator(3600)],
        help_text="How long it may stay silent.",
    )
    private_address_allowed = models.BooleanField(default=False, editable=False)
    legal_entity = models.CharField(max_length=200, blank=True)
    country = models.CharField(max_length=100, blank=True)
    retention_terms = models.CharField(max_length=500, blank=True)

    objects: ClassVar[models.Manager["Provider"]] = ScopedManager(tenant="tenant")

    class Meta:
        ordering = ["name", "id"]
        constraints = unique_names("provider")

    def __str__(self) -> str:
        return self.name

    @property
    def has_api_key(self) -> bool:
        return bool(self.encrypted_api_key)

    def set_tier(self, tier: int) -> None:
        """A location that cannot go with the new tier returns to its default."""
        if (tier == 1) != (self.location == "local"):
            self.location = ""
        self.tier = tier


class ModelRoute(models.Model):
    """A model name that callers ask for. A tenant's own hides a shared one of the same name."""

    tenant = models.ForeignKey(Tenant, models.CASCADE, null=True, blank=True, related_name="routes")
    name = models.CharField(
        max_length=200,
        validators=[validate_model_name],
        help_text="What callers give as the model. * matches anything, as in claude-*.",
    )

    objects: ClassVar[models.Manager["ModelRoute"]] = ScopedManager(tenant="tenant")

    class Meta:
        ordering = ["name", "id"]
        constraints = unique_names("route")

    def __str__(self) -> str:
        return self.name


def price_field() -> "models.DecimalField[Decimal | None, Decimal | None]":
    return models.DecimalField(
        max_digits=12,
        decimal_places=6,
        null=True,
        blank=True,
        validators=[MinValueValidator(0)],
        help_text="Per million tokens.",
    )


class RouteTarget(models.Model):
    """A route's first choice or one of its fallbacks. It is reached only through its route."""

    route = models.ForeignKey(ModelRoute, models.CASCADE, related_name="targets")
    position = models.PositiveSmallIntegerField(default=0, editable=False)
    provider = models.ForeignKey(Provider, models.RESTRICT, related_name="targets")
    model = models.CharField(
        max_length=200,
        blank=True,
        help_text="The provider's name for the model. Empty: the name that the caller gave.",
    )
    input_price = price_field()
    output_price = price_field()

    class Meta:
        verbose_name = "target"
        ordering = ["position"]

    def __str__(self) -> str:
        return f"{self.provider.name}: {self.model}" if self.model else self.provider.name
