"""One built-in rule, as data: when to look, what to match, and examples that prove it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import regex

from anonymization.engine.finds import Find

Match = regex.Match[str]


@dataclass(frozen=True, eq=False)
class Rule:
    """A rule never reads a whole text. It is tried only where one of its triggers is.

    Cues (`after`, `at`) are comma-separated. They match whole words in any case, with or without
    accents, and with any punctuation or none between their words. A `*` at either end stands for
    the rest of a longer word.

    What is found is each capture of the group `value`, or else the whole match together with
    what a lookbehind captured as `lead`. Every repeat that could span a text is bounded.
    """

    name: str
    type: str
    pattern: str
    score: float = 0.85
    # The pattern is matched where one of these cues ends,
    after: str = ""
    # or where one of these starts,
    at: str = ""
    # or searched around these shapes (0 is a digit, A a capital, a any other letter),
    shapes: tuple[str, ...] = ()
    # or around a number with at least this many digits,
    digits: int = 0
    # or around a digit with 25 or more letters and digits after it,
    long_word: bool = False
    # this many characters back and ahead.
    reach: tuple[int, int] = (8, 4)
    # The part of a matched value that counts; empty if none does.
    cut: Callable[[str], str] | None = None
    # A value that fails the check gets the score `doubted`, or is dropped if that is 0.
    check: Callable[[str], object] | None = None
    doubted: float = 0.0
    # In an example, ⟦ and ⟧ enclose all that is found of this type. In a near miss nothing is.
    examples: tuple[str, ...] = ()
    near_misses: tuple[str, ...] = ()

    @cached_property
    def compiled(self) -> "regex.Pattern[str]":
        return regex.compile(self.pattern, regex.MULTILINE, cache_pattern=False)

    def finds(self, match: Match) -> Iterator[Find]:
        for start, end in self._spans(match):
            value = match.string[start:end]
            if self.cut:
                whole, value = value, self.cut(value)
                start += whole.find(value) if not whole.endswith(value) else len(whole) - len(value)
            if not value:
                continue
            score = self.score if self.check is None or self.check(value) else self.doubted
            if score:
                yield Find(start, start + len(value), self.type, score, self.name)

    def _spans(self, match: Match) -> list[tuple[int, int]]:
        groups = self.compiled.groupindex
        if "value" in groups:
            return match.spans("value")
        if "lead" in groups and match["lead"] is not None:
            return [(match.start("lead"), match.end())]
        return [match.span()]
