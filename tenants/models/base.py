"""Fields that several models share."""

from django.core.validators import MaxValueValidator, MinValueValidator, RegexValidator
from django.db import models
from django.utils import timezone

from tenants.tiers import TIERS

TIER_CHOICES = [(tier, f"Tier {tier}: {meaning}") for tier, meaning in TIERS.items()]

validate_slug = RegexValidator(
    r"\A[a-z0-9][a-z0-9_-]*\Z", "Use lower-case letters, digits, hyphens and underscores."
)
validate_header_name = RegexValidator(
    r"\A[A-Za-z0-9][A-Za-z0-9_-]*\Z", "A header's name has only letters, digits and hyphens."
)
RATE_RANGE = [MinValueValidator(1), MaxValueValidator(2_000_000_000)]


class Configured(models.Model):
    """What a config file can describe."""

    created_at = models.DateTimeField(default=timezone.now, editable=False)
    # The keys that a file last set. One that the file then drops returns to its default,
    # while what people set in the admin stays.
    applied_keys = models.JSONField(default=list, blank=True, editable=False)

    class Meta:
        abstract = True


class RateLimited(models.Model):
    requests_per_minute = models.PositiveIntegerField(
        null=True, blank=True, validators=RATE_RANGE, help_text="Empty: no limit."
    )
    tokens_per_minute = models.PositiveIntegerField(
        null=True, blank=True, validators=RATE_RANGE, help_text="Empty: no limit."
    )

    class Meta:
        abstract = True


class Credential(models.Model):
    """A secret that is shown once, and kept as a lookup prefix and a keyed hash."""

    name = models.CharField(max_length=100, blank=True, help_text="What it is used for.")
    prefix = models.CharField(max_length=16, unique=True, editable=False)
    digest = models.CharField(max_length=64, editable=False)
    created_at = models.DateTimeField(default=timezone.now, editable=False)
    expires_at = models.DateTimeField(null=True, blank=True, help_text="Empty: never.")
    revoked_at = models.DateTimeField(null=True, blank=True, editable=False)
    last_used_at = models.DateTimeField(null=True, blank=True, editable=False)

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return f"{self.name} ({self.prefix})" if self.name else self.prefix

    @property
    def status(self) -> str:
        if self.revoked_at:
            return "revoked"
        return "expired" if self.expires_at and self.expires_at <= timezone.now() else "active"
