"""A thread's mapping in encrypted rows. A process reads only the rows that it has not yet seen."""

import threading

import orjson
from cachetools import TTLCache

from anonymization.engine.mapping import Entry, Mapping
from anonymization.models import Thread, ThreadEntries
from keystore.cipher import decrypt, encrypt

PURPOSE = "threads"

_HELD_ENTRIES = 100_000
_HELD_SECONDS = 300


def _weight(mapping: Mapping) -> int:
    return min(len(mapping.entries) + 10, _HELD_ENTRIES)


_held: TTLCache[int, Mapping] = TTLCache(_HELD_ENTRIES, _HELD_SECONDS, getsizeof=_weight)
_lock = threading.Lock()


def load(thread: Thread) -> Mapping:
    """A copy of the caller's own, with at least the entries that `thread.size` counts."""
    with _lock:
        held = _held.get(thread.pk)
    mapping = held.copy() if held else Mapping(numbers_above=thread.numbers_above)
    if len(mapping.entries) < thread.size:
        rows = ThreadEntries.objects.filter(thread=thread, position__gte=len(mapping.entries))
        for position, encrypted in rows.order_by("position").values_list("position", "encrypted"):
            for entry in orjson.loads(
                decrypt(PURPOSE, encrypted, bound_to=_place(thread, position))
            ):
                mapping.add(Entry(*entry))
        keep(thread, mapping)
    return mapping


def append(thread: Thread, mapping: Mapping) -> None:
    """Stores the entries beyond `thread.size`. The caller holds the thread's row locked."""
    if new := mapping.entries[thread.size :]:
        data = encrypt(
            PURPOSE, orjson.dumps(new, default=tuple), bound_to=_place(thread, thread.size)
        )
        ThreadEntries.objects.create(thread=thread, position=thread.size, encrypted=data)
        thread.size, thread.highest_number = len(mapping.entries), mapping.highest_number


def keep(thread: Thread, mapping: Mapping) -> None:
    """For a mapping whose entries are all committed."""
    copy = mapping.copy()
    with _lock:
        _held[thread.pk] = copy


def forget(thread: Thread) -> None:
    with _lock:
        _held.pop(thread.pk, None)


def _place(thread: Thread, position: int) -> bytes:
    return f"{thread.digest} {position}".encode()
