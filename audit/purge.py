"""Removes the rows of a chain's oldest seals, under a signed record in that same chain."""

from collections.abc import Iterator
from datetime import datetime

from django.db import transaction

from audit import reading, seals
from audit.actor import Actor
from audit.chain import Problem, row_problem
from audit.models import LOGS, Seal, SealMembers
from audit.record import record
from audit.signing import public_key

# One transaction's worth. On SQLite the relay's rows wait for it.
MOST_ROWS = 2000
MOST_SEALS = 50


class DamagedTrailError(Exception):
    """A purge must not destroy the evidence of tampering."""


@transaction.atomic
def purge_some(tenant: str, before: datetime, actor: Actor) -> int:
    """Returns the number of rows removed; call again until that is 0.

    Raises ChainMovedError if a sealer extended the chain meanwhile.
    """
    after = seals.head(tenant)
    due = _due(tenant, before)
    if not due:
        return 0
    members = {seal: dict(seals.unpack(seals.packed_members(seal))) for seal in due}
    for seal in due:
        if problem := next(_problems(seal, members[seal]), None):
            raise DamagedTrailError(str(problem))
    count = sum(map(len, members.values()))
    span = {"purged_from": due[0].sequence, "purged_through": due[-1].sequence}
    seals.append(Seal(tenant=tenant, row_count=count, newest=before, **span), after)
    for seal, ids in members.items():
        LOGS[seal.log].objects.filter(id__in=list(ids)).delete()
    SealMembers.objects.filter(seal__in=members).delete()
    record(
        actor, "audit.purged", tenant=tenant, details={"rows": count, "older_than": before} | span
    )
    return count


def purged_before(tenant: str, since: datetime | None = None) -> datetime | None:
    """Rows older than this may be gone. None if that leaves a period from `since` whole."""
    last = _last_purge(tenant)
    cut = last.newest if last else None
    return None if cut and since and since >= cut else cut


def _last_purge(tenant: str) -> Seal | None:
    purges = Seal.objects.filter(tenant=tenant, purged_through__isnull=False)
    return purges.order_by("-sequence").first()


def _due(tenant: str, before: datetime) -> list[Seal]:
    """Always the start of what is left, so that one number says what has been purged."""
    chain = Seal.objects.filter(tenant=tenant)
    last = _last_purge(tenant)
    if last and not seals.signed(last).is_by(public_key()):
        raise DamagedTrailError(f"{last}: changed, moved or forged")
    start = (last.purged_through or 0) if last else 0
    left = chain.filter(sequence__gt=start).exclude(log="").order_by("sequence")
    due: list[Seal] = []
    for seal in left[:MOST_SEALS]:
        full = sum(earlier.row_count for earlier in due) >= MOST_ROWS
        if full or seal.newest is None or seal.newest >= before:
            break
        due.append(seal)
    span = chain.filter(sequence__gt=start, sequence__lte=due[-1].sequence if due else 0)
    if due and span.count() != due[-1].sequence - start:
        raise DamagedTrailError(f"a seal before {due[-1]}: removed")
    return due


def _problems(seal: Seal, members: dict[int, bytes]) -> Iterator[Problem]:
    if not seals.signed(seal).is_by(public_key()):
        yield Problem(str(seal), "changed, moved or forged")
    if seals.members_digest(seals.pack(members.items())) != seal.members_digest:
        yield Problem(str(seal), "its list of rows was changed")
    found = {row.id: row.digest(seal.log) for row in reading.with_ids(seal.log, list(members))}
    for row_id, digest in members.items():
        if found.get(row_id) != digest:
            yield row_problem(seal.log, row_id, "changed" if row_id in found else "removed")
