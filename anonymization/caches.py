"""The detection cache of this process, backed by Redis where there is one."""

import logging
import time
from collections.abc import Mapping, Sequence
from functools import cache
from typing import cast

import redis
from django.conf import settings

from anonymization.engine.cache import Cache, LocalCache

logger = logging.getLogger(__name__)

_PREFIX = b"allonym:finds:"
_TTL_SECONDS = 24 * 3600
_RETRY_SECONDS = 2


class SharedCache:
    """A miss only costs a scan, so calls go on while Redis is away."""

    def __init__(self, url: str) -> None:
        self._local = LocalCache()
        self._redis = redis.Redis.from_url(url, socket_timeout=1, socket_connect_timeout=1)
        self._away_until = 0.0

    def get_many(self, keys: Sequence[bytes]) -> list[bytes | None]:
        values = self._local.get_many(keys)
        missing = [key for key, value in zip(keys, values, strict=True) if value is None]
        if not missing or time.monotonic() < self._away_until:
            return values
        try:
            stored = cast(list[bytes | None], self._redis.mget([_PREFIX + k for k in missing]))
        except redis.RedisError:
            self._went_away()
            return values
        found = {key: value for key, value in zip(missing, stored, strict=True) if value}
        self._local.set_many(found)
        return [value or found.get(key) for key, value in zip(keys, values, strict=True)]

    def set_many(self, items: Mapping[bytes, bytes]) -> None:
        self._local.set_many(items)
        if not items or time.monotonic() < self._away_until:
            return
        pipeline = self._redis.pipeline(transaction=False)
        for key, value in items.items():
            pipeline.set(_PREFIX + key, value, ex=_TTL_SECONDS)
        try:
            pipeline.execute()
        except redis.RedisError:
            self._went_away()

    def _went_away(self) -> None:
        logger.warning("Redis does not answer; the detection cache is local for now")
        self._away_until = time.monotonic() + _RETRY_SECONDS


@cache
def shared_cache() -> Cache:
    return SharedCache(settings.REDIS_URL) if settings.REDIS_URL else LocalCache()
