"""The placeholders of one request, or of one thread, and the values that they stand for."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from anonymization.engine.entity_types import NAMES
from anonymization.engine.linking import Entities
from anonymization.engine.matching import StandInFinder
from anonymization.engine.normalizing import folded, run_together
from anonymization.engine.placeholders import base_of

# The type of an entry for text that the input held and that stays as it is. No policy can name it.
RESERVED = "-"

_WORD = re.compile(r"[^\W\d_]{3,}")
_WORTH_NARROWING = 20_000  # characters; for more, matching every value is cheaper


class Entry(NamedTuple):
    """No two entries of a mapping share a placeholder."""

    placeholder: str  # or a stand-in
    value: str
    type: str
    was_number: bool = False  # in JSON, and never a string of its own there


class Mapping:
    def __init__(self, entries: Iterable[Entry] = (), numbers_above: int = 0) -> None:
        self.numbers_above = self.highest_number = numbers_above
        self.entries: list[Entry] = []
        self.issued: dict[str, Entry] = {}
        self.by_value: dict[str, Entry] = {}
        self.reserved: set[str] = set()
        self.stand_ins: list[str] = []
        self.types: set[str] = set()
        self.entities = Entities()
        self.counters: dict[str, int] = {}  # where the search for a free number or letter resumes
        # A value as the JSON that it came from spelt it, by the number of strings around it.
        self.escaped: dict[str, dict[int, str]] = {}
        self._clues: dict[str, str] = {}  # a folded value or a word of a name, and the value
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
        key = folded(entry.value)
        for clue in (key, run_together(key), *(_WORD.findall(key) if entry.type in NAMES else ())):
            self._clues.setdefault(clue, entry.value)
        if base := base_of(entry.placeholder):
            self.entities.add(base, key, entry.type)
            if (number := base[base.rindex("_") + 1 : -1]).isdigit():
                self.highest_number = max(self.highest_number, int(number))
        else:
            self.stand_ins.append(entry.placeholder)

    def likely_in(self, texts: Sequence[str]) -> list[Entry]:
        """At least the entries whose values, or parts of them, these texts hold."""
        if not self._clues or sum(map(len, texts)) > _WORTH_NARROWING:
            return list(self.by_value.values())
        text = "\0".join(map(folded, texts))
        return [self.by_value[value] for clue, value in self._clues.items() if clue in text]

    def note_spelling(self, value: str, depth: int, typed: str) -> None:
        """The first one stands. A copy of the mapping shares the old table, so it is replaced."""
        self.escaped[value] = {depth: typed} | self.escaped.get(value, {})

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
            setattr(twin, name, held.copy() if hasattr(held, "copy") else held)
        return twin
