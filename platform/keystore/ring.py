"""A random key per purpose, stored wrapped by ALLONYM_SECRET_KEY."""

import hashlib
import os
from dataclasses import dataclass
from functools import cache

from django.conf import settings
from django.db import transaction

from keystore.envelope import DecryptionError, lock, unlock
from keystore.models import WrappedKey

# The first key. Unwrapping it proves the secret, and locking it orders the ring's writers.
FIRST_PURPOSE = "ring"

_keys: dict[str, bytes] = {}


class WrongSecretError(Exception):
    def __init__(self) -> None:
        super().__init__(
            "ALLONYM_SECRET_KEY is not the secret that this database's keys are wrapped with. "
            "Start with the right secret. A generated one is the data folder's secret_key (or "
            "secret_key.new, if a rotation was cut short). To change it, run "
            "`allonym secret rotate` with the old one in place."
        )


@dataclass(repr=False)
class _Pending:
    """A key read in a transaction, which may also have made it. A rollback drops this hook."""

    purpose: str
    material: bytes

    def __call__(self) -> None:
        _keys.setdefault(self.purpose, self.material)


def key(purpose: str) -> bytes:
    """32 bytes. Only a purpose's first use in a process queries the database."""
    if found := _keys.get(purpose):
        return found
    for _, hook, *_ in transaction.get_connection().run_on_commit:
        if isinstance(hook, _Pending) and hook.purpose == purpose:
            return hook.material
    found = _unwrap(WrappedKey.objects.filter(pk=purpose).first() or _create(purpose))
    transaction.on_commit(_Pending(purpose, found))
    return found


def check_secret() -> None:
    """Loads every key, or raises WrongSecretError."""
    key(FIRST_PURPOSE)
    _keys.update({row.purpose: _unwrap(row) for row in WrappedKey.objects.all()})


@transaction.atomic
def rewrap(new_secret: str) -> int:
    """Wraps every key under a new secret, and returns their number. No key changes."""
    _hold_ring()
    rows = list(WrappedKey.objects.all())
    for row in rows:
        row.wrapped = _wrap(row.purpose, _unwrap(row), new_secret)
    return WrappedKey.objects.bulk_update(rows, ["wrapped"])


@transaction.atomic
def _create(purpose: str) -> WrappedKey:
    _hold_ring()
    return _get_or_create(purpose)


def _hold_ring() -> None:
    """Keeps a key from being added under a wrong secret, or during a rotation."""
    _get_or_create(FIRST_PURPOSE)
    _unwrap(WrappedKey.objects.select_for_update().get(pk=FIRST_PURPOSE))


def _get_or_create(purpose: str) -> WrappedKey:
    wrapped = _wrap(purpose, os.urandom(32), str(settings.SECRET_KEY))
    return WrappedKey.objects.get_or_create(pk=purpose, defaults={"wrapped": wrapped})[0]


def _wrap(purpose: str, material: bytes, secret: str) -> bytes:
    return lock(_wrapping_key(secret), material, purpose.encode())


def _unwrap(row: WrappedKey) -> bytes:
    try:
        return unlock(_wrapping_key(settings.SECRET_KEY), bytes(row.wrapped), row.purpose.encode())
    except DecryptionError:
        raise WrongSecretError from None


@cache
def _wrapping_key(secret: str) -> bytes:
    # Stretched, because an operator may have typed the secret.
    return hashlib.scrypt(secret.encode(), salt=b"allonym-ring/1", n=2**14, r=8, p=1, dklen=32)
