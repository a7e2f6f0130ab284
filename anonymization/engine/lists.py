"""A policy's allow and deny lists."""

import re
from collections.abc import Iterable, Iterator

from anonymization.engine.actions import STRICTNESS
from anonymization.engine.finds import DENY_LIST, Find
from anonymization.engine.matching import Matcher
from anonymization.engine.normalizing import folded, normalize, spelt_out
from anonymization.engine.policy import DenyEntry, Policy
from anonymization.engine.rewriting import Spans, union
from anonymization.engine.vocabulary import is_common

_UMLAUT_E = re.compile(r"(?<=[^aeiouq][aou])e(?=[b-df-hj-np-tv-z]\w)")


class DenyList:
    def __init__(self, policy: Policy) -> None:
        """Where two entries match the same words, the one with the stricter action counts."""
        entries = sorted(
            (entry for entry in policy.deny if policy.uses_own(entry.type)),
            key=lambda entry: STRICTNESS[policy.action(entry.type)],
        )
        self._matcher = Matcher(
            {
                order: entry.type
                for entry in entries
                for spelling in _spellings(entry)
                for order in _orders(spelling, entry.type)
            }
        )

    def finds(self, normalized: str) -> list[Find]:
        matches = self._matcher.matches(normalized)
        return [Find(start, end, kind, 1.0, DENY_LIST) for start, end, kind in matches]


def _spellings(entry: DenyEntry) -> Iterator[str]:
    """Müller and Mueller match each other, unless that would match an everyday word."""
    yield (value := folded(entry.value))
    other = _UMLAUT_E.sub("", value) if entry.value.isascii() else spelt_out(entry.value)
    if other != value and not is_common(other):
        yield other


def _orders(value: str, entity_type: str) -> Iterator[str]:
    """A name matches with its surname first or last, whichever way the list has it."""
    yield value
    if value.count(",") == 1:
        surname, given = (part.strip() for part in value.split(","))
    elif value.count(" ") == 1 or (entity_type == "PERSON" and " " in value):
        given, surname = value.rsplit(" ", 1)
    else:
        return
    yield from (f"{given} {surname}", f"{surname}, {given}", f"{surname},{given}")
    if "," in value or entity_type == "PERSON":
        yield f"{surname} {given}"


class AllowList:
    """Ignores case but, unlike the deny list, not accents: Muller does not excuse Müller."""

    def __init__(self, values: Iterable[str]) -> None:
        self._values = {_caseless(normalize(value).text) for value in values}
        self._matcher = Matcher({folded(value): None for value in self._values})

    def __contains__(self, normalized: str) -> bool:
        return _caseless(normalized) in self._values

    def filter(self, normalized: str, finds: list[Find]) -> list[Find]:
        """Drops the finds that lie wholly inside an allowed value."""
        if not (finds and self._matcher):
            return finds
        matches = self._matcher.matches(normalized)
        allowed = Spans(union((s, e) for s, e, _ in matches if normalized[s:e] in self))
        return [find for find in finds if allowed.outside(find.start, find.end)]


def _caseless(value: str) -> str:
    return " ".join(value.casefold().replace("’", "'").split())
