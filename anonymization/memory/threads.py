"""Conversation memory: an entity keeps its placeholder for as long as its thread lives.

A thread is named here by the keyed hash of its id, which `choose_thread` gives.
"""

import secrets
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime, timedelta

from django.db import Error, connection, transaction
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


def thread_digest(snapshot: Snapshot, thread_id: str) -> str:
    if not 0 < len(thread_id.strip()) <= len(thread_id) <= LONGEST_ID:
        raise ThreadError(
            400, "invalid_request", f"A thread's id has 1 to {LONGEST_ID} characters."
        )
    return snapshot.engine.digest("thread", thread_id).hex()


def digests_of(project_ids: Iterable[int], thread_id: str) -> list[str]:
    """What a thread with this id is called in each of the projects."""
    return [digest_under(project_secret(pk), ("thread", thread_id)).hex() for pk in project_ids]


def choose_thread(
    snapshot: Snapshot, thread_id: str | None, previous: str | None = None, *, start: bool = False
) -> str | None:
    """Blocks only to follow a `previous` response. With `start`, a new thread if none is named."""
    if thread_id is None and not previous and not start:
        return None
    if snapshot.policy.memory_ttl_seconds is None:
        message = "This project keeps no threads: its policy does not set memory_ttl_seconds."
        raise ThreadError(400, "invalid_request", message)
    named = None if thread_id is None else thread_digest(snapshot, thread_id)
    if not previous:
        return named or thread_digest(snapshot, secrets.token_hex())
    with _database():
        responses = ThreadResponse.objects.filter(thread__expires_at__gt=timezone.now())
        found = responses.filter(pk=_response_digest(snapshot, previous)).first()
        if found is None:
            message = "previous_response_id is unknown here, or its thread expired or was erased."
            raise ThreadError(404, "thread_not_found", message)
        if named not in (None, found.thread.digest):
            raise ThreadError(400, "invalid_request", "previous_response_id is of another thread.")
        return found.thread.digest


def mask_in_thread(
    snapshot: Snapshot,
    digest: str,
    passages: Sequence[Passage],
    deadline: Deadline,
    *,
    style: PlaceholderStyle | None = None,
) -> Masked:
    """Masks before taking the thread's lock, and again under it only if someone came between."""
    with _database():
        thread = _live(digest) or _start(snapshot, digest)
        mapping = store.load(thread)
        known = len(mapping.entries)
        masked = snapshot.engine.mask(passages, deadline, mapping=mapping, style=style)
        with transaction.atomic():
            locked = Thread._base_manager.select_for_update().filter(pk=thread.pk).first()
            if locked is None:
                raise erasure.why_missing(digest)
            if locked.size != known:
                masked = snapshot.engine.mask(
                    passages, deadline, mapping=store.load(locked), style=style
                )
            if len(masked.mapping.entries) > MOST_ENTRIES:
                message = f"A thread holds up to {MOST_ENTRIES:,} values. Start another."
                raise ThreadError(413, "request_too_large", message)
            store.append(locked, masked.mapping)
            locked.expires_at = _expiry(snapshot)
            locked.save(update_fields=["size", "highest_number", "expires_at"])
        store.keep(locked, masked.mapping)
        return masked


def mapping_of(digest: str) -> Mapping:
    with _database():
        return store.load(_required(digest))


def erase_thread(digest: str, actor: Actor) -> None:
    """Erasing twice is no error, so that a retry succeeds."""
    with _database():
        if thread := _live(digest):
            erasure.erase(thread, actor, by_its_caller=True)
        elif erasure.last_ending(digest) is None:
            raise erasure.why_missing(digest)


def remember_response(snapshot: Snapshot, response_id: str, digest: str) -> None:
    with _database():
        thread = _live(digest) or _start(snapshot, digest)
        response = ThreadResponse(digest=_response_digest(snapshot, response_id), thread=thread)
        response.save()


def _response_digest(snapshot: Snapshot, response_id: str) -> str:
    return snapshot.engine.digest("response", response_id).hex()


def _live(digest: str) -> Thread | None:
    thread = Thread._base_manager.filter(digest=digest).first()
    if thread and thread.expires_at <= timezone.now():
        erasure.expire(thread)
        return Thread._base_manager.filter(digest=digest).first()
    return thread


def _required(digest: str) -> Thread:
    if thread := _live(digest):
        return thread
    raise erasure.why_missing(digest)


def _start(snapshot: Snapshot, digest: str) -> Thread:
    ending = erasure.last_ending(digest)
    used = ending.details["numbers_above"] if ending else 0
    fields = {"project_id": snapshot.project.id, "expires_at": _expiry(snapshot)}
    numbers = {"numbers_above": used, "highest_number": used}
    return Thread._base_manager.get_or_create(fields | numbers, digest=digest)[0]


def _expiry(snapshot: Snapshot) -> datetime:
    return timezone.now() + timedelta(seconds=snapshot.policy.memory_ttl_seconds or 0)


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
