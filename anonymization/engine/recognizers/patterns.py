"""An operator's own patterns: checked when they are saved, time-limited when they run."""

import time
from collections.abc import Sequence

import regex

from anonymization.engine.deadline import Deadline
from anonymization.engine.errors import DetectionError
from anonymization.engine.finds import Find
from anonymization.engine.normalizing import normalize
from anonymization.engine.policy import Pattern
from anonymization.engine.recognizers.base import Recognizer

# A sound pattern reads tens of millions of characters a second.
BASE_SECONDS = 1.0
SECONDS_PER_CHARACTER = 2e-6
# The compiler unrolls counted repeats, so (((a{999}){999}){999}) would take all memory.
LARGEST_UNROLLED = 20_000

_PIECE = regex.compile(r"(?s)\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|\{\s*(\d[\d\s]*)(?:,[\d\s]*)?\}|.")
_VERBOSE_OR_COMMENT = regex.compile(r"\(\?(?:#|[a-zA-Z01]*x)")


class PatternRecognizer(Recognizer):
    def __init__(self, pattern: Pattern) -> None:
        self._name = f"pattern:{pattern.type}"
        super().__init__(self._name, [pattern.type])
        self._pattern = pattern
        self._compiled = _compile(pattern.regex)
        self._group: str | int = "value" if "value" in self._compiled.groupindex else 0

    def scan(self, texts: Sequence[str], deadline: Deadline) -> list[list[Find]]:
        allowed = BASE_SECONDS + SECONDS_PER_CHARACTER * sum(map(len, texts))
        # Processor time, so that a busy machine does not make a sound pattern fail.
        end = time.thread_time() + allowed + 1e-4 * len(texts)
        try:
            return [
                self._read(text, min(end - time.thread_time(), deadline.remaining()))
                for text in texts
            ]
        except (TimeoutError, MemoryError):
            message = f"The pattern for {self._pattern.type} ran out of time."
            raise DetectionError(message) from None

    def _read(self, text: str, seconds: float) -> list[Find]:
        if seconds <= 0:
            raise TimeoutError
        return [
            Find(start, end, self._pattern.type, self._pattern.score, self._name)
            for match in self._compiled.finditer(text, timeout=seconds)
            for start, end in match.spans(self._group)
            if end > start
        ]


def pattern_recognizer(pattern: Pattern) -> Recognizer:
    return PatternRecognizer(pattern)


def check_pattern(pattern: Pattern) -> None:
    """Raises ValueError, naming the cause, unless the pattern does what its examples say."""
    recognizer = PatternRecognizer(pattern)
    samples = [normalize(s).text for s in pattern.examples + pattern.near_misses]
    try:
        matches_nothing = _compile(pattern.regex).fullmatch("", timeout=BASE_SECONDS)
        found = recognizer.scan(samples, Deadline())
    except (DetectionError, TimeoutError, MemoryError):
        raise ValueError("The pattern takes too long on its own examples.") from None
    if matches_nothing:
        raise ValueError("The pattern matches the empty text. Make some part of it required.")
    for number, finds in enumerate(found[: len(pattern.examples)], 1):
        if not finds:
            raise ValueError(f"The pattern finds nothing in example {number}.")
    for number, finds in enumerate(found[len(pattern.examples) :], 1):
        if finds:
            raise ValueError(f"The pattern matches near miss {number}.")


def _compile(source: str) -> "regex.Pattern[str]":
    if _unrolled_size(source) > LARGEST_UNROLLED:
        raise ValueError("The pattern's counted repeats, such as {1000}, are too large.")
    try:
        return regex.compile(source, cache_pattern=False)
    except regex.error as error:
        raise ValueError(f"The pattern is not valid: {error}.") from None
    except (RecursionError, OverflowError, KeyError):
        raise ValueError("The pattern is nested too deeply, or its flags conflict.") from None


def _unrolled_size(source: str) -> int:
    """About how many pieces the pattern has once every counted repeat is written out."""
    # A comment can hide a bracket, so with comments every repeat counts as nested.
    flat = _VERBOSE_OR_COMMENT.search(source) is not None
    groups, last = [0], 0
    for piece in _PIECE.finditer(regex.sub(r"[\[\\]", "x", source) if flat else source):
        if piece[1]:
            count = max(int("".join(piece[1].split())), 1)
            last = max(groups[-1], 1) if flat else last
            groups[-1] += last * (count - 1)
            last *= count
        elif flat:
            groups[-1] = max(groups[-1], 1)
        elif piece[0] == "(":
            groups.append(0)
        else:
            last = groups.pop() if piece[0] == ")" and len(groups) > 1 else 1
            groups[-1] += last
    return sum(groups)
