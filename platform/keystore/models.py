from django.db import models


class WrappedKey(models.Model):
    """One purpose's random key, encrypted under the installation's secret."""

    purpose = models.CharField(max_length=100, primary_key=True)
    wrapped = models.BinaryField()
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        db_table = "key_ring"
        default_permissions = ()

    def __str__(self) -> str:
        return self.purpose
