"""Redis for what calls can do without. While it is away, they do not wait for it."""

import logging
import time
from collections.abc import Callable
from functools import cache
from typing import TypeVar

import redis
from django.conf import settings

T = TypeVar("T")

logger = logging.getLogger(__name__)

_RETRY_SECONDS = 3


class RedisLink:
    def __init__(self, url: str) -> None:
        self._redis = redis.Redis.from_url(url, socket_timeout=1, socket_connect_timeout=1)
        self._away_until = 0.0

    @property
    def is_away(self) -> bool:
        return time.monotonic() < self._away_until

    def call(self, work: Callable[[redis.Redis], T]) -> T | None:
        """None if Redis did not answer, now or a moment ago."""
        if self.is_away:
            return None
        try:
            return work(self._redis)
        except redis.RedisError:
            logger.warning("Redis does not answer; caches and rate limits are local for now")
            self._away_until = time.monotonic() + _RETRY_SECONDS
            return None


@cache
def redis_link() -> RedisLink | None:
    return RedisLink(settings.REDIS_URL) if settings.REDIS_URL else None
