"""The detection cache of this process, backed by Redis where there is one."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import redis

from anonymization.engine.cache import Cache, LocalCache
from anonymization.redis_link import RedisLink, redis_link

_PREFIX = b"allonym:finds:"
_TTL_SECONDS = 24 * 3600


class SharedCache:
    """A miss only costs a scan, so calls go on while Redis is away."""

    def __init__(self, link: RedisLink) -> None:
        self._local, self._link = LocalCache(), link

    def get_many(self, keys: Sequence[bytes]) -> list[bytes | None]:
        values = self._local.get_many(keys)
        missing = [key for key, value in zip(keys, values, strict=True) if value is None]
        stored: Any = missing and self._link.call(lambda r: r.mget([_PREFIX + k for k in missing]))
        if not stored:
            return values
        found = {key: value for key, value in zip(missing, stored, strict=True) if value}
        self._local.set_many(found)
        return [value or found.get(key) for key, value in zip(keys, values, strict=True)]

    def set_many(self, items: Mapping[bytes, bytes]) -> None:
        def store(server: redis.Redis) -> None:
            pipeline = server.pipeline(transaction=False)
            for key, value in items.items():
                pipeline.set(_PREFIX + key, value, ex=_TTL_SECONDS)
            pipeline.execute()

        self._local.set_many(items)
        self._link.call(store)


@cache
def shared_cache() -> Cache:
    link = redis_link()
    return SharedCache(link) if link else LocalCache()
