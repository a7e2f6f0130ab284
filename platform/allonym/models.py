from django.contrib.auth.models import User
from django.db import models


class SecondFactor(models.Model):
    """A user's authenticator app (TOTP), and the recovery codes that stand in for it."""

    user = models.OneToOneField(User, models.CASCADE, related_name="second_factor")
    encrypted_secret = models.BinaryField()
    recovery_digests = models.JSONField(default=list)
    last_step = models.BigIntegerField(default=0)  # a code works once
    failures = models.PositiveIntegerField(default=0)
    failed_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return f"second factor of {self.user}"
