"""Policies in rows.

A version holds its own settings. List entries and recognizer configs are never copied: each row
says in which version it came and in which it went.
"""

from typing import ClassVar

from django.db import models
from django.utils import timezone
from django_scopes import ScopedManager

from tenants.models import Project, Tenant
from tenants.models.base import Configured


class StoredPolicy(Configured):  # type: ignore[django-manager-missing]
    tenant = models.ForeignKey(Tenant, models.CASCADE, related_name="policies")
    name = models.CharField(max_length=100)
    version = models.PositiveIntegerField(default=0, editable=False)  # the live one's number

    objects: ClassVar[models.Manager["StoredPolicy"]] = ScopedManager(tenant="tenant")

    class Meta:
        verbose_name = "policy"
        verbose_name_plural = "policies"
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["tenant", "name"], name="one_policy_name")]

    def __str__(self) -> str:
        return self.name


class PolicyUse(models.Model):
    """Every project has exactly one policy, which other projects of its tenant may share."""

    project = models.OneToOneField(Project, models.CASCADE, related_name="policy_use")
    policy = models.ForeignKey(StoredPolicy, models.RESTRICT, related_name="uses")

    objects: ClassVar[models.Manager["PolicyUse"]] = ScopedManager(tenant="policy__tenant")

    def __str__(self) -> str:
        return f"{self.project} uses {self.policy}"


class PolicyVersion(models.Model):
    """What it reads as never changes. A draft carries the number of the version it builds on."""

    policy = models.ForeignKey(StoredPolicy, models.CASCADE, related_name="versions")
    number = models.PositiveIntegerField()
    settings = models.JSONField(default=dict)
    summary = models.CharField(max_length=500, blank=True)  # holds no list value
    author = models.CharField(max_length=200, blank=True)
    created_at = models.DateTimeField(default=timezone.now)
    is_draft = models.BooleanField(default=False)
    is_open = models.BooleanField(default=False)  # the draft that is being worked on
    encrypted_draft_entries = models.BinaryField(default=b"", blank=True)
    # The draft or older version that this one equals, so that its measurements hold here too.
    same_as = models.ForeignKey("self", models.SET_NULL, null=True, blank=True, related_name="+")

    objects: ClassVar[models.Manager["PolicyVersion"]] = ScopedManager(tenant="policy__tenant")

    class Meta:
        ordering = ["-id"]
        constraints = [
            models.UniqueConstraint(
                fields=["policy", "number"], condition=models.Q(is_draft=False), name="one_number"
            ),
            models.UniqueConstraint(
                fields=["policy"], condition=models.Q(is_open=True), name="one_open_draft"
            ),
        ]

    def __str__(self) -> str:
        return f"draft on version {self.number}" if self.is_draft else f"version {self.number}"


class VersionedRow(models.Model):
    """Part of versions `added_in` up to, but not including, `removed_in`."""

    policy = models.ForeignKey(StoredPolicy, models.CASCADE, related_name="+", db_index=False)
    kind = models.CharField(max_length=10)
    type = models.CharField(max_length=40, blank=True)
    digest = models.CharField(max_length=32)  # a keyed hash, to find equal rows unread
    encrypted = models.BinaryField()
    added_in = models.PositiveIntegerField()
    removed_in = models.PositiveIntegerField(null=True, blank=True)
    from_file = models.BooleanField(default=False)  # a config file removes only what it added

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return f"{self.kind} {self.pk}"


class ListKind(models.TextChoices):
    ALLOW = "allow"
    DENY = "deny"


class ListEntry(VersionedRow):
    objects: ClassVar[models.Manager["ListEntry"]] = ScopedManager(tenant="policy__tenant")

    class Meta:
        verbose_name_plural = "list entries"
        indexes = [models.Index(fields=["policy", "digest"], name="list_entry_digest")]


class RecognizerConfig(VersionedRow):
    """A pattern, a GLiNER model or a Presidio server."""

    objects: ClassVar[models.Manager["RecognizerConfig"]] = ScopedManager(tenant="policy__tenant")

    class Meta:
        indexes = [models.Index(fields=["policy", "digest"], name="recognizer_config_digest")]


class ApprovedModel(models.Model):
    """A GLiNER model that any tenant's operators may use."""

    model = models.CharField(max_length=300, help_text="A model id on the hub, or a folder.")
    revision = models.CharField(max_length=100, blank=True)

    class Meta:
        verbose_name = "approved GLiNER model"
        ordering = ["model", "revision"]
        constraints = [models.UniqueConstraint(fields=["model", "revision"], name="one_approval")]

    def __str__(self) -> str:
        return f"{self.model}@{self.revision}" if self.revision else self.model
