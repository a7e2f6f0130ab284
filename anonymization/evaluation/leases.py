"""A row is the truth about who works on it, because a broker may lose or repeat a message."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from typing import Any

from django.db import DatabaseError, connection
from django.db.models import Q, QuerySet
from django.utils import timezone

LEASE = timedelta(seconds=20)
MAX_ATTEMPTS = 4  # work that kills its worker must not go on doing so
_HEARTBEAT_SECONDS = 3


def unclaimed() -> Q:
    return Q(heartbeat=None) | Q(heartbeat__lt=timezone.now() - LEASE)


def claim(rows: QuerySet[Any], row: Any) -> QuerySet[Any] | None:
    """Takes `row`, unless another worker has since it was read.

    Returns a query that finds the row for as long as it is among `rows` and still ours.
    """
    as_read = rows.filter(unclaimed(), pk=row.pk, attempts=row.attempts)
    if not as_read.update(attempts=row.attempts + 1, heartbeat=timezone.now()):
        return None
    row.attempts += 1
    return rows.filter(pk=row.pk, attempts=row.attempts)


@contextmanager
def heartbeat(ours: QuerySet[Any], when_lost: Callable[[], None] = lambda: None) -> Iterator[None]:
    """Keeps the lease from a thread of its own, since one document can take longer than it."""
    finished = threading.Event()

    def beat() -> None:
        while not finished.wait(_HEARTBEAT_SECONDS):
            with suppress(DatabaseError):  # the next beat may well get through
                if not ours.update(heartbeat=timezone.now()):
                    when_lost()
            connection.close()

    thread = threading.Thread(target=beat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        finished.set()
        thread.join()
