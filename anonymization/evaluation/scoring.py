"""Compares the finds in one document with its labels. Imports no Django.

A mention leaks if any word of it stays in clear, whatever type the mask has. Over-masking is
the share of words outside every label that are masked as a person, organization or place.
"""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple, Protocol

from anonymization.engine.entity_types import NAMES
from anonymization.evaluation.documents import Document, Label
from anonymization.evaluation.tally import ALL, DOCUMENTS, PLAIN_WORDS, Tally

GROUPS = {
    "persons": ("PERSON",),
    "organizations": ("ORGANIZATION", "PARTY"),
    "places": ("LOCATION", "ADDRESS", "ZIP_CODE"),
    "identifiers": (
        "CASE_NUMBER",
        "CREDIT_CARD",
        "DATE_OF_BIRTH",
        "EMAIL_ADDRESS",
        "IBAN",
        "ID_NUMBER",
        "IP_ADDRESS",
        "PHONE_NUMBER",
    ),
}
OTHER_GROUP = "others"
_GROUP_OF_TYPE = {name: group for group, names in GROUPS.items() for name in names}

# Like initials, these words of a mention identify nobody, so they may stay in clear.
_TITLES = "mr mrs ms miss dr prof sir herr frau mme mlle me sig no nos"
_PARTICLES = "the of and de du des la le der die das von van di del della da"
_LEGAL_FORMS = "inc ltd llc corp co gmbh ag sa spa plc"
_HARMLESS = frozenset(f"{_TITLES} {_PARTICLES} {_LEGAL_FORMS}".split())
_WORD = re.compile(r"\w+")


class Span(Protocol):
    @property
    def start(self) -> int: ...
    @property
    def end(self) -> int: ...
    @property
    def type(self) -> str: ...


class Score(NamedTuple):
    tally: Tally
    misses: list[Label]
    false_finds: list[Span]


class Answers:
    """What a document's labels demand, worked out once for any number of detections."""

    def __init__(self, document: Document) -> None:
        self.document = document
        labels = document.labels or ()
        self.labelled = _cover(len(document.text), labels)
        self.mentions = [
            (label, words)
            for label in labels
            if label.scored and label.must_mask and (words := _telling_words(document.text, label))
        ]
        self.plain_words = [
            word.span()
            for word in _WORD.finditer(document.text)
            if self.labelled.find(1, *word.span()) < 0
        ]

    def misses(self, finds: Iterable[Span]) -> list[Label]:
        masked = _cover(len(self.labelled), finds)
        return [
            label
            for label, words in self.mentions
            if any(masked.find(0, start, end) >= 0 for start, end in words)
        ]

    def over_masked(self, finds: Iterable[Span]) -> int:
        named = _cover(len(self.labelled), (find for find in finds if find.type in NAMES))
        return sum(named.find(1, start, end) >= 0 for start, end in self.plain_words)

    def score(self, finds: Sequence[Span], labelled_types: Collection[str] | None = None) -> Score:
        """Precision counts only finds of `labelled_types`; None says that all are labelled."""
        language, tally, misses = self.document.language, Tally(), self.misses(finds)
        self._count_leaks(tally, misses)
        plain = len(self.plain_words)
        tally.add_trials(language, PLAIN_WORDS, self.over_masked(finds), plain, plain)
        tally[language, DOCUMENTS, "count"] += 1
        tally[language, DOCUMENTS, "characters"] += len(self.document.text)
        tally[language, DOCUMENTS, "clean"] += not misses

        judged = [f for f in finds if labelled_types is None or f.type in labelled_types]
        _count_matches(tally, self.document, judged)
        suspects = sorted({*judged, *(f for f in finds if f.type in NAMES)}, key=_position)
        false_finds = [f for f in suspects if self.labelled.find(1, f.start, f.end) < 0]
        return Score(tally, misses, false_finds)

    def _count_leaks(self, tally: Tally, misses: Iterable[Label]) -> None:
        values = defaultdict(list)
        for label, _ in self.mentions:
            for subject in _subjects(label):
                values[subject].append(self.document.text[label.start : label.end].casefold())
        leaked = Counter(subject for label in misses for subject in _subjects(label))
        for subject, seen in values.items():
            tally.add_trials(
                self.document.language, subject, leaked[subject], len(seen), len(set(seen))
            )


def score(
    document: Document, finds: Sequence[Span], labelled_types: Collection[str] | None = None
) -> Score:
    return Answers(document).score(finds, labelled_types)


def _subjects(label: Label) -> tuple[str, str, str]:
    return label.type, _GROUP_OF_TYPE.get(label.type, OTHER_GROUP), ALL


def _position(span: Span) -> tuple[int, int]:
    return span.start, span.end


def _cover(length: int, spans: Iterable[Span]) -> bytearray:
    """One byte for each character: 1 under a span, else 0."""
    covered, reach = bytearray(length), 0
    for start, end in sorted(map(_position, spans)):
        if end > reach:
            start, reach = max(start, reach), end
            covered[start:end] = b"\x01" * (end - start)
    return covered


def _telling_words(text: str, label: Label) -> list[tuple[int, int]]:
    words = _WORD.finditer(text, label.start, label.end)
    return [word.span() for word in words if len(word[0]) > 1 and word[0].lower() not in _HARMLESS]


def _count_matches(tally: Tally, document: Document, finds: Iterable[Span]) -> None:
    labelled, found = _by_type(x for x in document.labels or () if x.scored), _by_type(finds)
    for name in labelled.keys() | found.keys():
        counts = {
            "labelled": len(labelled[name]),
            "found": len(found[name]),
            "exact": len(set(labelled[name]) & set(found[name])),
            "overlapping": _pairs(labelled[name], found[name]),
        }
        for measure, count in counts.items():
            tally[document.language, name, measure] += count
            tally[document.language, ALL, measure] += count


def _by_type(spans: Iterable[Span]) -> defaultdict[str, list[tuple[int, int]]]:
    positions = defaultdict(list)
    for span in sorted(spans, key=_position):
        positions[span.type].append(_position(span))
    return positions


def _pairs(labels: list[tuple[int, int]], finds: list[tuple[int, int]]) -> int:
    """How many finds get a label, when each in turn takes the nearest free one that it overlaps."""
    pairs, ahead, free = 0, deque(labels), list[tuple[int, int]]()
    for start, end in finds:
        while ahead and ahead[0][0] < end:
            free.append(ahead.popleft())
        free = [label for label in free if label[1] > start]
        distances = [(abs(s - start) + abs(e - end), (s, e)) for s, e in free if s < end]
        if distances:
            free.remove(min(distances)[1])
            pairs += 1
    return pairs
