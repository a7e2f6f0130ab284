"""Encryption and keyed hashes under the ring's keys. Use a purpose for one of the two only."""

import hmac

from keystore.envelope import DecryptionError, lock, unlock
from keystore.ring import key

__all__ = ["DecryptionError", "decrypt", "encrypt", "keyed_hash"]


def encrypt(purpose: str, data: bytes, *, bound_to: bytes = b"") -> bytes:
    """`bound_to` is not stored, and must be given again to decrypt."""
    return lock(key(purpose), data, bound_to)


def decrypt(purpose: str, data: bytes, *, bound_to: bytes = b"") -> bytes:
    return unlock(key(purpose), bytes(data), bound_to)


def keyed_hash(purpose: str, data: bytes) -> bytes:
    return hmac.digest(key(purpose), data, "sha256")
