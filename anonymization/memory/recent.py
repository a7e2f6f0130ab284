"""The mappings of the threads in use, decrypted in this process so that a message costs the same
however long its thread is. Only the database says whether a thread still exists."""

import threading
import time

from cachetools import TTLCache

from anonymization.engine.mapping import Mapping

HELD_ENTRIES = 200_000
HELD_SECONDS = 300
SWEEP_SECONDS = 10.0


def _weight(mapping: Mapping) -> int:
    return min(len(mapping.entries) + 10, HELD_ENTRIES)


_held: TTLCache[int, Mapping] = TTLCache(HELD_ENTRIES, HELD_SECONDS, getsizeof=_weight)
_lock = threading.Lock()
_sweeper: threading.Thread | None = None


def copy_of(thread_pk: int) -> Mapping | None:
    with _lock:
        if (held := _held.get(thread_pk)) is None:
            return None
        _held[thread_pk] = held  # starts its time anew
    return held.copy()


def keep(thread_pk: int, mapping: Mapping) -> None:
    """For a mapping whose entries are all committed."""
    global _sweeper
    copy = mapping.copy()
    with _lock:
        _held[thread_pk] = copy
        if not (_sweeper and _sweeper.is_alive()):
            _sweeper = threading.Thread(target=_sweep, name="recent-threads", daemon=True)
            _sweeper.start()


def forget(thread_pk: int) -> None:
    with _lock:
        _held.pop(thread_pk, None)


def _sweep() -> None:
    """The cache drops old items only when it is used, and an idle process must let go too."""
    while True:
        time.sleep(SWEEP_SECONDS)
        with _lock:
            _held.expire()
