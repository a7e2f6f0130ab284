"""Which earlier entity a value is another spelling of.

A link looks back over the request and across its own passage, never further ahead, so that
a new turn cannot change the placeholders of earlier ones.
"""

import re
from collections.abc import Iterable

from rapidfuzz import process
from rapidfuzz.distance import OSA

from anonymization.engine.normalizing import folded

Words = frozenset[str]

_WORD = re.compile(r"[^\W_]+")
_MOST_NAMESAKES = 16  # a word that more people share is ambiguous, whoever they are
_SHORTEST_TYPO = 5


class Names:
    """People's names, indexed by their words."""

    def __init__(self) -> None:
        self.words: dict[str, Words] = {}
        self.bearers: dict[str, tuple[str, ...]] = {}

    def add(self, label: str, words: Words) -> None:
        self.words[label] = words
        for word in words:
            bearers = self.bearers.get(word, ())
            if len(word) > 1 and label not in bearers and len(bearers) < _MOST_NAMESAKES:
                self.bearers[word] = (*bearers, label)

    def sharing(self, words: Words) -> dict[str, Words]:
        return {b: self.words[b] for word in sorted(words) for b in self.bearers.get(word, ())}


def names_in(values: Iterable[str]) -> Names:
    names = Names()
    for value in values:
        names.add(value, frozenset(_WORD.findall(folded(value))))
    return names


class Entities:
    """The entities that have a placeholder, by the placeholder of their first spelling."""

    def __init__(self) -> None:
        self._by_value: dict[str, str] = {}
        self._people = Names()

    def copy(self) -> "Entities":
        twin = Entities()
        twin._by_value = self._by_value.copy()
        twin._people.words = self._people.words.copy()
        twin._people.bearers = self._people.bearers.copy()
        return twin

    def add(self, base: str, key: str, entity_type: str) -> None:
        """`key` is the folded value."""
        self._by_value.setdefault(key.replace(" ", ""), base)
        if entity_type == "PERSON":
            words, known = frozenset(_WORD.findall(key)), self._people.words.get(base)
            if known is None or (words != known and _fits(known, words)):
                self._people.add(base, words)

    def same_value(self, value: str) -> str | None:
        return self._by_value.get(folded(value).replace(" ", ""))

    def same_person(self, value: str, nearby: Names, *, fuzzy: bool) -> str | None:
        """The one person whose name this shortens or completes, unless another fits too."""
        words = frozenset(self._known(word, fuzzy) for word in _WORD.findall(folded(value)))
        people = self._people.sharing(words)
        others = [*people.values(), *nearby.sharing(words).values()]
        for base, theirs in people.items():
            short, full = (words, theirs) if _fits(words, theirs) else (theirs, words)
            if _fits(short, full) and not any(
                _fits(short, other) and not (_fits(other, full) or _fits(full, other))
                for other in others
            ):
                return base
        return None

    def _known(self, word: str, fuzzy: bool) -> str:
        """The word as a known name has it, where this is its genitive or a typo of it."""
        known = self._people.bearers
        if word in known:
            return word
        if word.endswith("s") and word[:-1] in known:
            return word[:-1]
        if fuzzy and len(word) >= _SHORTEST_TYPO:
            near = process.extractOne(word, known.keys(), scorer=OSA.distance, score_cutoff=1)
            return near[0] if near else word
        return word


def _fits(short: Words, full: Words) -> bool:
    initials = {word[0] for word in full - short}
    return all(word in full or word in initials for word in short)
