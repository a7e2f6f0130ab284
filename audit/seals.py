"""Seals a tenant's new rows under a signed digest, chained to the seal before."""

import hashlib
import struct
from collections.abc import Iterable, Iterator
from datetime import datetime

from django.db import IntegrityError, transaction

from audit import encoding, reading
from audit.models import LOGS, Seal, SealMembers, Unsealed
from audit.signing import Signed, sign

MOST_ROWS = 2000

Member = tuple[int, bytes]  # a row's id and digest

_MEMBER = struct.Struct(">q32s")
_SIGNED_COLUMNS = [
    field.name for field in Seal._meta.fields if field.name not in ("id", "signature")
]


class ChainMovedError(Exception):
    """Another process has extended the chain since its head was read. Start again."""


def pack(members: Iterable[Member]) -> bytes:
    return b"".join(_MEMBER.pack(*member) for member in members)


def unpack(packed: bytes) -> Iterator[Member]:
    return _MEMBER.iter_unpack(packed[: len(packed) - len(packed) % _MEMBER.size])


def members_digest(packed: bytes) -> str:
    return hashlib.sha256(packed).hexdigest()


def packed_members(seal: Seal) -> bytes:
    """Empty if they are gone."""
    packed = SealMembers.objects.filter(seal=seal).values_list("packed", flat=True).first()
    return bytes(packed) if isinstance(packed, bytes | memoryview) else b""


def signed(seal: Seal) -> Signed:
    values = {name: getattr(seal, name) for name in _SIGNED_COLUMNS}
    times = {k: encoding.instant(v) for k, v in values.items() if isinstance(v, datetime)}
    return Signed("seal", values | times, seal.signature)


def head(tenant: str) -> Seal | None:
    return Seal.objects.filter(tenant=tenant).order_by("-sequence").first()


def append(seal: Seal, after: Seal | None) -> None:
    seal.sequence = after.sequence + 1 if after else 1
    seal.previous = signed(after).digest if after else ""
    seal.signature = sign("seal", signed(seal).statement).signature
    try:
        with transaction.atomic():
            seal.save(force_insert=True)
    except IntegrityError:
        if Seal.objects.filter(tenant=seal.tenant, sequence=seal.sequence).exists():
            raise ChainMovedError from None
        raise


def seal_all() -> int:
    waiting = Unsealed.objects.filter(rejected=False).values_list("tenant", flat=True)
    return sum(seal_new_rows(tenant) for tenant in list(waiting.distinct()))


def seal_new_rows(tenant: str) -> int:
    """Seals what has been committed by now, and returns the number of rows."""
    sealed = 0
    more = True
    while more:
        more = False
        for log in LOGS:
            try:
                count, full = _seal_some(tenant, log)
            except ChainMovedError:
                count, full = 0, True
            sealed, more = sealed + count, more or full
    return sealed


def _seal_some(tenant: str, log: str) -> tuple[int, bool]:
    """The number sealed, and whether more may wait. Only the last step holds a transaction."""
    after = head(tenant)  # read first, so that rows which someone seals meanwhile cause a conflict
    queue = Unsealed.objects.filter(tenant=tenant, log=log, rejected=False)
    ids = list(queue.order_by("row_id").values_list("row_id", flat=True)[:MOST_ROWS])
    if not ids:
        return 0, False
    members, newest = _genuine(tenant, log, ids)
    with transaction.atomic():
        if members:
            packed = pack(members.items())
            seal = Seal(
                tenant=tenant,
                log=log,
                row_count=len(members),
                first_id=min(members),
                last_id=max(members),
                newest=datetime.fromisoformat(newest),
                members_digest=members_digest(packed),
            )
            append(seal, after)
            SealMembers.objects.create(seal=seal, packed=packed)
            queue.filter(row_id__in=list(members)).delete()
        # A signature must never vouch for a forged row. These stay for `verify` to name.
        queue.filter(row_id__in=[i for i in ids if i not in members]).update(rejected=True)
    return len(members), len(ids) == MOST_ROWS


def _genuine(tenant: str, log: str, ids: list[int]) -> tuple[dict[int, bytes], str]:
    members, newest = {}, ""
    for row in reading.with_ids(log, ids):
        digest = row.digest(log)
        if row.values["tenant"] == tenant and encoding.mac_matches(digest, row.mac):
            members[row.id] = digest
            newest = max(newest, row.values["timestamp"])
    return members, newest
