"""Finds the values that a table's cell lists in the text beside it."""

import re
from collections.abc import Iterable

from anonymization.evaluation.documents import Label

Place = tuple[int, int]

MAX_VALUES = 1000
_NOTHING = {"-", "–", "—", "n/a", "none", "null"}
# A name or an address can hold a line break or a comma, so those part values only if need be.
_ALWAYS_PARTS = re.compile(r"[;|]")
_MAY_PART = ("\n", ",")


def places_of(cell: str, text: str) -> list[Place] | None:
    """Every place of every value in the cell; None if one is not in the text, or too many."""
    values = [value.strip() for value in _ALWAYS_PARTS.split(cell)]
    return _all_places((v for v in values if v.casefold() not in _NOTHING), text, _MAY_PART)


def outermost(labels: Iterable[Label]) -> tuple[Label, ...]:
    """Where a row lists both "Ada Lind" and "Lind", the full name is one mention."""
    kept: list[Label] = []
    for label in sorted(labels, key=lambda label: (label.start, -label.end, label.type)):
        if not kept or label.end > kept[-1].end:
            kept.append(label)
    return tuple(kept)


def is_whole(text: str, start: int, end: int) -> bool:
    """Whether the span cuts no word."""
    return not any(0 < at < len(text) and text[at - 1 : at + 1].isalnum() for at in (start, end))


def _all_places(values: Iterable[str], text: str, marks: tuple[str, ...]) -> list[Place] | None:
    places: list[Place] = []
    distinct = dict.fromkeys(filter(None, map(str.strip, values)))
    if len(distinct) > MAX_VALUES:
        return None
    for value in distinct:
        found = _places(value, text) or (
            marks and _all_places(value.split(marks[0]), text, marks[1:])
        )
        if not found:
            return None
        places += found
    return places


def _places(value: str, text: str) -> list[Place]:
    """Whole words as typed or in capitals; failing that in any case, then as part of a word."""
    pattern = r"\s+".join(map(re.escape, value.split()))
    anywhere = [match.span() for match in re.finditer(pattern, text, re.IGNORECASE)]
    typed = {" ".join(form.split()) for form in (value, value.upper())}
    as_typed = [
        (start, end) for start, end in anywhere if " ".join(text[start:end].split()) in typed
    ]
    return _whole(text, as_typed) or _whole(text, anywhere) or as_typed


def _whole(text: str, places: Iterable[Place]) -> list[Place]:
    return [place for place in places if is_whole(text, *place)]
