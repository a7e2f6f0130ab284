from django.db import models


class Revision(models.Model):
    """One row, which every change to the configuration locks and counts up."""

    number = models.BigIntegerField(default=0)

    def __str__(self) -> str:
        return f"revision {self.number}"
