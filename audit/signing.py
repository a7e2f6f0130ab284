"""Ed25519 signatures on seals and checkpoints."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from audit import encoding
from keystore.ring import key

SIGNING_PURPOSE = "audit-seals"


class Signed(NamedTuple):
    kind: str  # "seal" or "checkpoint"
    statement: Mapping[str, Any]
    signature: str

    @property
    def digest(self) -> str:
        return encoding.digest(self.kind, self.statement).hex()

    def is_by(self, signer: str) -> bool:
        """`signer` is a public key in hexadecimal."""
        try:
            checker = Ed25519PublicKey.from_public_bytes(bytes.fromhex(signer))
            checker.verify(bytes.fromhex(self.signature), bytes.fromhex(self.digest))
        except (InvalidSignature, TypeError, ValueError):
            return False
        return True

    def as_json(self) -> dict[str, Any]:
        return {self.kind: self.statement, "signature": self.signature}


def sign(kind: str, statement: Mapping[str, Any]) -> Signed:
    return Signed(kind, statement, _private_key().sign(encoding.digest(kind, statement)).hex())


def public_key() -> str:
    return _private_key().public_key().public_bytes_raw().hex()


def _private_key() -> Ed25519PrivateKey:
    return Ed25519PrivateKey.from_private_bytes(key(SIGNING_PURPOSE))
