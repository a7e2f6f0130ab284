from typing import ClassVar

from django.contrib.auth.models import User
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django_scopes import ScopedManager

from tenants.models.base import TIER_CHOICES, Configured, Credential, validate_slug


class Tenant(Configured):  # type: ignore[django-manager-missing]
    slug = models.CharField(
        max_length=50,
        unique=True,
        validators=[validate_slug],
        help_text="The tenant's name in commands and in the audit trail. It never changes.",
    )
    name = models.CharField(max_length=200)
    minimum_inference_tier = models.PositiveSmallIntegerField(
        choices=TIER_CHOICES,
        default=5,
        help_text="No project of this tenant reaches a tier with a higher number.",
    )
    retention_days = models.PositiveIntegerField(
        null=True,
        blank=True,
        validators=[MinValueValidator(1), MaxValueValidator(36500)],
        help_text="Audit rows older than this are purged. Empty: they are kept.",
    )
    legal_hold = models.BooleanField(
        default=False, help_text="While this is on, no audit row is purged."
    )

    class Meta:
        ordering = ["slug"]

    def __str__(self) -> str:
        return self.name


class Role(models.TextChoices):
    OWNER = "owner"
    OPERATOR = "operator"
    COMPLIANCE = "compliance"


class Membership(models.Model):
    tenant = models.ForeignKey(Tenant, models.CASCADE, related_name="memberships")
    user = models.ForeignKey(User, models.CASCADE, related_name="memberships")
    role = models.CharField(
        max_length=20,
        choices=Role.choices,
        help_text="Operators configure projects. Owners also manage members and the tenant. "
        "Compliance reads the audit trail and changes nothing.",
    )

    objects: ClassVar[models.Manager["Membership"]] = ScopedManager(tenant="tenant")

    class Meta:
        verbose_name = "member"
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["tenant", "user"], name="one_membership")]

    def __str__(self) -> str:
        return self.user.username


class PersonalToken(Credential):
    """Opens the management API with its user's roles."""

    user = models.ForeignKey(User, models.CASCADE, related_name="personal_tokens")

    class Meta:
        ordering = ["-id"]
