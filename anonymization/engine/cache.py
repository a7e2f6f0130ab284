"""Where offsets and types are kept between requests. Keys are keyed hashes; nothing is a value."""

import threading
from collections.abc import Mapping, Sequence
from typing import Protocol

import orjson
from cachetools import LRUCache

_ENTRY_OVERHEAD = 300  # bytes that the key and the bookkeeping take


class Cache(Protocol):
    def get_many(self, keys: Sequence[bytes]) -> list[bytes | None]: ...

    def set_many(self, items: Mapping[bytes, bytes]) -> None: ...


class LocalCache:
    def __init__(self, max_bytes: int = 24 << 20) -> None:
        self._items: LRUCache[bytes, bytes] = LRUCache(max_bytes, getsizeof=_size)
        self._lock = threading.Lock()

    def get_many(self, keys: Sequence[bytes]) -> list[bytes | None]:
        with self._lock:
            return [self._items.get(key) for key in keys]

    def set_many(self, items: Mapping[bytes, bytes]) -> None:
        with self._lock:
            for key, value in items.items():
                if _size(value) <= self._items.maxsize:
                    self._items[key] = value


def packed(value: object) -> bytes:
    """JSON to be cached. It is copied, since orjson's own result holds on to a 4 kB buffer."""
    return bytes(memoryview(orjson.dumps(value, default=tuple)))


def _size(value: bytes) -> int:
    return len(value) + _ENTRY_OVERHEAD
