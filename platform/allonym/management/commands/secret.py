import os
import secrets
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError
from django.db import transaction

from allonym.commands import command_actor
from audit.record import record
from keystore.ring import rewrap

NEW_SECRET = "ALLONYM_NEW_SECRET_KEY"
SHORTEST = 32


class Command(BaseCommand):
    help = (
        f"Rewraps the key ring under a new secret, taken from {NEW_SECRET}. If the present secret "
        "is the one in the data folder, a new one is generated and stored there."
    )
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("verb", choices=["rotate"])

    def handle(self, **_: Any) -> str:
        new = os.environ.get(NEW_SECRET, "")
        if new and (len(new) < SHORTEST or new != new.strip() or new == settings.SECRET_KEY):
            raise CommandError(
                f"{NEW_SECRET} must be new, at least {SHORTEST} characters long, and not begin or "
                "end with a space. `openssl rand -hex 32` makes one."
            )
        if not os.environ.get("ALLONYM_SECRET_KEY"):
            count = _rotate_stored(new or secrets.token_urlsafe(48))
            return f"Rewrapped {count} keys, and stored the new secret. Restart the server."
        if not new:
            raise CommandError(f"Set {NEW_SECRET} to the new secret, and keep the old one set.")
        return f"Rewrapped {_rotate(new)} keys. Restart every process with the new secret."


@transaction.atomic
def _rotate(new: str) -> int:
    # First, while a key that the row needs can still be made under the old secret.
    record(command_actor(), "secret.rotated", tenant="", resource_type="key_ring")
    return rewrap(new)


def _rotate_stored(new: str) -> int:
    """The new secret is on disk before the ring depends on it, so a crash loses neither."""
    folder: Path = settings.DATA_DIR
    draft = folder / "secret_key.new"
    with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "w") as file:
        file.write(new)
        file.flush()
        os.fsync(file.fileno())
    _sync(folder)
    count = _rotate(new)
    draft.replace(folder / "secret_key")
    _sync(folder)
    return count


def _sync(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
