"""The two logs. Tenants, projects and users are plain text, so a row outlives them all.

Each log has one wide index that holds every column people filter on, in time order. Any mix of
filters is answered from it alone, and an insert only appends to it.
"""

from typing import Any, NoReturn

from django.db import models
from django.utils import timezone

from audit.actions import CALLS


class Outcome(models.TextChoices):
    COMPLETED = "completed", "Completed"
    REFUSED = "refused", "Refused"
    PROVIDER_ERROR = "provider_error", "Provider error"
    PROVIDER_UNAVAILABLE = "provider_unavailable", "Provider unavailable"
    INTERRUPTED = "interrupted", "Stream broke"
    CLIENT_DISCONNECTED = "client_disconnected", "Client hung up"


class Masking(models.TextChoices):
    """How an attempt's text went out."""

    MASKED = "masked", "Masked"
    OPT_OUT_MESSAGE = "opt_out_message", "Partly unmasked: the caller exempted some text"
    UNSCANNED = "unscanned", "Partly unmasked: an attachment was not scanned"
    PRIVILEGED = "privileged", "Unmasked: privileged"
    TIER = "tier_not_masked", "Unmasked: the policy does not mask this tier"
    OPT_OUT = "opt_out", "Unmasked: the caller opted out"
    UNMASKED = "unmasked", "Unmasked: no reason recorded"


def _when_filled(column: str, name: str) -> models.Index:
    return models.Index(
        fields=[column, "timestamp"], condition=~models.Q(**{column: ""}), name=name
    )


class LogRow(models.Model):
    timestamp = models.DateTimeField(default=timezone.now)
    tenant = models.TextField(default="", help_text="Empty for the platform's own events.")
    project = models.TextField(default="")
    actor = models.TextField(default="")
    request_id = models.TextField(default="")
    caller_request_id = models.TextField(default="")
    privilege_marked = models.BooleanField(default=False)
    routed_inference_tier = models.SmallIntegerField(null=True)
    routed_provider = models.TextField(default="")
    details = models.JSONField(default=dict)
    mac = models.TextField(default="", help_text="The encoding's version and the row's HMAC.")

    class Meta:
        abstract = True

    def save(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise TypeError("Rows are added by audit.record.record or audit.writer.submit.")


class AuditLog(LogRow):
    end_user = models.TextField(default="")
    reference = models.TextField(default="")
    action = models.TextField(default="")
    resource_type = models.TextField(default="")
    resource_id = models.TextField(default="")
    privilege_basis = models.TextField(default="")
    ip_address = models.TextField(default="")
    user_agent = models.TextField(default="")
    masking = models.TextField(
        default="", choices=Masking, help_text="Worked out from an attempt's details."
    )

    class Meta:
        db_table = "audit_log"
        verbose_name = "audit event"
        verbose_name_plural = "audit log"
        default_permissions = ()
        indexes = [
            models.Index(
                fields=[
                    *("tenant", "timestamp", "id", "routed_inference_tier", "privilege_marked"),
                    *("project", "action", "masking", "routed_provider", "actor"),
                ],
                name="audit_log_filters",
            ),
            models.Index(
                fields=["tenant", "timestamp", "id"],
                condition=~models.Q(action__in=CALLS),
                name="audit_log_events",
            ),
            models.Index(fields=["request_id"], name="audit_log_request"),
            _when_filled("caller_request_id", "audit_log_caller_request"),
            _when_filled("resource_id", "audit_log_resource"),
            _when_filled("end_user", "audit_log_end_user"),
            _when_filled("reference", "audit_log_reference"),
        ]

    def __str__(self) -> str:
        return f"audit_log row {self.pk}"


class RoutingLog(LogRow):
    attempt = models.SmallIntegerField(default=1)
    dialect = models.TextField(default="")
    requested_model = models.TextField(default="")
    routed_model = models.TextField(default="")
    floor = models.SmallIntegerField(null=True)
    floor_source = models.TextField(default="")
    provider_location = models.TextField(default="")
    provider_legal_entity = models.TextField(default="")
    provider_country = models.TextField(default="")
    provider_retention_terms = models.TextField(default="")
    anonymization_applied = models.BooleanField(default=False)
    skip_reason = models.TextField(default="")
    policy_version = models.IntegerField(null=True)
    entity_counts = models.JSONField(default=dict)
    types_found = models.TextField(
        default="", help_text="The keys of entity_counts, each between commas."
    )
    findings = models.JSONField(default=list)
    placeholders_restored = models.IntegerField(default=0)
    placeholders_repaired = models.IntegerField(default=0)
    placeholders_unknown = models.IntegerField(default=0)
    refused = models.BooleanField(default=False)
    refusal_reason = models.TextField(default="")
    outcome = models.TextField(default="", choices=Outcome)
    tokens_in = models.IntegerField(null=True)
    tokens_out = models.IntegerField(null=True)
    cost_estimate = models.DecimalField(max_digits=15, decimal_places=8, null=True)
    latency_ms = models.FloatField(null=True)
    detection_ms = models.FloatField(null=True)

    class Meta:
        db_table = "inference_routing_log"
        verbose_name = "routing record"
        verbose_name_plural = "routing log"
        default_permissions = ()
        indexes = [
            models.Index(
                fields=[
                    *("tenant", "timestamp", "id", "routed_inference_tier", "privilege_marked"),
                    *("anonymization_applied", "project", "outcome", "skip_reason"),
                    *("routed_provider", "actor", "types_found"),
                ],
                name="routing_log_filters",
            ),
            models.Index(fields=["request_id"], name="routing_log_request"),
            _when_filled("caller_request_id", "routing_log_caller_request"),
        ]

    def __str__(self) -> str:
        return f"inference_routing_log row {self.pk}"


LOGS: dict[str, type[AuditLog] | type[RoutingLog]] = {
    "audit_log": AuditLog,
    "inference_routing_log": RoutingLog,
}
