"""Finding many known values in a text at once, at a cost that does not depend on how many."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Generic, TypeVar

import ahocorasick

from anonymization.engine.normalizing import fold
from anonymization.engine.rewriting import Span

T = TypeVar("T")

_SHORTEST_INNER_MATCH = 5  # a shorter value turns up by chance inside hashes and identifiers
_ESCAPED_SPACES = r"\n", r"\r", r"\t"  # normalizing leaves them before a small letter
_WINDOW = 1 << 15  # characters; folding and matching take several copies of what they read


class Matcher(Generic[T]):
    """Matches folded values as whole words, `halloway_lease` and `HallowayLease` included."""

    def __init__(self, values: Mapping[str, T]) -> None:
        self._automaton = ahocorasick.Automaton()
        for value, meaning in values.items():
            self._automaton.add_word(value, (len(value), meaning))
        self._automaton.make_automaton()
        self._longest = max(map(len, values), default=0)

    def __bool__(self) -> bool:
        return len(self._automaton) > 0

    def matches(self, normalized: str) -> Iterator[tuple[int, int, T]]:
        """Reads in overlapping windows, each of which reports what ends from `done` to `stop`."""
        offset = done = 0
        while self and done <= len(normalized):
            stop = done + max(_WINDOW, done - offset)
            copy = fold(normalized[offset:stop])
            for last, (length, meaning) in self._automaton.iter(copy.text):
                start, end = copy.original_span(last + 1 - length, last + 1)
                start, end, inner = offset + start, offset + end, length >= _SHORTEST_INNER_MATCH
                if (
                    done <= end < stop
                    and _word_edge(normalized, start, inner)
                    and _word_edge(normalized, end, inner)
                ):
                    yield start, end, meaning
            if (done := stop) <= len(normalized):
                overlap = max(0, len(copy.text) - self._longest - 1)
                offset += copy.original_span(overlap, overlap)[0]


def _word_edge(text: str, position: int, inner: bool) -> bool:
    if position == 0 or position == len(text):
        return True
    before, after = text[position - 1], text[position]
    if not (_spaced(before) and _spaced(after)):
        return True
    if text.endswith(_ESCAPED_SPACES, 0, position):
        return True
    hump = after.isupper() and (before.islower() or text[position + 1 : position + 2].islower())
    return inner and (hump or before.isdigit() != after.isdigit())


def _spaced(character: str) -> bool:
    """A letter or digit of a script that puts spaces between its words."""
    unspaced = "\u0e00" <= character < "\u1100" or character >= "\u2e80"
    return character.isalnum() and not unspaced


def stands_alone(text: str, start: int, end: int) -> bool:
    """A stand-in is restored only where no letter or digit touches it."""
    touching = text[max(0, start - 1) : start] + text[end : end + 1]
    return not any(character.isascii() and character.isalnum() for character in touching)


class StandInFinder:
    """Matches stand-ins exactly as they were issued."""

    def __init__(self, stand_ins: Sequence[str]) -> None:
        self.count = len(stand_ins)
        self.longest = max(map(len, stand_ins))
        self._automaton = ahocorasick.Automaton()
        for stand_in in stand_ins:
            self._automaton.add_word(stand_in, len(stand_in))
        self._automaton.make_automaton()

    def spans(self, text: str, position: int = 0) -> Iterator[Span]:
        """Leftmost and longest first, without overlaps."""
        hits = sorted((last + 1 - length, -length) for last, length in self._automaton.iter(text))
        for start, negative_length in hits:
            if start >= position and stands_alone(text, start, start - negative_length):
                position = start - negative_length
                yield start, position
