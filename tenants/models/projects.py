from typing import ClassVar

from django.db import models
from django_scopes import ScopedManager

from tenants.models.base import (
    TIER_CHOICES,
    Configured,
    Credential,
    RateLimited,
    validate_header_name,
    validate_slug,
)
from tenants.models.tenants import Tenant

DEFAULT_FLOOR = 4


class Project(Configured, RateLimited):  # type: ignore[django-manager-missing]
    tenant = models.ForeignKey(Tenant, models.CASCADE, related_name="projects")
    slug = models.CharField(
        max_length=50,
        validators=[validate_slug],
        help_text="The project's name in commands and in the audit trail. It never changes.",
    )
    name = models.CharField(max_length=200, blank=True)
    privileged = models.BooleanField(
        default=False,
        help_text="Its text is never rewritten, so it stays on tier 1 unless you say otherwise.",
    )
    minimum_inference_tier = models.PositiveSmallIntegerField(
        choices=TIER_CHOICES,
        null=True,
        blank=True,
        help_text="Requests may reach this tier and those with a lower number. "
        "Empty: tier 1 for a privileged project, otherwise tier 4.",
    )
    acknowledge_verbatim_tier = models.PositiveSmallIntegerField(
        choices=TIER_CHOICES,
        null=True,
        blank=True,
        help_text="A privileged project that may leave tier 1 sends its text there unmasked. "
        "Repeat its minimum tier here to accept that.",
    )
    allowed_locations = models.JSONField(
        default=list, blank=True, help_text="Where its providers may be hosted. Empty: anywhere."
    )
    allow_opt_out = models.BooleanField(
        default=False, help_text="Callers may switch masking off for a request or a message."
    )
    end_user_header = models.CharField(
        max_length=100,
        blank=True,
        validators=[validate_header_name],
        help_text="The request header that says who is asking, such as X-OpenWebUI-User-Id. "
        "It goes into the audit trail and is never forwarded.",
    )
    reference_header = models.CharField(
        max_length=100,
        blank=True,
        validators=[validate_header_name],
        help_text="The request header that says what for, such as a matter or a ticket.",
    )

    objects: ClassVar[models.Manager["Project"]] = ScopedManager(tenant="tenant")

    class Meta:
        ordering = ["slug"]
        constraints = [models.UniqueConstraint(fields=["tenant", "slug"], name="one_project_slug")]

    def __str__(self) -> str:
        return self.name or self.slug

    @property
    def floor(self) -> int:
        """The project's own floor; the tenant's may be stricter."""
        return self.minimum_inference_tier or (1 if self.privileged else DEFAULT_FLOOR)

    @property
    def path(self) -> str:
        return f"{self.tenant.slug}/{self.slug}"


class ApiKey(Credential, RateLimited):
    project = models.ForeignKey(Project, models.CASCADE, related_name="keys")

    objects: ClassVar[models.Manager["ApiKey"]] = ScopedManager(tenant="project__tenant")

    class Meta:
        verbose_name = "API key"
        ordering = ["-id"]
