"""What is hashed and signed of a row. Bundles depend on it, so a change needs a new version."""

import hashlib
import hmac
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

import orjson

from keystore.cipher import keyed_hash

VERSION = 1
MAC_PURPOSE = "audit-rows"

# A row in the form that is hashed and exported: every column but `mac`, as JSON values.
Values = dict[str, Any]


def digest(kind: str, values: Mapping[str, Any]) -> bytes:
    """`kind` is a log's table name, "seal" or "checkpoint"."""
    body = orjson.dumps(values, option=orjson.OPT_SORT_KEYS)
    return hashlib.sha256(f"allonym/{VERSION}/{kind}\n".encode() + body).digest()


def mac(row_digest: bytes) -> str:
    return f"{VERSION}:{keyed_hash(MAC_PURPOSE, row_digest).hex()}"


def mac_matches(row_digest: bytes, stored: object) -> bool:
    return hmac.compare_digest(mac(row_digest).encode(), str(stored).encode(errors="replace"))


def instant(moment: datetime) -> str:
    """SQLite hands back naive times, which are in UTC."""
    if moment.tzinfo:
        moment = moment.astimezone(UTC).replace(tzinfo=None)
    return moment.isoformat(timespec="microseconds") + "Z"
