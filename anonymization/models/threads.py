"""Conversation memory. Thread and response ids are kept only as keyed hashes."""

from typing import ClassVar

from django.db import models
from django.utils import timezone
from django_scopes import ScopedManager

from tenants.models import Project


class Thread(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="threads")
    digest = models.CharField(max_length=40, unique=True)
    size = models.PositiveIntegerField("placeholders", default=0)
    numbers_above = models.BigIntegerField(default=0)  # the numbers of an earlier life stay unused
    highest_number = models.BigIntegerField(default=0)
    created_at = models.DateTimeField(default=timezone.now)
    expires_at = models.DateTimeField(db_index=True)

    objects: ClassVar[models.Manager["Thread"]] = ScopedManager(tenant="project__tenant")

    def __str__(self) -> str:
        return f"thread {self.digest[:12]}"


class ThreadEntries(models.Model):
    """The entries that one message added to its thread's mapping."""

    thread = models.ForeignKey(Thread, models.CASCADE, related_name="+", db_index=False)
    position = models.PositiveIntegerField()  # of the first among the thread's entries
    encrypted = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["thread", "position"], name="one_position")]

    def __str__(self) -> str:
        return f"entries from {self.position}"


class ThreadResponse(models.Model):
    """A response that a later request may name as its `previous_response_id`."""

    thread = models.ForeignKey(Thread, models.CASCADE, related_name="+")
    digest = models.CharField(max_length=40)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["digest", "thread"], name="one_response")]

    def __str__(self) -> str:
        return f"response {self.digest[:12]}"
