"""Conversation memory: an entity keeps its placeholder for as long as its thread lives."""

import secrets
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from django.db import Error, IntegrityError, connection
from django.utils import timezone

from anonymization.engine.deadline import Deadline
from anonymization.engine.engine import Masked, digest_under
from anonymization.engine.mapping import Mapping
from anonymization.engine.passages import Passage
from anonymization.engine.policy import PlaceholderStyle
from anonymization.memory import erasure, store
from anonymization.memory.errors import ThreadError
from anonymization.models import Thread, ThreadResponse
from anonymization.snapshots import Snapshot, project_secret
from audit.actor import Actor

LONGEST_ID = 256
MOST_ENTRIES = 100_000


class _Choice(NamedTuple):
    """A thread and when a call chose it, so that a call under way cannot undo an erasure."""

    digest: str
    made_at: datetime

    @classmethod
    def of(cls, handle: str) -> "_Choice":
        digest, seconds = handle.split()
        return cls(digest, datetime.fromtimestamp(float(seconds), UTC))

    def handle(self) -> str:
        return f"{self.digest} {self.made_at.timestamp()}"


def digests_of(project_ids: Iterable[int], thread_id: str) -> list[str]:
    """What a thread with this id is called in each of the projects."""
    return [digest_under(project_secret(pk), ("thread", thread_id)).hex() for pk in project_ids]


def choose_thread(
    snapshot: Snapshot, thread_id: str | None, previous: str | None = None, *, start: bool = False
) -> str | None:
    """A handle for one call's use of a thread. With `start`, a new thread if none is named.

    Blocks only to follow a `previous` response.
    """
    if thread_id is None and not previous and not start:
        return None
    if snapshot.policy.memory_ttl_seconds is None:
        message = "This project keeps no threads: its policy does not set memory_ttl_seconds."
        raise ThreadError(400, "invalid_request", message)
    now = timezone.now()
    named = None if thread_id is None else _digest(snapshot, thread_id)
    if not previous:
        return _Choice(named or secrets.token_hex(20), now).handle()
    with _database():
        digests = [t.digest for t in _threads_of(snapshot, previous) if t.expires_at > now]
    if not digests:
        message = "previous_response_id is unknown here, or its thread expired or was erased."
        raise ThreadError(404, "thread_not_found", message)
    if named and named not in digests:
        raise ThreadError(400, "invalid_request", "previous_response_id is of another thread.")
    if not named and len(digests) > 1:
        message = "The provider gave this response id twice. Name the thread in X-Allonym-Thread."
        raise ThreadError(400, "invalid_request", message)
    return _Choice(named or digests[0], now).handle()


def mask_in_thread(
    snapshot: Snapshot,
    handle: str,
    passages: Sequence[Passage],
    deadline: Deadline,
    *,
    style: PlaceholderStyle | None = None,
) -> Masked:
    """Holds no lock or connection while it masks, and masks again if another writer came first."""
    while True:
        deadline.check()
        with _database():
            thread = _opened(snapshot, _Choice.of(handle))
            mapping = _mapping(thread)
        known = len(mapping.entries)
        masked = snapshot.engine.mask(passages, deadline, mapping=mapping, style=style)
        if len(masked.mapping.entries) > MOST_ENTRIES:
            message = f"A thread holds up to {MOST_ENTRIES:,} values. Start another."
            raise ThreadError(413, "request_too_large", message)
        with _database():
            if store.save(thread, masked.mapping, known, _lifetime(snapshot)):
                return masked


def mapping_of(snapshot: Snapshot, thread_id: str) -> Mapping:
    digest = _digest(snapshot, thread_id)
    with _database():
        if thread := _live(digest):
            return _mapping(thread)
        raise erasure.why_missing(digest)


def erase_thread(snapshot: Snapshot, thread_id: str, actor: Actor) -> None:
    """A response's id names its thread too. Erasing by a thread's own id twice is no error."""
    digest = _digest(snapshot, thread_id)
    with _database():
        named = _live(digest)
        threads = [named] if named else _threads_of(snapshot, thread_id)
        if not threads and erasure.last_ending(digest) is None:
            raise erasure.why_missing(digest)
        for thread in threads:
            erasure.erase(thread, actor, by_its_caller=True)


def remember_response(snapshot: Snapshot, response_id: str, handle: str) -> None:
    """The response of a thread that was erased meanwhile is not remembered."""
    with _database():
        try:
            thread = _opened(snapshot, _Choice.of(handle))
            link = ThreadResponse(digest=_response_digest(snapshot, response_id), thread=thread)
            ThreadResponse.objects.bulk_create([link], ignore_conflicts=True)
        except (ThreadError, IntegrityError):
            return
        store.prolong(thread, _lifetime(snapshot))  # a call that went out unmasked has not


def _digest(snapshot: Snapshot, thread_id: str) -> str:
    """Only ids that a header and a URL can carry too, so that every thread can be erased."""
    if not (
        0 < len(thread_id) <= LONGEST_ID
        and thread_id.isprintable()
        and thread_id == thread_id.strip()
    ):
        message = f"A thread's id is 1 to {LONGEST_ID} printable characters, with no outer spaces."
        raise ThreadError(400, "invalid_request", message)
    return snapshot.engine.digest("thread", thread_id).hex()


def _response_digest(snapshot: Snapshot, response_id: str) -> str:
    return snapshot.engine.digest("response", response_id).hex()


def _threads_of(snapshot: Snapshot, response_id: str) -> list[Thread]:
    """One, unless a provider repeats its ids."""
    links = ThreadResponse.objects.filter(digest=_response_digest(snapshot, response_id))
    return [link.thread for link in links.select_related("thread")]


def _live(digest: str) -> Thread | None:
    thread = Thread._base_manager.filter(digest=digest).first()
    if thread and thread.expires_at <= timezone.now():
        erasure.expire(thread)
        return Thread._base_manager.filter(digest=digest).first()
    return thread


def _opened(snapshot: Snapshot, choice: _Choice) -> Thread:
    """The thread, which starts here if it does not exist."""
    thread = _live(choice.digest)
    if thread and thread.created_at < choice.made_at:
        return thread
    ending = erasure.last_ending(choice.digest)
    if ending and ending.action == erasure.ERASED and ending.timestamp > choice.made_at:
        raise erasure.why_missing(choice.digest)
    used = ending.details["numbers_above"] if ending else 0
    fields = {
        "project_id": snapshot.project.id,
        "expires_at": store.expiry(_lifetime(snapshot)),
        "numbers_above": used,
        "highest_number": used,
    }
    return thread or Thread._base_manager.get_or_create(fields, digest=choice.digest)[0]


def _mapping(thread: Thread) -> Mapping:
    mapping = store.load(thread)
    if len(mapping.entries) < thread.size:  # it ended between the two queries
        raise erasure.why_missing(thread.digest)
    return mapping


def _lifetime(snapshot: Snapshot) -> timedelta:
    return timedelta(seconds=snapshot.policy.memory_ttl_seconds or 0)


@contextmanager
def _database() -> Iterator[None]:
    """These run on threads that no request cycle cleans up after."""
    try:
        yield
    except Error:
        connection.close()
        raise ThreadError(503, "audit_unavailable", "The database cannot be reached.") from None
    finally:
        if connection.vendor == "postgresql" and not connection.in_atomic_block:
            connection.close()  # back to the pool
