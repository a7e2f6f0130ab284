import django.core.validators
import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import tenants.models.providers


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="ModelRoute",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "name",
                    models.CharField(
                        help_text="What callers give as the model. * matches anything, as in claude-*.",
                        max_length=200,
                        validators=[
                            django.core.validators.RegexValidator(
                                "\\A[A-Za-z0-9*@][A-Za-z0-9*@._:/+=-]*\\Z",
                                "Use the letters A to Z, digits and . _ : / + = @ - with no spaces.",
                            )
                        ],
                    ),
                ),
            ],
            options={
                "ordering": ["name", "id"],
            },
        ),
        migrations.CreateModel(
            name="Project",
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
                (
                    "requests_per_minute",
                    models.PositiveIntegerField(
                        blank=True,
                        help_text="Empty: no limit.",
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(2000000000),
                        ],
                    ),
                ),
                (
                    "tokens_per_minute",
                    models.PositiveIntegerField(
                        blank=True,
                        help_text="Empty: no limit.",
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(2000000000),
                        ],
                    ),
                ),
                (
                    "slug",
                    models.CharField(
                        help_text="The project's name in commands and in the audit trail. It never changes.",
                        max_length=50,
                        validators=[
                            django.core.validators.RegexValidator(
                                "\\A[a-z0-9][a-z0-9_-]*\\Z",
                                "Use lower-case letters, digits, hyphens and underscores.",
                            )
                        ],
                    ),
                ),
                ("name", models.CharField(blank=True, max_length=200)),
                (
                    "privileged",
                    models.BooleanField(
                        default=False,
                        help_text="Its text is never rewritten, so it stays on tier 1 unless you say otherwise.",
                    ),
                ),
                (
                    "minimum_inference_tier",
                    models.PositiveSmallIntegerField(
                        blank=True,
                        choices=[
                            (1, "Tier 1: local inference"),
                            (2, "Tier 2: the organization's own cloud account"),
                            (3, "Tier 3: a managed service under zero-retention terms"),
                            (4, "Tier 4: a standard commercial API"),
                            (5, "Tier 5: a consumer endpoint that may train on it"),
                        ],
                        help_text="Requests may reach this tier and those with a lower number. Empty: tier 1 for a privileged project, otherwise tier 4.",
                        null=True,
                    ),
                ),
                (
                    "acknowledge_verbatim_tier",
                    models.PositiveSmallIntegerField(
                        blank=True,
                        choices=[
                            (1, "Tier 1: local inference"),
                            (2, "Tier 2: the organization's own cloud account"),
                            (3, "Tier 3: a managed service under zero-retention terms"),
                            (4, "Tier 4: a standard commercial API"),
                            (5, "Tier 5: a consumer endpoint that may train on it"),
                        ],
                        help_text="A privileged project that may leave tier 1 sends its text there unmasked. Repeat its minimum tier here to accept that.",
                        null=True,
                    ),
                ),
                (
                    "allowed_locations",
                    models.JSONField(
                        blank=True,
                        default=list,
                        help_text="Where its providers may be hosted. Empty: anywhere.",
                    ),
                ),
                (
                    "allow_opt_out",
                    models.BooleanField(
                        default=False,
                        help_text="Callers may switch masking off for a request or a message.",
                    ),
                ),
                (
                    "end_user_header",
                    models.CharField(
                        blank=True,
                        help_text="The request header that says who is asking, such as X-OpenWebUI-User-Id. It goes into the audit trail and is never forwarded.",
                        max_length=100,
                        validators=[
                            django.core.validators.RegexValidator(
                                "\\A[A-Za-z0-9][A-Za-z0-9_-]*\\Z",
                                "A header's name has only letters, digits and hyphens.",
                            )
                        ],
                    ),
                ),
                (
                    "reference_header",
                    models.CharField(
                        blank=True,
                        help_text="The request header that says what for, such as a matter or a ticket.",
                        max_length=100,
                        validators=[
                            django.core.validators.RegexValidator(
                                "\\A[A-Za-z0-9][A-Za-z0-9_-]*\\Z",
                                "A header's name has only letters, digits and hyphens.",
                            )
                        ],
                    ),
                ),
            ],
            options={
                "ordering": ["slug"],
            },
        ),
        migrations.CreateModel(
            name="Provider",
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
                (
                    "name",
                    models.CharField(
                        max_length=64,
                        validators=[
                            django.core.validators.RegexValidator(
                                "\\A[A-Za-z0-9]([A-Za-z0-9._ -]*[A-Za-z0-9])?\\Z",
                                "Use the letters A to Z, digits, spaces, dots, hyphens and underscores.",
                            )
                        ],
                    ),
                ),
                (
                    "base_url",
                    models.CharField(
                        help_text="Such as https://api.openai.com/v1. Each dialect's path is appended.",
                        max_length=500,
                        verbose_name="base URL",
                    ),
                ),
                (
                    "tier",
                    models.PositiveSmallIntegerField(
                        choices=[
                            (1, "Tier 1: local inference"),
                            (2, "Tier 2: the organization's own cloud account"),
                            (3, "Tier 3: a managed service under zero-retention terms"),
                            (4, "Tier 4: a standard commercial API"),
                            (5, "Tier 5: a consumer endpoint that may train on it"),
                        ],
                        help_text="Where the text goes. It is never guessed from the address.",
                    ),
                ),
                (
                    "location",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("local", "Local"),
                            ("swiss_cloud", "Swiss cloud"),
                            ("eu", "European Union"),
                            ("global", "Global"),
                        ],
                        help_text="Where it is hosted. Empty: local for tier 1, otherwise global.",
                        max_length=20,
                    ),
                ),
                (
                    "speaks",
                    models.JSONField(blank=True, default=tenants.models.providers.default_dialects),
                ),
                (
                    "api_key_env",
                    models.CharField(
                        blank=True,
                        help_text="The server's environment variable that holds the key.",
                        max_length=100,
                        validators=[
                            django.core.validators.RegexValidator(
                                "\\A[A-Za-z_][A-Za-z0-9_]*\\Z",
                                "Give the name of an environment variable, never the key.",
                            )
                        ],
                        verbose_name="API key variable",
                    ),
                ),
                ("encrypted_api_key", models.BinaryField(blank=True, default=b"")),
                (
                    "auth_header",
                    models.CharField(
                        blank=True,
                        help_text="The header that carries the key, such as api-key for Azure OpenAI. Empty: the dialect's own.",
                        max_length=100,
                        validators=[
                            django.core.validators.RegexValidator(
                                "\\A[A-Za-z0-9][A-Za-z0-9_-]*\\Z",
                                "A header's name has only letters, digits and hyphens.",
                            )
                        ],
                    ),
                ),
                (
                    "query",
                    models.JSONField(
                        blank=True,
                        default=dict,
                        help_text="Added to every call, such as api-version.",
                        verbose_name="query parameters",
                    ),
                ),
                (
                    "ca_bundle",
                    models.TextField(
                        blank=True,
                        help_text="PEM certificates to trust in place of the system's.",
                        max_length=500000,
                        verbose_name="CA bundle",
                    ),
                ),
                (
                    "timeout_seconds",
                    models.PositiveIntegerField(
                        default=300,
                        help_text="How long it may stay silent.",
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(3600),
                        ],
                    ),
                ),
                ("private_address_allowed", models.BooleanField(default=False, editable=False)),
                ("legal_entity", models.CharField(blank=True, max_length=200)),
                ("country", models.CharField(blank=True, max_length=100)),
                ("retention_terms", models.CharField(blank=True, max_length=500)),
            ],
            options={
                "ordering": ["name", "id"],
            },
        ),
        migrations.CreateModel(
            name="Revision",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.BigIntegerField(default=0)),
            ],
        ),
        migrations.CreateModel(
            name="Tenant",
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
                (
                    "slug",
                    models.CharField(
                        help_text="The tenant's name in commands and in the audit trail. It never changes.",
                        max_length=50,
                        unique=True,
                        validators=[
                            django.core.validators.RegexValidator(
                                "\\A[a-z0-9][a-z0-9_-]*\\Z",
                                "Use lower-case letters, digits, hyphens and underscores.",
                            )
                        ],
                    ),
                ),
                ("name", models.CharField(max_length=200)),
                (
                    "minimum_inference_tier",
                    models.PositiveSmallIntegerField(
                        choices=[
                            (1, "Tier 1: local inference"),
                            (2, "Tier 2: the organization's own cloud account"),
                            (3, "Tier 3: a managed service under zero-retention terms"),
                            (4, "Tier 4: a standard commercial API"),
                            (5, "Tier 5: a consumer endpoint that may train on it"),
                        ],
                        default=5,
                        help_text="No project of this tenant reaches a tier with a higher number.",
                    ),
                ),
                (
                    "retention_days",
                    models.PositiveIntegerField(
                        blank=True,
                        help_text="Audit rows older than this are purged. Empty: they are kept.",
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(36500),
                        ],
                    ),
                ),
                (
                    "legal_hold",
                    models.BooleanField(
                        default=False, help_text="While this is on, no audit row is purged."
                    ),
                ),
            ],
            options={
                "ordering": ["slug"],
            },
        ),
        migrations.CreateModel(
            name="PersonalToken",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "name",
                    models.CharField(blank=True, help_text="What it is used for.", max_length=100),
                ),
                ("prefix", models.CharField(editable=False, max_length=16, unique=True)),
                ("digest", models.CharField(editable=False, max_length=64)),
                (
                    "created_at",
                    models.DateTimeField(default=django.utils.timezone.now, editable=False),
                ),
                (
                    "expires_at",
                    models.DateTimeField(blank=True, help_text="Empty: never.", null=True),
                ),
                ("revoked_at", models.DateTimeField(blank=True, editable=False, null=True)),
                ("last_used_at", models.DateTimeField(blank=True, editable=False, null=True)),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="personal_tokens",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "ordering": ["-id"],
            },
        ),
        migrations.CreateModel(
            name="ApiKey",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "requests_per_minute",
                    models.PositiveIntegerField(
                        blank=True,
                        help_text="Empty: no limit.",
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(2000000000),
                        ],
                    ),
                ),
                (
                    "tokens_per_minute",
                    models.PositiveIntegerField(
                        blank=True,
                        help_text="Empty: no limit.",
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(2000000000),
                        ],
                    ),
                ),
                (
                    "name",
                    models.CharField(blank=True, help_text="What it is used for.", max_length=100),
                ),
                ("prefix", models.CharField(editable=False, max_length=16, unique=True)),
                ("digest", models.CharField(editable=False, max_length=64)),
                (
                    "created_at",
                    models.DateTimeField(default=django.utils.timezone.now, editable=False),
                ),
                (
                    "expires_at",
                    models.DateTimeField(blank=True, help_text="Empty: never.", null=True),
                ),
                ("revoked_at", models.DateTimeField(blank=True, editable=False, null=True)),
                ("last_used_at", models.DateTimeField(blank=True, editable=False, null=True)),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="keys",
                        to="tenants.project",
                    ),
                ),
            ],
            options={
                "verbose_name": "API key",
                "ordering": ["-id"],
            },
        ),
        migrations.CreateModel(
            name="RouteTarget",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("position", models.PositiveSmallIntegerField(default=0, editable=False)),
                (
                    "model",
                    models.CharField(
                        blank=True,
                        help_text="The provider's name for the model. Empty: the name that the caller gave.",
                        max_length=200,
                    ),
                ),
                (
                    "input_price",
                    models.DecimalField(
                        blank=True,
                        decimal_places=6,
                        help_text="Per million tokens.",
                        max_digits=12,
                        null=True,
                        validators=[django.core.validators.MinValueValidator(0)],
                    ),
                ),
                (
                    "output_price",
                    models.DecimalField(
                        blank=True,
                        decimal_places=6,
                        help_text="Per million tokens.",
                        max_digits=12,
                        null=True,
                        validators=[django.core.validators.MinValueValidator(0)],
                    ),
                ),
                (
                    "provider",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="targets",
                        to="tenants.provider",
                    ),
                ),
                (
                    "route",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="targets",
                        to="tenants.modelroute",
                    ),
                ),
            ],
            options={
                "verbose_name": "target",
                "ordering": ["position"],
            },
        ),
        migrations.AddField(
            model_name="provider",
            name="tenant",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="providers",
                to="tenants.tenant",
            ),
        ),
        migrations.AddField(
            model_name="project",
            name="tenant",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="projects",
                to="tenants.tenant",
            ),
        ),
        migrations.AddField(
            model_name="modelroute",
            name="tenant",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="routes",
                to="tenants.tenant",
            ),
        ),
        migrations.CreateModel(
            name="Membership",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "role",
                    models.CharField(
                        choices=[
                            ("owner", "Owner"),
                            ("operator", "Operator"),
                            ("compliance", "Compliance"),
                        ],
                        help_text="Operators configure projects. Owners also manage members and the tenant. Compliance reads the audit trail and changes nothing.",
                        max_length=20,
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="memberships",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "tenant",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="memberships",
                        to="tenants.tenant",
                    ),
                ),
            ],
            options={
                "verbose_name": "member",
                "ordering": ["id"],
            },
        ),
        migrations.AddConstraint(
            model_name="provider",
            constraint=models.UniqueConstraint(
                fields=("tenant", "name"), name="one_own_provider_name"
            ),
        ),
        migrations.AddConstraint(
            model_name="provider",
            constraint=models.UniqueConstraint(
                condition=models.Q(("tenant__isnull", True)),
                fields=("name",),
                name="one_shared_provider_name",
            ),
        ),
        migrations.AddConstraint(
            model_name="project",
            constraint=models.UniqueConstraint(fields=("tenant", "slug"), name="one_project_slug"),
        ),
        migrations.AddConstraint(
            model_name="modelroute",
            constraint=models.UniqueConstraint(
                fields=("tenant", "name"), name="one_own_route_name"
            ),
        ),
        migrations.AddConstraint(
            model_name="modelroute",
            constraint=models.UniqueConstraint(
                condition=models.Q(("tenant__isnull", True)),
                fields=("name",),
                name="one_shared_route_name",
            ),
        ),
        migrations.AddConstraint(
            model_name="membership",
            constraint=models.UniqueConstraint(fields=("tenant", "user"), name="one_membership"),
        ),
    ]
