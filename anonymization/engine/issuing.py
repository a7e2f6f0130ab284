"""Gives each find its replacement, passage by passage in reading order."""

import base64
import re
import secrets
from collections.abc import Callable, Collection, Sequence
from functools import cached_property, partial
from itertools import count
from typing import NamedTuple

from anonymization.engine import placeholders
from anonymization.engine.actions import Action
from anonymization.engine.entity_types import LITERAL
from anonymization.engine.finds import Find
from anonymization.engine.linking import Names, names_in
from anonymization.engine.mapping import Entry, Mapping
from anonymization.engine.matching import stands_alone
from anonymization.engine.normalizing import folded
from anonymization.engine.passages import Passage
from anonymization.engine.policy import PlaceholderStyle, Policy
from anonymization.engine.rewriting import Rewritten, Spans
from anonymization.engine.stand_ins import StandIns

_LETTER_OR_DIGIT = re.compile(r"[^\W_]")
_FROM_INPUT = "literal"
_LONG_NUMBER = 12  # digits; the last four of a shorter one would say too much


class Replacement(NamedTuple):
    find: Find
    text: str


class Issuer:
    def __init__(
        self,
        policy: Policy,
        style: PlaceholderStyle,
        mapping: Mapping,
        passages: Sequence[Passage],
        types: Collection[str],
        digest: Callable[..., bytes],
    ) -> None:
        self._policy, self._style, self._mapping = policy, style, mapping
        self._passages, self._types, self._digest = passages, types, digest
        self._salt = secrets.token_hex(8) if style == "salted" else ""
        self._earlier_stand_ins = mapping.stand_in_finder()

    def replace(self, passage: Passage, finds: list[Find]) -> tuple[Rewritten, list[Replacement]]:
        text = passage.text
        values = dict.fromkeys(text[f.start : f.end] for f in finds if f.type == "PERSON")
        nearby = names_in(value for value in values if value not in self._mapping.by_value)
        ordered = sorted(finds + self._literals(passage, finds))
        replacements = []
        for index, find in enumerate(ordered):
            value = text[find.start : find.end]
            if find.recognizer == _FROM_INPUT and value not in self._mapping.issued:
                self._mapping.reserve(value)
                self._mapping.reserve(placeholders.base_of(value) or value)
                continue
            new = self._replacement(value, find.type, nearby, _has_room(passage, ordered, index))
            spelt = passage.spellings.get(find.start)
            if spelt and placeholders.canonical(spelt) == new:
                new = spelt
            replacements.append(Replacement(find, _bare(new) if passage.bare else new))
        masked = Rewritten(text, [(find.start, find.end, new) for find, new in replacements])
        if not passage.signed:
            self._reserve_altered_forms(masked)
        return masked, replacements

    def _literals(self, passage: Passage, finds: list[Find]) -> list[Find]:
        """The input's own text that restoring would take for one of ours."""
        if passage.signed:
            return []
        spans = [match.span() for match in placeholders.literals(passage.text, self._types)]
        if self._earlier_stand_ins:
            taken = Spans([*spans, *((find.start, find.end) for find in finds)])
            spans += (
                s for s in self._earlier_stand_ins.spans(passage.text) if not taken.overlap(*s)
            )
        return [Find(start, end, LITERAL, 1.0, _FROM_INPUT) for start, end in spans]

    def _reserve_altered_forms(self, masked: Rewritten) -> None:
        if "_" in masked.text or "[" in masked.text:
            ours = Spans(masked.edited_spans())
            for match in placeholders.ANY_FORM.finditer(masked.text):
                if not ours.overlap(*match.span()) and placeholders.type_of(match) in self._types:
                    self._mapping.reserve(match[0])

    def _replacement(self, value: str, entity_type: str, nearby: Names, has_room: bool) -> str:
        action = self._policy.action(entity_type)
        if action is Action.REDACT:
            return "[REDACTED]"
        if action is Action.MASK:
            # A password's punctuation is part of the secret.
            return "*" * len(value) if entity_type == "SECRET" else _asterisks(value)
        entry = self._mapping.by_value.get(value)
        if entry and (has_room or entry.placeholder[0] == "["):
            return entry.placeholder
        if action is Action.PSEUDONYMIZE and has_room:
            stand_in = self._stand_ins.issue(value, entity_type, was_number=value in self._numbers)
            return stand_in or self._issue(value, entity_type, nearby)
        return self._issue(value, entity_type, nearby)

    @cached_property
    def _numbers(self) -> set[str]:
        numbers = {p.text.lstrip("-").removesuffix(".0") for p in self._passages if p.is_number}
        return numbers and numbers - {p.text for p in self._passages if not p.is_number}

    @cached_property
    def _stand_ins(self) -> StandIns:
        texts = (passage.text for passage in self._passages if not passage.signed)
        return StandIns(self._mapping, texts, self._digest)

    def _issue(self, value: str, entity_type: str, nearby: Names) -> str:
        entities = self._mapping.entities
        base = entities.same_value(value)
        if base and self._mapping.issued[base].value == value:
            return base  # a value that also has a stand-in
        if base is None and entity_type == "PERSON" and self._style != "keyed":
            base = entities.same_person(value, nearby, fuzzy=self._policy.fuzzy_linking)
        if base:
            new = self._next_free(base, partial(placeholders.spelling, base), 0)
        elif self._style == "numbered":
            new = self._next_free(
                entity_type,
                partial(placeholders.placeholder, entity_type),
                self._mapping.numbers_above,
            )
        else:
            derived = (self._derived(value, entity_type, attempt) for attempt in count())
            new = next(filter(self._mapping.is_free, derived))
        self._mapping.add(Entry(new, value, entity_type, value in self._numbers))
        return new

    def _next_free(self, series: str, make: Callable[[int], str], above: int) -> str:
        counters = self._mapping.counters
        start = counters.get(series, above) + 1
        counters[series] = next(n for n in count(start) if self._mapping.is_free(make(n)))
        return make(counters[series])

    def _derived(self, value: str, entity_type: str, attempt: int) -> str:
        digest = self._digest("placeholder", self._salt, folded(value), str(attempt))
        letters = base64.b32encode(digest[1:]).decode()[: 5 if self._salt else 9]
        return placeholders.placeholder(entity_type, f"{digest[0] % 10}{letters}")


def _has_room(passage: Passage, finds: list[Find], index: int) -> bool:
    """Whether a stand-in here would be told apart from what touches it."""
    find = finds[index]
    return (
        not passage.bare
        and stands_alone(passage.text, find.start, find.end)
        and not (index and finds[index - 1].end == find.start)
    )


def _bare(replacement: str) -> str:
    return re.sub(r"[^\w-]", "_", replacement.strip("[]"))


def _asterisks(value: str) -> str:
    kept = 4 if sum(map(str.isdigit, value)) >= _LONG_NUMBER and value[-4:].isdigit() else 0
    hidden = len(value) - kept
    return _LETTER_OR_DIGIT.sub("*", value[:hidden]) + value[hidden:]
