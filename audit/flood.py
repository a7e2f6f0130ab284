"""Keeps events that anybody can cause, such as wrong keys, from filling the disk."""

import threading
import time
from collections import Counter
from dataclasses import replace

from audit.actor import Actor
from audit.models import AuditLog

WINDOW_SECONDS = 600
# Per window: this many events get a row at once, and the rest are counted by source.
SINGLE_ROWS = 20
SINGLE_ROWS_PER_SOURCE = 3
COUNTED_SOURCES = 20


class FloodGuard:
    """Every event ends up in some row's `count`, in at most 41 rows per window."""

    def __init__(self, action: str) -> None:
        self._action = action
        self._lock = threading.Lock()
        self._opened = time.monotonic()
        self._written: Counter[tuple[str, str]] = Counter()
        self._counted: Counter[tuple[str, str]] = Counter()

    def note(self, actor: Actor) -> AuditLog | None:
        """The row to write now, or None if the event was counted for later."""
        source = actor.name, actor.ip_address or ""
        with self._lock:
            if (
                self._written[source] < SINGLE_ROWS_PER_SOURCE
                and self._written.total() < SINGLE_ROWS
            ):
                self._written[source] += 1
                return self._row(actor, 1)
            known = source in self._counted or len(self._counted) < COUNTED_SOURCES
            self._counted[source if known else ("others", "")] += 1
            return None

    def close_window(self, *, early: bool = False) -> list[AuditLog]:
        """The rows for what was only counted, once the window is over."""
        with self._lock:
            if not early and time.monotonic() - self._opened < WINDOW_SECONDS:
                return []
            counted, self._counted, self._written = self._counted, Counter(), Counter()
            self._opened = time.monotonic()
        window = Actor("")
        return [
            self._row(replace(window, name=name, ip_address=address), count)
            for (name, address), count in counted.items()
        ]

    def _row(self, actor: Actor, count: int) -> AuditLog:
        return AuditLog(
            action=self._action,
            actor=actor.name,
            ip_address=actor.ip_address or "",
            user_agent=actor.user_agent,
            request_id=actor.request_id,
            details={"count": count},
        )
