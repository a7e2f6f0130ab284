"""How a change reaches every process: one counter in the database, which each process watches."""

import logging
import threading
import time

from django.db import Error, connection, transaction
from django.db.models import F

from tenants.models import Revision

POLL_SECONDS = 0.25
TRUST_SECONDS = 0.8  # under the promised second, and long enough to miss a poll
IDLE_SECONDS = 600

logger = logging.getLogger(__name__)


class Watcher:
    """Polls on a thread of its own while it is being asked, so that requests need no query."""

    def __init__(self) -> None:
        self._seen = (float("-inf"), 0)  # when the query began, and what it read
        self._changed_at = float("-inf")
        self._asked_at = 0.0
        self._thread: threading.Thread | None = None
        self._lock = threading.Lock()

    def known(self) -> int | None:
        """The revision, if it was confirmed a moment ago. Never blocks."""
        began, number = self._seen
        self._asked_at = now = time.monotonic()
        return number if began > self._changed_at and now - began < TRUST_SECONDS else None

    def current(self) -> int:
        """The revision, from the database if need be."""
        number = self.known()
        with self._lock:
            if not (self._thread and self._thread.is_alive()):
                self._thread = threading.Thread(target=self._poll, name="revisions", daemon=True)
                self._thread.start()
        return self._read() if number is None else number

    def forget(self) -> None:
        """This process has made a change, which its very next request must see."""
        self._changed_at = time.monotonic()

    def _read(self) -> int:
        began = time.monotonic()
        number = Revision.objects.values_list("number", flat=True).first() or 0
        with self._lock:
            self._seen = max(self._seen, (began, number))
        return number

    def _poll(self) -> None:
        failing = False
        while time.monotonic() - self._asked_at < IDLE_SECONDS:
            time.sleep(POLL_SECONDS)
            try:
                self._read()
                failing = False
            except Error as error:
                if not failing:
                    logger.warning("The configuration cannot be read: %s", type(error).__name__)
                failing = True
                connection.close()
        connection.close()


watcher = Watcher()


def advance() -> None:
    """Counts a change. The row's lock lasts until the commit, so changes happen one at a time."""
    if not Revision.objects.update(number=F("number") + 1):
        Revision.objects.get_or_create(pk=1)
        Revision.objects.update(number=F("number") + 1)
    transaction.on_commit(watcher.forget)
