"""Ending a thread. No row of it stays; only the audit trail remembers that it ended, and how."""

from django.db import connection, transaction
from django.utils import timezone

from anonymization.memory import recent
from anonymization.memory.errors import ThreadError
from anonymization.models import Thread
from audit.actor import Actor, scheduled_actor
from audit.models import AuditLog
from audit.record import record

ERASED, EXPIRED = "thread.erased", "thread.expired"


def erase(thread: Thread, actor: Actor, *, by_its_caller: bool = False) -> None:
    _end(thread, actor, ERASED, numbers_stay_unused=not by_its_caller)
    _empty_the_log()


def expire(thread: Thread) -> None:
    _end(thread, scheduled_actor(), EXPIRED, numbers_stay_unused=True)


def expire_due() -> None:
    due = Thread._base_manager.filter(expires_at__lte=timezone.now())
    if due.exists():
        while threads := list(due[:500]):
            for thread in threads:
                expire(thread)
        _empty_the_log()


def last_ending(digest: str) -> AuditLog | None:
    endings = AuditLog._base_manager.filter(resource_id=digest, action__in=[ERASED, EXPIRED])
    return endings.exclude(resource_id="").order_by("-id").first()  # as its partial index says


def why_missing(digest: str) -> ThreadError:
    ending = last_ending(digest)
    if ending is None:
        return ThreadError(404, "thread_not_found", "This project has no such thread.")
    how = "was erased" if ending.action == ERASED else "has expired"
    message = f"This thread {how}, so its placeholders cannot be restored."
    return ThreadError(410, ending.action.replace(".", "_"), message)


@transaction.atomic
def _end(thread: Thread, actor: Actor, action: str, *, numbers_stay_unused: bool) -> None:
    """A caller who does not know of the end must not see an old number given to a new value."""
    row = Thread._base_manager.select_for_update().filter(pk=thread.pk).first()
    if row is None or (action == EXPIRED and row.expires_at > timezone.now()):
        return
    record(
        actor,
        action,
        tenant=row.project.tenant.slug,
        project=row.project.slug,
        resource_type="thread",
        resource_id=row.digest,
        details={"entries": row.size, "numbers_above": row.highest_number * numbers_stay_unused},
    )
    recent.forget(row.pk)
    row.delete()


def _empty_the_log() -> None:
    """SQLite overwrites deleted rows, but its write-ahead log still holds their old pages."""
    if connection.vendor == "sqlite" and not connection.in_atomic_block:
        with connection.cursor() as cursor:
            [patience] = cursor.execute("PRAGMA busy_timeout").fetchone()
            cursor.execute("PRAGMA busy_timeout = 200")  # writers wait while this does
            try:
                cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
            finally:
                cursor.execute(f"PRAGMA busy_timeout = {patience}")
