"""Runs a verification for someone, shows its progress, and puts its result in the trail."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from itertools import chain
from typing import Any

from django.db import connection, transaction
from django.utils import timezone
from django.utils.dateparse import parse_datetime

from audit import encoding, reading
from audit.actor import Actor
from audit.chain import Problem
from audit.models import LOGS, AuditLog, Verification
from audit.record import record
from audit.signing import Signed
from audit.verify import Progress, TrailCheck, trigger_problems

ACTION = "audit.verified"
NAMED_PROBLEMS = 200
# A smaller trail is verified while the caller waits.
QUICK_ROWS = 5000
# A run that has said nothing for this long has lost its worker.
SILENCE = timedelta(minutes=5)


def verify(
    tenant: str,
    actor: Actor,
    *,
    checkpoints: Sequence[Signed] = (),
    progress: Progress | None = None,
    found: Callable[[Problem], None] | None = None,
) -> dict[str, Any]:
    """Returns what it records. `found` hears of every problem, and the record names the first."""
    check = TrailCheck(tenant, checkpoints, progress)
    named: list[str] = []
    count = 0
    for problem in chain(check.problems(), trigger_problems()):
        count += 1
        if count <= NAMED_PROBLEMS:
            named.append(str(problem))
        if found:
            found(problem)
    result = {
        "intact": count == 0,
        "rows": check.rows,
        "unsealed_rows": check.unsealed,
        "seals": check.seals,
        "checkpoints": sum(c.statement["tenant"] == tenant for c in checkpoints),
        "problem_count": count,
        "problems": named,
    }
    record(actor, ACTION, tenant=tenant, details=result)
    return result


def last_result(tenant: str) -> dict[str, Any] | None:
    """A result is a row like any other, so a forged "intact" is not believed."""
    events = AuditLog.objects.filter(tenant=tenant, action=ACTION).order_by("-timestamp", "-id")
    for row in list(reading.stored(events[:1])):
        result = row.values["details"]
        if not encoding.mac_matches(row.digest("audit_log"), row.mac):
            problem = f"audit_log row {row.id}: this result was changed or forged"
            result = {"intact": False, "problem_count": 1, "problems": [problem]}
        return {
            **result,
            "at": parse_datetime(str(row.values["timestamp"])),
            "by": row.values["actor"],
        }
    return None


def running(tenant: str) -> Verification | None:
    return Verification.objects.filter(pk=tenant, updated_at__gt=timezone.now() - SILENCE).first()


def is_quick(tenant: str) -> bool:
    logs = (model.objects.filter(tenant=tenant) for model in LOGS.values())
    return sum(rows.values("id")[: QUICK_ROWS + 1].count() for rows in logs) <= QUICK_ROWS


@transaction.atomic
def claim(tenant: str) -> bool:
    """False if a run is under way."""
    Verification.objects.filter(pk=tenant, updated_at__lte=timezone.now() - SILENCE).delete()
    return Verification.objects.get_or_create(pk=tenant)[1]


def release(tenant: str) -> None:
    Verification.objects.filter(pk=tenant).delete()


def run_claimed(tenant: str, actor: Actor, checkpoints: Sequence[Signed]) -> None:
    def save(checked: int, total: int) -> None:
        try:
            run = Verification.objects.filter(pk=tenant)
            run.update(checked=checked, total=total, updated_at=timezone.now())
        finally:
            connection.close()

    # This thread's connection is inside the read-only snapshot.
    other_thread = ThreadPoolExecutor(1)

    def progress(checked: int, total: int) -> None:
        other_thread.submit(save, checked, total)

    try:
        verify(tenant, actor, checkpoints=checkpoints, progress=progress)
    finally:
        other_thread.shutdown()
        release(tenant)
