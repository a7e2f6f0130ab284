"""Group commit: rows from any thread share one transaction, written on a thread of its own."""

import atexit
import logging
import os
import threading
import time
from collections import deque
from collections.abc import Iterable
from concurrent.futures import Future, InvalidStateError, wait
from contextlib import suppress
from copy import copy
from queue import Empty, SimpleQueue
from typing import NamedTuple

from audit.actor import Actor
from audit.flood import FloodGuard
from audit.inserts import NewRow, new_row
from audit.line import Line
from audit.models import AuditLog, RoutingLog

TIMEOUT_SECONDS = 5
MAX_GROUP = 500
MAX_WAITING = 20_000

logger = logging.getLogger(__name__)


class AuditUnavailableError(Exception):
    """The rows are not known to be stored, so the call that they describe must not go out."""


class _Submission(NamedTuple):
    rows: list[NewRow]
    future: Future[None]
    deadline: float

    def fail(self, cause: str) -> None:
        with suppress(InvalidStateError):
            self.future.set_exception(AuditUnavailableError(cause))

    @property
    def describes_the_past(self) -> bool:
        """A call whose audit row fails is not made. A routing row's call has been made already."""
        return bool(self.rows) and all(log != "audit_log" for log, _ in self.rows)


class Writer:
    def __init__(self) -> None:
        self._line = Line()
        self._waiting: SimpleQueue[_Submission] = SimpleQueue()
        self._watched: deque[_Submission] = deque()
        self._late: deque[_Submission] = deque(maxlen=MAX_WAITING)
        self._starting = threading.Lock()
        self._started = False
        self.bad_keys = FloodGuard("auth.bad_key")
        self.failed_logins = FloodGuard("auth.login_failed")

    def submit(self, *rows: AuditLog | RoutingLog) -> Future[None]:
        self._start()
        future: Future[None] = Future()
        future.set_running_or_notify_cancel()  # A caller that hangs up cancels no row.
        deadline = time.monotonic() + TIMEOUT_SECONDS
        submission = _Submission([new_row(row) for row in rows], future, deadline)
        if self._waiting.qsize() >= MAX_WAITING:
            submission.fail("Too many audit rows are waiting.")
        else:
            self._watched.append(submission)
            self._waiting.put(submission)
        return future

    def flush(self) -> None:
        if self._started:
            wait([self.submit(*self._flood_rows(early=True))], TIMEOUT_SECONDS)

    def _flood_rows(self, *, early: bool = False) -> list[AuditLog]:
        guards = self.bad_keys, self.failed_logins
        return [row for guard in guards for row in guard.close_window(early=early)]

    def _start(self) -> None:
        with self._starting:
            if not self._started:
                for loop in self._write_forever, self._watch_forever:
                    threading.Thread(target=loop, name="audit-writer", daemon=True).start()
                self._started = True

    def _write_forever(self) -> None:
        while True:
            group = self._next_group()
            # Apart, so that a row which fails every time cannot take new ones with it.
            self._commit([self._late.popleft() for _ in range(min(len(self._late), MAX_GROUP))])
            self._commit([s for s in group if not s.future.done() or s.describes_the_past])

    def _next_group(self) -> list[_Submission]:
        group = []
        with suppress(Empty):
            group.append(self._waiting.get(timeout=1 if self._late else None))
            while len(group) < MAX_GROUP:
                group.append(self._waiting.get_nowait())
        return group

    def _commit(self, group: list[_Submission]) -> None:
        try:
            if rows := [row for submission in group for row in submission.rows]:
                self._line.commit(rows)
        except Exception as error:
            # Only the kind of error: a database's message may quote a row.
            logger.error("The audit trail could not be written: %s", type(error).__name__)
            for submission in group:
                submission.fail(f"The audit trail could not be written: {type(error).__name__}")
            self._late.extend(s for s in group if s.describes_the_past)
        else:
            for submission in group:
                with suppress(InvalidStateError):
                    submission.future.set_result(None)

    def _watch_forever(self) -> None:
        """A database that hangs blocks the writing thread, so another one keeps the time."""
        watched = self._watched
        while True:
            time.sleep(0.25)
            while watched and (watched[0].future.done() or watched[0].deadline < time.monotonic()):
                watched.popleft().fail("The database did not answer in time.")
            if rows := self._flood_rows():
                self.submit(*rows)


_writer = Writer()


def submit(*rows: AuditLog | RoutingLog) -> Future[None]:
    """Never blocks. The future resolves once the rows are durable, all or none.

    Otherwise it fails with AuditUnavailableError within TIMEOUT_SECONDS. Routing rows submitted
    alone are then kept in memory, and written when the database is back.
    """
    return _writer.submit(*rows)


def flush() -> None:
    """Waits for everything submitted or counted so far. For a process that is about to stop."""
    _writer.flush()


def bad_key(ip_address: str | None) -> None:
    if row := _writer.bad_keys.note(Actor("unknown", ip_address)):
        submit(row)


def failed_login(actor: Actor, tenants: Iterable[str]) -> None:
    """Like a wrong key, in the platform's trail. The user's tenants get a copy of single rows."""
    if row := _writer.failed_logins.note(actor):
        copies = {tenant: copy(row) for tenant in tenants}
        for tenant, theirs in copies.items():
            theirs.tenant = tenant
        submit(row, *copies.values())


def _start_afresh() -> None:
    global _writer
    _writer = Writer()


os.register_at_fork(after_in_child=_start_afresh)
atexit.register(flush)
