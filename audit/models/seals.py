from django.db import models
from django.utils import timezone


class Unsealed(models.Model):
    """A row that waits for its seal. A trigger adds it in the row's own transaction.

    Ids can commit out of order, so "everything after the last sealed id" would skip rows.
    """

    pk = models.CompositePrimaryKey("tenant", "log", "row_id")
    tenant = models.TextField()
    log = models.TextField()
    row_id = models.BigIntegerField()
    rejected = models.BooleanField(
        db_default=False, help_text="The row was gone, or failed its HMAC, when its turn came."
    )

    class Meta:
        db_table = "audit_unsealed"
        default_permissions = ()

    def __str__(self) -> str:
        return f"{self.log} row {self.row_id}"


class Seal(models.Model):
    """A signed link in a tenant's chain. It covers new rows of one log, or records a purge."""

    version = models.SmallIntegerField(default=1)
    tenant = models.TextField()
    sequence = models.BigIntegerField()
    sealed_at = models.DateTimeField(default=timezone.now)
    previous = models.TextField(default="", help_text="The digest of the seal before.")
    log = models.TextField(default="", help_text="Empty in the record of a purge.")
    row_count = models.IntegerField(default=0)
    first_id = models.BigIntegerField(null=True)
    last_id = models.BigIntegerField(null=True)
    newest = models.DateTimeField(null=True, help_text="The latest timestamp among the rows.")
    members_digest = models.TextField(default="")
    purged_from = models.BigIntegerField(null=True)
    purged_through = models.BigIntegerField(null=True)
    signature = models.TextField(default="")

    class Meta:
        db_table = "audit_seal"
        default_permissions = ()
        constraints = [
            models.UniqueConstraint(fields=["tenant", "sequence"], name="audit_seal_chain")
        ]
        indexes = [
            models.Index(
                fields=["tenant", "sequence"],
                condition=models.Q(purged_through__isnull=False),
                name="audit_seal_purges",
            )
        ]

    def __str__(self) -> str:
        return f"seal {self.sequence}"


class SealMembers(models.Model):
    """Which rows a seal covers. Apart from the seal, because a purge removes them too."""

    seal = models.OneToOneField(
        Seal, models.DO_NOTHING, primary_key=True, db_constraint=False, related_name="members"
    )
    packed = models.BinaryField(help_text="Per row, its id in 8 bytes and its SHA-256 digest.")

    class Meta:
        db_table = "audit_seal_members"
        default_permissions = ()

    def __str__(self) -> str:
        return f"members of {self.seal}"


class Verification(models.Model):
    """The progress of a tenant's verification while it runs. The result goes in the audit log."""

    tenant = models.TextField(primary_key=True)
    checked = models.BigIntegerField(default=0)
    total = models.BigIntegerField(null=True, help_text="Unknown until a worker has begun.")
    updated_at = models.DateTimeField(default=timezone.now)

    class Meta:
        db_table = "audit_verification"
        default_permissions = ()

    def __str__(self) -> str:
        return f"verification of {self.tenant}"
