"""Checks a tenant's trail in the database, in constant memory.

Each log's rows, the members of its seals and its queue are read in id order and laid side by
side. Every row must match its HMAC and be sealed or queued, and every member must have its row.
"""

import heapq
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any

from django.db import connection

from audit import encoding, reading, seals, triggers
from audit.chain import Chain, Problem, row_problem
from audit.models import LOGS, Seal, Unsealed
from audit.reading import Stored
from audit.seals import Member
from audit.signing import Signed, public_key

PROGRESS_EVERY = 5000

# Rows checked so far, and in all.
Progress = Callable[[int, int], None]


def tenants_with_a_trail() -> list[str]:
    """Deleted tenants too, and "" for the platform."""
    found: set[str] = set()
    tables: list[Any] = [*LOGS.values(), Seal, Unsealed]
    for model in tables:
        names = model.objects.order_by("tenant").values_list("tenant", flat=True)
        name = names.first()
        while name is not None:  # one step in the index per tenant, where DISTINCT reads it all
            found.add(name)
            name = names.filter(tenant__gt=name).first()
    return sorted(found)


def trigger_problems() -> list[Problem]:
    fault = "missing or switched off; `allonym migrate` puts it back"
    return [Problem(f"trigger {name}", fault) for name in triggers.missing(connection)]


class TrailCheck:
    """Iterate over `problems()`; the counts are whole once it ends."""

    def __init__(
        self, tenant: str, checkpoints: Sequence[Signed] = (), progress: Progress | None = None
    ) -> None:
        self._tenant, self._progress = tenant, progress
        encoding.mac(b"")  # a key may have to be made, which the read-only snapshot cannot do
        self._chain = Chain(tenant, public_key(), checkpoints)
        self._total = 0
        self.rows = self.unsealed = 0

    @property
    def seals(self) -> int:
        return self._chain.length

    def problems(self) -> Iterator[Problem]:
        with reading.snapshot():
            logs = [model.objects.filter(tenant=self._tenant) for model in LOGS.values()]
            self._total = sum(rows.count() for rows in logs) if self._progress else 0
            self._report()
            for seal in Seal.objects.filter(tenant=self._tenant).order_by("sequence").iterator():
                yield from self._chain.add(seals.signed(seal))
            yield from self._chain.finish()
            for log in LOGS:
                yield from self._check_log(log)
            self._report()

    def _report(self) -> None:
        if self._progress:
            self._progress(self.rows, self._total)

    def _check_log(self, log: str) -> Iterator[Problem]:
        damaged: list[Problem] = []
        rows = reading.stored(LOGS[log].objects.filter(tenant=self._tenant).order_by("id"))
        queue = Unsealed.objects.filter(tenant=self._tenant, log=log).order_by("row_id")
        sources: list[Iterable[tuple[int, Any]]] = [
            ((row.id, row) for row in rows),
            self._members(log, damaged),
            ((row_id, None) for row_id in queue.values_list("row_id", flat=True).iterator()),
        ]
        for row_id, entries in groupby(heapq.merge(*sources, key=itemgetter(0)), itemgetter(0)):
            if fault := self._fault(log, [entry for _, entry in entries]):
                yield row_problem(log, row_id, fault)
        yield from damaged

    def _fault(self, log: str, entries: list[Any]) -> str:
        """`entries` are what is known of one id: its row, sealed digests, and None if queued."""
        sealed = [entry for entry in entries if isinstance(entry, bytes)]
        row = entries[0]
        if not isinstance(row, Stored):
            return "removed" if sealed else "removed before it was sealed"
        self.rows += 1
        self.unsealed += not sealed
        if self.rows % PROGRESS_EVERY == 0:
            self._report()
        digest = row.digest(log)
        if not encoding.mac_matches(digest, row.mac) or any(d != digest for d in sealed):
            return "changed" if sealed else "forged, or changed before it was sealed"
        if len(entries) == 1:
            return "under no seal: its seal was removed, or it was put back after a purge"
        return ""

    def _members(self, log: str, damaged: list[Problem]) -> Iterator[Member]:
        """In id order. Only seals whose ranges of ids overlap are in memory together."""
        kept = Seal.objects.filter(
            tenant=self._tenant, log=log, sequence__gt=self._chain.purged_through
        )
        ahead: list[Member] = []
        columns = "sequence", "members_digest", "members__packed"
        for sequence, digest, blob in kept.order_by("first_id").values_list(*columns).iterator(20):
            packed = bytes(blob) if isinstance(blob, bytes | memoryview) else b""
            if seals.members_digest(packed) != digest:
                damaged.append(Problem(f"seal {sequence}", "its list of rows was changed"))
            members = sorted(seals.unpack(packed))
            while ahead and members and ahead[0] < members[0]:
                yield heapq.heappop(ahead)
            for member in members:
                heapq.heappush(ahead, member)
        yield from sorted(ahead)
