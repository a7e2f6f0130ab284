"""The one ciphertext format: a version byte, a random nonce, then AES-256-GCM's output."""

import os

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

VERSION = b"\x01"
NONCE_BYTES = 12


class DecryptionError(Exception):
    """The ciphertext was changed, or was made with another key or for another owner."""


def lock(key: bytes, data: bytes, bound_to: bytes) -> bytes:
    nonce = os.urandom(NONCE_BYTES)
    return VERSION + nonce + AESGCM(key).encrypt(nonce, data, VERSION + bound_to)


def unlock(key: bytes, ciphertext: bytes, bound_to: bytes) -> bytes:
    nonce, body = ciphertext[1 : 1 + NONCE_BYTES], ciphertext[1 + NONCE_BYTES :]
    if ciphertext[:1] != VERSION or len(nonce) != NONCE_BYTES:
        raise DecryptionError("This is not a ciphertext of a known version.")
    try:
        return AESGCM(key).decrypt(nonce, body, VERSION + bound_to)
    except InvalidTag:
        raise DecryptionError("The ciphertext was changed or belongs elsewhere.") from None
