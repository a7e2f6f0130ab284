"""Who is calling."""

import asyncio
import logging
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from weakref import WeakValueDictionary

from allonym.relay.errors import Refusal
from anonymization.snapshots import InvalidKeyError, Snapshot, cached_snapshot, load_snapshot
from audit import writer
from audit.actor import Actor

logger = logging.getLogger(__name__)

_LONGEST_HEADER = 256
_LOOK_UP_SECONDS = 8
_look_ups = ThreadPoolExecutor(8, "keys")
# One look-up a key, or a project whose long lists are being read would take up every thread.
_turns: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()


@dataclass(frozen=True, slots=True)
class Caller:
    snapshot: Snapshot
    actor: Actor
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)  # names in small letters

    def header(self, name: str) -> str:
        return self.headers.get(name.lower(), "")[:_LONGEST_HEADER]


def key_in(headers: Mapping[str, str]) -> str:
    scheme, _, token = headers.get("authorization", "").partition(" ")
    bearer = token.strip() if scheme.lower() == "bearer" else ""
    return headers.get("x-api-key") or headers.get("api-key") or bearer


async def authenticate(headers: Mapping[str, str], ip_address: str, request_id: str) -> Caller:
    key = key_in(headers)
    try:
        snapshot = cached_snapshot(key) or await _load(key)
    except InvalidKeyError:
        writer.bad_key(ip_address)
        cause = "is unknown, expired or revoked" if key else "is missing: send it as a bearer token"
        raise Refusal("invalid_api_key", f"The API key {cause}.") from None
    user_agent = headers.get("user-agent", "")[:_LONGEST_HEADER]
    return Caller(snapshot, Actor(snapshot.actor, ip_address, user_agent, request_id), headers)


async def _load(key: str) -> Snapshot:
    try:
        async with asyncio.timeout(_LOOK_UP_SECONDS), _turns.setdefault(key, asyncio.Lock()):
            if snapshot := cached_snapshot(key):
                return snapshot
            return await asyncio.get_running_loop().run_in_executor(_look_ups, load_snapshot, key)
    except InvalidKeyError:
        raise
    except Exception:
        logger.exception("The configuration could not be read")
        message = "The configuration and audit trail cannot be reached, so nothing was sent."
        raise Refusal("audit_unavailable", message) from None
