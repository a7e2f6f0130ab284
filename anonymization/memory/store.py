"""A thread's mapping in encrypted rows. A process reads only the rows that it has not yet seen."""

from datetime import datetime, timedelta

import orjson
from django.db import transaction
from django.utils import timezone

from anonymization.engine.mapping import Entry, Mapping
from anonymization.memory import recent
from anonymization.models import Thread, ThreadEntries
from keystore.cipher import decrypt, encrypt

PURPOSE = "threads"

_MOST_SLACK = timedelta(minutes=1)


def load(thread: Thread) -> Mapping:
    """A copy of the caller's own, with the entries that `thread.size` counts, or later ones too."""
    mapping = recent.copy_of(thread.pk) or Mapping(numbers_above=thread.numbers_above)
    if len(mapping.entries) < thread.size:
        rows = ThreadEntries.objects.filter(thread=thread, position__gte=len(mapping.entries))
        for encrypted in rows.order_by("position").values_list("encrypted", flat=True):
            place = _place(thread, len(mapping.entries))
            for entry in orjson.loads(decrypt(PURPOSE, bytes(encrypted), bound_to=place)):
                mapping.add(Entry(*entry))
        recent.keep(thread.pk, mapping)
    return mapping


def save(thread: Thread, mapping: Mapping, known: int, lifetime: timedelta) -> bool:
    """Stores the entries after the first `known`, unless the thread has grown or ended since."""
    if not (new := mapping.entries[known:]):
        return prolong(thread, lifetime)
    encrypted = encrypt(PURPOSE, orjson.dumps(new, default=tuple), bound_to=_place(thread, known))
    with transaction.atomic():
        if not Thread._base_manager.filter(pk=thread.pk, size=known).update(
            size=len(mapping.entries),
            highest_number=mapping.highest_number,
            expires_at=expiry(lifetime),
        ):
            return False
        ThreadEntries.objects.create(thread=thread, position=known, encrypted=encrypted)
    recent.keep(thread.pk, mapping)
    return True


def prolong(thread: Thread, lifetime: timedelta) -> bool:
    """False if the thread has ended."""
    latest = expiry(lifetime)
    if timezone.now() + lifetime <= thread.expires_at <= latest:
        return True
    return bool(Thread._base_manager.filter(pk=thread.pk).update(expires_at=latest))


def expiry(lifetime: timedelta) -> datetime:
    """With a little slack, within which a message that brings nothing new needs no write."""
    return timezone.now() + lifetime + min(lifetime / 100, _MOST_SLACK)


def _place(thread: Thread, position: int) -> bytes:
    return f"{thread.digest} {position}".encode()
