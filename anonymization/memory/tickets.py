"""A mapping that the caller keeps: encrypted, bound to its project, and expiring."""

import base64
import time

import orjson

from anonymization.engine.mapping import Entry, Mapping
from anonymization.memory.errors import ThreadError
from anonymization.snapshots import Snapshot
from keystore.cipher import DecryptionError, decrypt, encrypt

PURPOSE = "tickets"
PREFIX = "ticket1_"


def issue_ticket(snapshot: Snapshot, mapping: Mapping) -> str:
    expires = time.time() + snapshot.policy.ticket_ttl_seconds
    content = orjson.dumps((expires, mapping.entries), default=tuple)
    return _spelt(encrypt(PURPOSE, content, bound_to=_owner(snapshot)))


def redeem_ticket(snapshot: Snapshot, ticket: str) -> Mapping:
    try:
        encrypted = base64.urlsafe_b64decode(ticket.removeprefix(PREFIX) + "==")
        if _spelt(encrypted) != ticket:  # base64 has several spellings of the same bytes
            raise ValueError
        content = decrypt(PURPOSE, encrypted, bound_to=_owner(snapshot))
    except (ValueError, DecryptionError):
        message = "This ticket was changed, or is not of this project."
        raise ThreadError(400, "invalid_ticket", message) from None
    expires, entries = orjson.loads(content)
    if expires <= time.time():
        raise ThreadError(410, "ticket_expired", "This ticket has expired.")
    return Mapping(Entry(*entry) for entry in entries)


def _spelt(encrypted: bytes) -> str:
    return PREFIX + base64.urlsafe_b64encode(encrypted).decode().rstrip("=")


def _owner(snapshot: Snapshot) -> bytes:
    return f"{PREFIX}{snapshot.project.id}".encode()
