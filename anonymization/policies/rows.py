"""List entries and recognizer configs as encrypted rows, and which of them a version holds."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

from django.db.models import Q, QuerySet

from anonymization.models import PolicyVersion, StoredPolicy
from anonymization.models.policies import VersionedRow
from keystore.cipher import decrypt, encrypt, keyed_hash

R = TypeVar("R", bound=VersionedRow)

PURPOSE = "policies"
BATCH = 2000


def rows_in(model: type[R], policy_id: int, number: int) -> QuerySet[R]:
    still_there = Q(removed_in=None) | Q(removed_in__gt=number)
    rows = model._base_manager.filter(still_there, policy=policy_id, added_in__lte=number)
    return rows.order_by("pk")


def rows_of(model: type[R], version: PolicyVersion) -> QuerySet[R]:
    return rows_in(model, version.policy_id, version.number)


def update_rows(model: type[R], ids: Sequence[int], **values: object) -> None:
    for start in range(0, len(ids), BATCH):
        model._base_manager.filter(pk__in=ids[start : start + BATCH]).update(**values)


def digest_of(policy: StoredPolicy, kind: str, identity: str) -> str:
    return keyed_hash("policy-digests", f"{policy.pk} {kind} {identity}".encode()).hex()[:32]


def sealed(policy_id: int, text: str) -> bytes:
    return encrypt(PURPOSE, text.encode(), bound_to=str(policy_id).encode())


def opened(policy_id: int, encrypted: bytes | memoryview) -> str:
    return decrypt(PURPOSE, bytes(encrypted), bound_to=str(policy_id).encode()).decode()


def id_ranges(rows: Iterable[VersionedRow]) -> list[str]:
    """Ids as "4" or "7-100006", so that a large import makes a short audit row."""
    runs: list[list[int]] = []
    for pk in sorted(row.pk for row in rows):
        if runs and runs[-1][1] == pk - 1:
            runs[-1][1] = pk
        else:
            runs.append([pk, pk])
    return [str(first) if first == last else f"{first}-{last}" for first, last in runs]
