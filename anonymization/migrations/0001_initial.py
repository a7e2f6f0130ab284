import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("tenants", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="ApprovedModel",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "model",
                    models.CharField(
                        help_text="A model id on the hub, or a folder.", max_length=300
                    ),
                ),
                ("revision", models.CharField(blank=True, max_length=100)),
            ],
            options={
                "verbose_name": "approved GLiNER model",
                "ordering": ["model", "revision"],
                "constraints": [
                    models.UniqueConstraint(fields=("model", "revision"), name="one_approval")
                ],
            },
        ),
        migrations.CreateModel(
            name="StoredPolicy",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "created_at",
                    models.DateTimeField(default=django.utils.timezone.now, editable=False),
                ),
                ("applied_keys", models.JSONField(blank=True, default=list, editable=False)),
                ("name", models.CharField(max_length=100)),
                ("version", models.PositiveIntegerField(default=0, editable=False)),
                (
                    "tenant",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="policies",
                        to="tenants.tenant",
                    ),
                ),
            ],
            options={
                "verbose_name": "policy",
                "verbose_name_plural": "policies",
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="RecognizerConfig",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("kind", models.CharField(max_length=10)),
                ("type", models.CharField(blank=True, max_length=40)),
                ("digest", models.CharField(max_length=32)),
                ("encrypted", models.BinaryField()),
                ("added_in", models.PositiveIntegerField()),
                ("removed_in", models.PositiveIntegerField(blank=True, null=True)),
                ("from_file", models.BooleanField(default=False)),
                (
                    "policy",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="anonymization.storedpolicy",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="PolicyVersion",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.PositiveIntegerField()),
                ("settings", models.JSONField(default=dict)),
                ("summary", models.CharField(blank=True, max_length=500)),
                ("author", models.CharField(blank=True, max_length=200)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("is_draft", models.BooleanField(default=False)),
                ("is_open", models.BooleanField(default=False)),
                ("encrypted_draft_entries", models.BinaryField(blank=True, default=b"")),
                (
                    "same_as",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="anonymization.policyversion",
                    ),
                ),
                (
                    "policy",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="versions",
                        to="anonymization.storedpolicy",
                    ),
                ),
            ],
            options={
                "ordering": ["-id"],
            },
        ),
        migrations.CreateModel(
            name="PolicyUse",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "project",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="policy_use",
                        to="tenants.project",
                    ),
                ),
                (
                    "policy",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="uses",
                        to="anonymization.storedpolicy",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ListEntry",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("kind", models.CharField(max_length=10)),
                ("type", models.CharField(blank=True, max_length=40)),
                ("digest", models.CharField(max_length=32)),
                ("encrypted", models.BinaryField()),
                ("added_in", models.PositiveIntegerField()),
                ("removed_in", models.PositiveIntegerField(blank=True, null=True)),
                ("from_file", models.BooleanField(default=False)),
                (
                    "policy",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="anonymization.storedpolicy",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "list entries",
            },
        ),
        migrations.AddConstraint(
            model_name="storedpolicy",
            constraint=models.UniqueConstraint(fields=("tenant", "name"), name="one_policy_name"),
        ),
        migrations.AddIndex(
            model_name="recognizerconfig",
            index=models.Index(fields=["policy", "digest"], name="recognizer_config_digest"),
        ),
        migrations.AddConstraint(
            model_name="policyversion",
            constraint=models.UniqueConstraint(
                condition=models.Q(("is_draft", False)),
                fields=("policy", "number"),
                name="one_number",
            ),
        ),
        migrations.AddConstraint(
            model_name="policyversion",
            constraint=models.UniqueConstraint(
                condition=models.Q(("is_open", True)), fields=("policy",), name="one_open_draft"
            ),
        ),
        migrations.AddIndex(
            model_name="listentry",
            index=models.Index(fields=["policy", "digest"], name="list_entry_digest"),
        ),
    ]
