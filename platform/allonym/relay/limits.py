"""Requests and tokens per minute, for a key and for its project."""

import asyncio
import logging
import math
import threading
import time
from collections.abc import Iterator
from functools import cache

import redis
from django.conf import settings

from allonym.relay.errors import Refusal
from anonymization.snapshots import Snapshot

logger = logging.getLogger(__name__)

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
    if settings.REDIS_URL:
        try:
            return await asyncio.to_thread(_add_in_redis, name, amount)
        except redis.RedisError:
            logger.warning("Redis does not answer; rate limits are counted per process for now")
    now = time.monotonic()
    with _lock:
        end, total = _local.get(name, (0, 0))
        if end <= now:
            end, total = now + _WINDOW, 0
        _local[name] = end, total + amount
    return total + amount, end - now


@cache
def _redis() -> redis.Redis:
    return redis.Redis.from_url(settings.REDIS_URL, socket_timeout=1, socket_connect_timeout=1)


def _add_in_redis(name: str, amount: int) -> tuple[int, float]:
    transaction = _redis().pipeline()
    transaction.set(name, 0, ex=_WINDOW, nx=True)
    transaction.incrby(name, amount)
    transaction.ttl(name)
    _, total, seconds = transaction.execute()
    return total, seconds
