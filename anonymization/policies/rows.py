"""List entries and recognizer configs as encrypted rows, and which of them a version holds."""

import hmac
from collections.abc import Iterable, Sequence
from typing import TypeVar

from django.db import connection
from django.db.models import Q, QuerySet

from anonymization.models import PolicyVersion
from anonymization.models.policies import VersionedRow
from keystore.envelope import lock, unlock
from keystore.ring import key

R = TypeVar("R", bound=VersionedRow)

BATCH = 2000


def rows_in(model: type[R], policy_id: int, number: int) -> QuerySet[R]:
    still_there = Q(removed_in=None) | Q(removed_in__gt=number)
    rows = model._base_manager.filter(still_there, policy=policy_id, added_in__lte=number)
    return rows.order_by("pk")


def rows_of(model: type[R], version: PolicyVersion) -> QuerySet[R]:
    return rows_in(model, version.policy_id, version.number)


def insert_rows(model: type[R], rows: Sequence[R], number: int) -> None:
    """Saves one policy's rows as new in this version. `bulk_create` takes five times as long."""
    if not rows:
        return
    with connection.cursor() as cursor:
        cursor.executemany(
            f"INSERT INTO {model._meta.db_table}"
            " (policy_id, kind, type, digest, encrypted, from_file, added_in)"
            " VALUES (%s, %s, %s, %s, %s, %s, %s)",
            [
                (r.policy_id, r.kind, r.type, r.digest, bytes(r.encrypted), r.from_file, number)
                for r in rows
            ],
        )
    saved = model._base_manager.filter(policy=rows[0].policy_id, added_in=number).order_by("pk")
    for row, pk in zip(rows, saved.values_list("pk", flat=True), strict=True):
        row.pk, row.added_in, row.removed_in = pk, number, None


def update_rows(model: type[R], ids: Sequence[int], **values: object) -> None:
    for start in range(0, len(ids), BATCH):
        model._base_manager.filter(pk__in=ids[start : start + BATCH]).update(**values)


class Vault:
    """A policy's keys, for many rows: until a transaction ends, the ring queries on each use."""

    def __init__(self, policy_id: int) -> None:
        self._owner = str(policy_id).encode()
        self._key, self._digest_key = key("policies"), key("policy-digests")

    def digest(self, kind: str, identity: str) -> str:
        text = self._owner + f" {kind} {identity}".encode()
        return hmac.digest(self._digest_key, text, "sha256").hex()[:32]

    def seal(self, text: str) -> bytes:
        return lock(self._key, text.encode(), self._owner)

    def open(self, encrypted: bytes | memoryview) -> str:
        return unlock(self._key, bytes(encrypted), self._owner).decode()


def id_ranges(rows: Iterable[VersionedRow]) -> list[str]:
    """Ids as "4" or "7-100006", so that a large import makes a short audit row."""
    runs: list[list[int]] = []
    for pk in sorted(row.pk for row in rows):
        if runs and runs[-1][1] == pk - 1:
            runs[-1][1] = pk
        else:
            runs.append([pk, pk])
    return [str(first) if first == last else f"{first}-{last}" for first, last in runs]
