"""Every other place where a found value, or a telling part of a found name, stands."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from anonymization.engine.entity_types import NAMES
from anonymization.engine.finds import REPEAT, Find
from anonymization.engine.matching import Matcher
from anonymization.engine.normalizing import fold, normalize, run_together, spelt_out
from anonymization.engine.vocabulary import is_common

_NAME_PART = re.compile(r"[^\W\d_]+(?:['’][^\W\d_]{2,})?")
_SHORTEST_PART = 3
_SHORTEST_JOINED = 7
_SHORTEST_NUMBER = 4


class Value(NamedTuple):
    text: str
    type: str
    score: float


class _Term(NamedTuple):
    type: str
    score: float
    only: frozenset[str] | None  # the spellings that count, where not all do


class Repeats:
    """`telling(word, type)` says whether a part of a name identifies anyone by itself."""

    def __init__(self, values: Iterable[Value], telling: Callable[[str, str], bool]) -> None:
        self._values, self._telling = values, telling

    @cached_property
    def _matcher(self) -> Matcher[_Term]:
        whole: dict[str, _Term] = {}
        parts: dict[str, _Term] = {}
        for text, kind, score in self._values:
            text, term = normalize(text).text.strip(), _Term(kind, score, None)
            _add_whole(whole, text, term)
            for part in _parts(text, kind):
                if (key := fold(part).text) not in parts and self._telling(part, kind):
                    parts[key] = term
                    if not part.isascii() and not is_common(other := spelt_out(part)):
                        parts.setdefault(other, term)
            for key in _joined(text) if kind == "PERSON" else ():
                whole.setdefault(key, term)
        genitives = {
            f"{key}s": term
            for key, term in parts.items()
            if len(key) > _SHORTEST_PART and not is_common(f"{key}s")
        }
        return Matcher(genitives | parts | whole)

    def finds(self, text: str) -> list[Find]:
        if not self._matcher:
            return []
        copy = normalize(text)
        return [
            Find(*copy.original_span(start, end), term.type, term.score, REPEAT)
            for start, end, term in self._matcher.matches(copy.text)
            if term.only is None or copy.text[start:end] in term.only
        ]


def _add_whole(terms: dict[str, _Term], text: str, term: _Term) -> None:
    key = fold(text).text.strip()
    if len(key) < (_SHORTEST_NUMBER if key.isdigit() else 2):
        return
    earlier = terms.get(key)
    everyday = all(map(is_common, text.split())) and (term.type in NAMES or " " not in text)
    if len(key) >= _SHORTEST_PART and not everyday:
        terms[key] = earlier if earlier and earlier.only is None else term
        terms.setdefault(run_together(key), term)
    elif term.type in NAMES and text.islower():
        return  # "will" was a name in one place, and is a verb in the rest
    elif earlier is None:
        terms[key] = term._replace(only=frozenset([text]))
    elif earlier.only is not None:
        terms[key] = earlier._replace(only=earlier.only | {text})


def _joined(name: str) -> Iterator[str]:
    """How a full name stands in user names and links: wrenhalloway, whalloway, hallowayw."""
    if len(words := _NAME_PART.findall(fold(name).text)) < 2:
        return
    first, last = words[0], words[-1]
    forms = [first + last, last + first]
    if not is_common(last):
        forms += [first[0] + last, last + first[0]]
    yield from (form for form in forms if len(form) >= _SHORTEST_JOINED and not is_common(form))


def _parts(text: str, kind: str) -> Iterator[str]:
    if kind in ("PERSON", "ORGANIZATION"):
        yield from (word for word in _NAME_PART.findall(text) if len(word) >= _SHORTEST_PART)
