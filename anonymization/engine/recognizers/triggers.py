"""Where in a text each rule is worth trying: a few cheap passes, however many rules there are."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import product

import ahocorasick

from anonymization.engine.recognizers.rule import Rule
from anonymization.engine.vocabulary import entries

FEWEST_DIGITS = 7
_NUMBER = re.compile(rf"0(?:[ ./()A-]{{0,3}}+0){{{FEWEST_DIGITS - 1},}}+")
_LONG_WORD = re.compile(r"0[0aA]{25,}+")


def _letter(character: str) -> str:
    if character.isdecimal():
        return "0"
    if not character.isalpha() or character in "ªºµ":
        return " "
    return unicodedata.normalize("NFD", character.lower())[0]


def _shape(character: str) -> str:
    if character.isalpha():
        return "A" if character.isupper() else "a"
    return "0" if character.isdecimal() else " " if character in "\t\xa0" else character


def _table(translate: Callable[[str], str]) -> bytes:
    return "".join(translate(chr(code)) for code in range(256)).encode("latin-1")


_LETTERS, _SHAPES = _table(_letter), _table(_shape)
# Beyond Latin-1 every character has the shape "?", which these would hide numbers behind.
_DASHES = "\u2010\u2011\u2012\u2013\u2212"


def _copy(text: str, table: bytes) -> str:
    """A simplified copy with the same offsets. Tables on bytes are far faster than on text."""
    return text.encode("latin-1", "replace").translate(table).decode("latin-1")


def plain_dashes(text: str) -> str:
    if not text.isascii():
        for dash in _DASHES:
            text = text.replace(dash, "-")
    return text


def _keys(cue: str) -> Iterator[str]:
    first, *rest = _copy(cue, _LETTERS).split()
    for gaps in product(("", " ", "  "), repeat=len(rest)):
        key = first + "".join(gap + word for gap, word in zip(gaps, rest, strict=True))
        key = key if cue[0] == "*" else f" {key}"
        yield key if cue[-1] == "*" else f"{key} "
        if key.endswith(("number", "id", "ssn", "date", "passport", "nummer")):
            yield f"{key}n " if key.endswith("nummer") else f"{key}s "
        # "Tel079..." has a cue, but a hash with "cb4" in it has none.
        if cue[-1] != "*" and not re.fullmatch(" (?:.{1,2}|[a-f]+)", key):
            yield f"{key}0"


def _automaton(values: dict[str, tuple[object, ...]]) -> ahocorasick.Automaton:
    automaton = ahocorasick.Automaton()
    for key, value in ({"\uffff": ()} | values).items():  # an empty automaton cannot search
        automaton.add_word(key, value)
    automaton.make_automaton()
    return automaton


class Triggers:
    def __init__(self, rules: Sequence[Rule]) -> None:
        cues: defaultdict[str, tuple[object, ...]] = defaultdict(tuple)
        shapes: defaultdict[str, tuple[object, ...]] = defaultdict(tuple)
        for rule in rules:
            for key in {key for cue in entries(rule.after) for key in _keys(cue)}:
                cues[key] += ((rule, 0),)
            for key in {key for cue in entries(rule.at) for key in _keys(cue)}:
                cues[key] += ((rule, len(key.lstrip()) - 1),)
            for shape in rule.shapes:
                shapes[shape] += ((rule, len(shape)),)
        self._cues, self._shapes = _automaton(cues), _automaton(shapes)
        self._in_long_words = [rule for rule in rules if rule.long_word]
        self._by_digits = sorted((r for r in rules if r.digits), key=lambda rule: rule.digits)

    def anchors(self, text: str) -> Iterator[tuple[Rule, int]]:
        """Each rule whose cue is in the text, with the offset to match it at."""
        for last, cued in self._cues.iter(f" {_copy(text, _LETTERS)} "):
            for rule, length in cued:
                yield rule, last - 1 - length

    def windows(self, text: str) -> Iterator[tuple[Rule, int, int]]:
        """Each stretch to search with a rule. One rule's stretches do not overlap."""
        pending: dict[Rule, list[int]] = {}
        for rule, start, end in self._sites(_copy(text, _SHAPES)):
            start, end = max(start - rule.reach[0], 0), end + rule.reach[1]
            window = pending.get(rule)
            if window and start <= window[1] and end > window[0]:
                window[1] = max(end, window[1])
                continue
            if window:
                yield rule, window[0], window[1]
            pending[rule] = [start, end]
        for rule, (start, end) in pending.items():
            yield rule, start, end

    def _sites(self, shape: str) -> Iterator[tuple[Rule, int, int]]:
        for last, shaped in self._shapes.iter(shape):
            for rule, length in shaped:
                yield rule, last + 1 - length, last + 1
        for word in _LONG_WORD.finditer(shape):
            for rule in self._in_long_words:
                yield rule, word.start(), word.end()
        for number in _NUMBER.finditer(shape):
            digits = number[0].count("0")
            for rule in self._by_digits:
                if rule.digits > digits:
                    break
                yield rule, number.start(), number.end()
