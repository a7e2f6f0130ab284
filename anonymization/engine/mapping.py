"""The placeholders of one request, or of one thread, and the values that they stand for."""

from bisect import bisect_left
from collections.abc import Iterable
from typing import NamedTuple

from anonymization.engine.linking import Entities
from anonymization.engine.matching import StandInFinder
from anonymization.engine.placeholders import base_of

RESERVED = "RESERVED"  # the type of an entry for text that the input held and that stays as it is


class Entry(NamedTuple):
    """No two entries of a mapping share a placeholder."""

    placeholder: str  # or a stand-in
    value: str
    type: str


class Mapping:
    def __init__(self, entries: Iterable[Entry] = ()) -> None:
        self.entries: list[Entry] = []
        self.issued: dict[str, Entry] = {}
        self.by_value: dict[str, Entry] = {}
        self.reserved: set[str] = set()
        self.stand_ins: list[str] = []
        self.types: set[str] = set()
        self.entities = Entities()
        self.counters: dict[str, int] = {}  # where the search for a free number or letter resumes
        self.escaped: dict[str, str] = {}  # a value as the JSON that it came from spelt it
        self._sorted: list[str] = []
        self._finder: StandInFinder | None = None
        for entry in entries:
            self.add(entry)

    def __repr__(self) -> str:
        return f"<Mapping of {len(self.entries)} entries>"

    def add(self, entry: Entry) -> None:
        self.entries.append(entry)
        if entry.type == RESERVED:
            self.reserved.add(entry.placeholder)
            return
        self.issued[entry.placeholder] = entry
        self.by_value.setdefault(entry.value, entry)
        self.types.add(entry.type)
        if base := base_of(entry.placeholder):
            self.entities.add(base, entry.value, entry.type)
        else:
            self.stand_ins.append(entry.placeholder)

    def reserve(self, text: str) -> None:
        if self.is_free(text):
            self.add(Entry(text, text, RESERVED))

    def is_free(self, placeholder: str) -> bool:
        return placeholder not in self.issued and placeholder not in self.reserved

    def begins_one(self, prefix: str) -> bool:
        """Whether an issued placeholder or stand-in starts with this."""
        if len(self._sorted) != len(self.issued):
            self._sorted = sorted(self.issued)
        index = bisect_left(self._sorted, prefix)
        return index < len(self._sorted) and self._sorted[index].startswith(prefix)

    def stand_in_finder(self) -> StandInFinder | None:
        if self.stand_ins and not (self._finder and self._finder.count == len(self.stand_ins)):
            self._finder = StandInFinder(self.stand_ins)
        return self._finder

    def copy(self) -> "Mapping":
        twin = Mapping()
        for name, held in vars(self).items():
            setattr(twin, name, held if held is self._finder else held.copy())
        return twin
