"""Requests and tokens per minute, for a key and for its project."""

import asyncio
import math
import threading
import time
from collections.abc import Iterator
from functools import partial

import redis

from allonym.relay.errors import Refusal
from anonymization.redis_link import redis_link
from anonymization.snapshots import Snapshot

BYTES_PER_TOKEN = 4  # for the estimate that stands until the provider has counted
_WINDOW = 60  # seconds, from the first request that is counted in it

_local: dict[str, tuple[float, int]] = {}
_lock = threading.Lock()


def _limits(snapshot: Snapshot, unit: str) -> Iterator[tuple[str, str, int]]:
    for holder, number, limits in (
        ("key", snapshot.key_id, snapshot.key_limits),
        ("project", snapshot.project.id, snapshot.project.limits),
    ):
        if (limit := getattr(limits, f"{unit}_per_minute")) is not None:
            yield holder, f"allonym:limit:{snapshot.project.tenant}:{holder}:{number}:{unit}", limit


def counts_tokens(snapshot: Snapshot) -> bool:
    return any(_limits(snapshot, "tokens"))


async def admit(snapshot: Snapshot, tokens: int = 0) -> None:
    """Counts a request, or refuses it and counts nothing. A call may overdraw the last tokens."""
    counted = []
    for unit, amount in ("requests", 1), ("tokens", tokens):
        for holder, name, limit in _limits(snapshot, unit):
            total, seconds = await _add(name, amount)
            counted.append((name, amount))
            if total - amount >= limit:
                for earlier, earlier_amount in counted:
                    await _add(earlier, -earlier_amount)
                raise Refusal(
                    "rate_limit_exceeded",
                    f"This {holder} has used its {limit:,} {unit} for the minute.",
                    headers={"retry-after": str(max(1, math.ceil(seconds)))},
                )


async def charge(snapshot: Snapshot, tokens: int) -> None:
    for _, name, _ in _limits(snapshot, "tokens"):
        await _add(name, tokens)


async def _add(name: str, amount: int) -> tuple[int, float]:
    """The window's new total, and the seconds that it has left."""
    link = redis_link()
    if link and not link.is_away:
        shared = await asyncio.to_thread(link.call, partial(_add_in_redis, name, amount))
        if shared:
            return shared
    now = time.monotonic()
    with _lock:
        end, total = _local.get(name, (0, 0))
        if end <= now:
            end, total = now + _WINDOW, 0
        _local[name] = end, total + amount
    return total + amount, end - now


def _add_in_redis(name: str, amount: int, server: redis.Redis) -> tuple[int, float]:
    transaction = server.pipeline()
    transaction.set(name, 0, ex=_WINDOW, nx=True)
    transaction.incrby(name, amount)
    transaction.ttl(name)
    _, total, seconds = transaction.execute()
    return total, seconds
