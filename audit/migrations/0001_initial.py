import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Seal",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("version", models.SmallIntegerField(default=1)),
                ("tenant", models.TextField()),
                ("sequence", models.BigIntegerField()),
                ("sealed_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "previous",
                    models.TextField(default="", help_text="The digest of the seal before."),
                ),
                ("log", models.TextField(default="", help_text="Empty in the record of a purge.")),
                ("row_count", models.IntegerField(default=0)),
                ("first_id", models.BigIntegerField(null=True)),
                ("last_id", models.BigIntegerField(null=True)),
                (
                    "newest",
                    models.DateTimeField(
                        help_text="The latest timestamp among the rows.", null=True
                    ),
                ),
                ("members_digest", models.TextField(default="")),
                ("purged_from", models.BigIntegerField(null=True)),
                ("purged_through", models.BigIntegerField(null=True)),
                ("signature", models.TextField(default="")),
            ],
            options={
                "db_table": "audit_seal",
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Unsealed",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "tenant",
                        "log",
                        "row_id",
                        blank=True,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("tenant", models.TextField()),
                ("log", models.TextField()),
                ("row_id", models.BigIntegerField()),
                (
                    "rejected",
                    models.BooleanField(
                        db_default=False,
                        help_text="The row was gone, or failed its HMAC, when its turn came.",
                    ),
                ),
            ],
            options={
                "db_table": "audit_unsealed",
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Verification",
            fields=[
                ("tenant", models.TextField(primary_key=True, serialize=False)),
                ("checked", models.BigIntegerField(default=0)),
                (
                    "total",
                    models.BigIntegerField(
                        help_text="Unknown until a worker has begun.", null=True
                    ),
                ),
                ("updated_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
            options={
                "db_table": "audit_verification",
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="AuditLog",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("timestamp", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "tenant",
                    models.TextField(default="", help_text="Empty for the platform's own events."),
                ),
                ("project", models.TextField(default="")),
                ("actor", models.TextField(default="")),
                ("request_id", models.TextField(default="")),
                ("caller_request_id", models.TextField(default="")),
                ("privilege_marked", models.BooleanField(default=False)),
                ("routed_inference_tier", models.SmallIntegerField(null=True)),
                ("routed_provider", models.TextField(default="")),
                ("details", models.JSONField(default=dict)),
                (
                    "mac",
                    models.TextField(
                        default="", help_text="The encoding's version and the row's HMAC."
                    ),
                ),
                ("end_user", models.TextField(default="")),
                ("reference", models.TextField(default="")),
                ("action", models.TextField(default="")),
                ("resource_type", models.TextField(default="")),
                ("resource_id", models.TextField(default="")),
                ("privilege_basis", models.TextField(default="")),
                ("ip_address", models.TextField(default="")),
                ("user_agent", models.TextField(default="")),
                (
                    "masking",
                    models.TextField(
                        choices=[
                            ("masked", "Masked"),
                            ("opt_out_message", "Partly unmasked: the caller exempted some text"),
                            ("unscanned", "Partly unmasked: an attachment was not scanned"),
                            ("privileged", "Unmasked: privileged"),
                            ("tier_not_masked", "Unmasked: the policy does not mask this tier"),
                            ("opt_out", "Unmasked: the caller opted out"),
                            ("unmasked", "Unmasked: no reason recorded"),
                        ],
                        default="",
                        help_text="Worked out from an attempt's details.",
                    ),
                ),
            ],
            options={
                "verbose_name": "audit event",
                "verbose_name_plural": "audit log",
                "db_table": "audit_log",
                "default_permissions": (),
                "indexes": [
                    models.Index(
                        fields=[
                            "tenant",
                            "timestamp",
                            "id",
                            "routed_inference_tier",
                            "privilege_marked",
                            "project",
                            "action",
                            "masking",
                            "routed_provider",
                            "actor",
                        ],
                        name="audit_log_filters",
                    ),
                    models.Index(
                        condition=models.Q(
                            (
                                "action__in",
                                [
                                    "inference.attempt",
                                    "inference.refused",
                                    "text.detect",
                                    "text.anonymize",
                                    "text.deanonymize",
                                    "text.analyze",
                                ],
                            ),
                            _negated=True,
                        ),
                        fields=["tenant", "timestamp", "id"],
                        name="audit_log_events",
                    ),
                    models.Index(fields=["request_id"], name="audit_log_request"),
                    models.Index(
                        condition=models.Q(("caller_request_id", ""), _negated=True),
                        fields=["caller_request_id", "timestamp"],
                        name="audit_log_caller_request",
                    ),
                    models.Index(
                        condition=models.Q(("resource_id", ""), _negated=True),
                        fields=["resource_id", "timestamp"],
                        name="audit_log_resource",
                    ),
                    models.Index(
                        condition=models.Q(("end_user", ""), _negated=True),
                        fields=["end_user", "timestamp"],
                        name="audit_log_end_user",
                    ),
                    models.Index(
                        condition=models.Q(("reference", ""), _negated=True),
                        fields=["reference", "timestamp"],
                        name="audit_log_reference",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="RoutingLog",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("timestamp", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "tenant",
                    models.TextField(default="", help_text="Empty for the platform's own events."),
                ),
                ("project", models.TextField(default="")),
                ("actor", models.TextField(default="")),
                ("request_id", models.TextField(default="")),
                ("caller_request_id", models.TextField(default="")),
                ("privilege_marked", models.BooleanField(default=False)),
                ("routed_inference_tier", models.SmallIntegerField(null=True)),
                ("routed_provider", models.TextField(default="")),
                ("details", models.JSONField(default=dict)),
                (
                    "mac",
                    models.TextField(
                        default="", help_text="The encoding's version and the row's HMAC."
                    ),
                ),
                ("attempt", models.SmallIntegerField(default=1)),
                ("dialect", models.TextField(default="")),
                ("requested_model", models.TextField(default="")),
                ("routed_model", models.TextField(default="")),
                ("floor", models.SmallIntegerField(null=True)),
                ("floor_source", models.TextField(default="")),
                ("provider_location", models.TextField(default="")),
                ("provider_legal_entity", models.TextField(default="")),
                ("provider_country", models.TextField(default="")),
                ("provider_retention_terms", models.TextField(default="")),
                ("anonymization_applied", models.BooleanField(default=False)),
                ("skip_reason", models.TextField(default="")),
                ("policy_version", models.IntegerField(null=True)),
                ("entity_counts", models.JSONField(default=dict)),
                (
                    "types_found",
                    models.TextField(
                        default="", help_text="The keys of entity_counts, each between commas."
                    ),
                ),
                ("findings", models.JSONField(default=list)),
                ("placeholders_restored", models.IntegerField(default=0)),
                ("placeholders_repaired", models.IntegerField(default=0)),
                ("placeholders_unknown", models.IntegerField(default=0)),
                ("refused", models.BooleanField(default=False)),
                ("refusal_reason", models.TextField(default="")),
                (
                    "outcome",
                    models.TextField(
                        choices=[
                            ("completed", "Completed"),
                            ("refused", "Refused"),
                            ("provider_error", "Provider error"),
                            ("provider_unavailable", "Provider unavailable"),
                            ("interrupted", "Stream broke"),
                            ("client_disconnected", "Client hung up"),
                        ],
                        default="",
                    ),
                ),
                ("tokens_in", models.IntegerField(null=True)),
                ("tokens_out", models.IntegerField(null=True)),
                ("cost_estimate", models.DecimalField(decimal_places=8, max_digits=15, null=True)),
                ("latency_ms", models.FloatField(null=True)),
                ("detection_ms", models.FloatField(null=True)),
            ],
            options={
                "verbose_name": "routing record",
                "verbose_name_plural": "routing log",
                "db_table": "inference_routing_log",
                "default_permissions": (),
                "indexes": [
                    models.Index(
                        fields=[
                            "tenant",
                            "timestamp",
                            "id",
                            "routed_inference_tier",
                            "privilege_marked",
                            "anonymization_applied",
                            "project",
                            "outcome",
                            "skip_reason",
                            "routed_provider",
                            "actor",
                            "types_found",
                        ],
                        name="routing_log_filters",
                    ),
                    models.Index(fields=["request_id"], name="routing_log_request"),
                    models.Index(
                        condition=models.Q(("caller_request_id", ""), _negated=True),
                        fields=["caller_request_id", "timestamp"],
                        name="routing_log_caller_request",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="SealMembers",
            fields=[
                (
                    "seal",
                    models.OneToOneField(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        primary_key=True,
                        related_name="members",
                        serialize=False,
                        to="audit.seal",
                    ),
                ),
                (
                    "packed",
                    models.BinaryField(
                        help_text="Per row, its id in 8 bytes and its SHA-256 digest."
                    ),
                ),
            ],
            options={
                "db_table": "audit_seal_members",
                "default_permissions": (),
            },
        ),
        migrations.AddIndex(
            model_name="seal",
            index=models.Index(
                condition=models.Q(("purged_through__isnull", False)),
                fields=["tenant", "sequence"],
                name="audit_seal_purges",
            ),
        ),
        migrations.AddConstraint(
            model_name="seal",
            constraint=models.UniqueConstraint(
                fields=("tenant", "sequence"), name="audit_seal_chain"
            ),
        ),
    ]
