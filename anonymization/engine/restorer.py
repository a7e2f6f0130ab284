"""Puts the values back, in one pass, however the answer is cut into chunks."""

import re
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple

from anonymization.engine import json_text, placeholders
from anonymization.engine.entity_types import BUILT_IN
from anonymization.engine.mapping import Entry, Mapping
from anonymization.engine.matching import stands_alone
from anonymization.engine.rewriting import Edit, Span, splice

_LONGEST_FORM = 128
_TAILS = re.compile(r"(?=((?:\\?\[[\w\\ ]*|\\|(?<!\w)[A-Z][A-Z0-9_\\]*)\Z))", re.ASCII)
_COULD_MATTER = re.compile(r"[\[\\A-Z]")
_CODE_MARK = re.compile(r"`+|\n\n")
_NEEDS_ESCAPE = re.compile(r'["\\\0-\x1f]')


class Form(Enum):
    PROSE = auto()
    CODE = auto()  # a tool's input: a placeholder without its brackets may be a variable
    JSON = auto()  # JSON-mode content
    ARGUMENTS = auto()  # a tool's input as JSON


class Hit(NamedTuple):
    start: int
    end: int
    entry: Entry


class Restored(NamedTuple):
    text: str
    hits: list[Hit]  # in the text as the provider wrote it, like `unknown`
    repaired: int  # the hits whose form was altered
    unknown: list[Span]
    edits: Sequence[Edit] = ()  # one for each hit, with the spelling that was written


def restore(mapping: Mapping, text: str, form: Form = Form.PROSE) -> Restored:
    restorer = Restorer(mapping, form)
    restored = restorer.finish(text)
    return Restored(restored, restorer.hits, restorer.repaired, restorer.unknown, restorer.edits)


class Restorer:
    """Restores one field of an answer. Its counts are complete only for a text given whole."""

    def __init__(self, mapping: Mapping, form: Form = Form.PROSE) -> None:
        self.hits: list[Hit] = []
        self.edits: list[Edit] = []
        self.unknown: list[Span] = []
        self.repaired = 0
        self._mapping, self._form = mapping, form
        self._is_json = form in (Form.JSON, Form.ARGUMENTS)
        self._code = _CodeTracker() if form in (Form.PROSE, Form.JSON) else None
        self._stand_ins = mapping.stand_in_finder()
        self._held = ""
        self._before = " "  # the last character that was let through
        self._strings = json_text.OpenStrings(is_json=self._is_json)

    def feed(self, chunk: str) -> str:
        """Holds back only what can still become a placeholder that was issued."""
        if self._held or self._stand_ins or _COULD_MATTER.search(chunk):
            return self._release(self._held + chunk, final=False)
        self._passed(chunk)
        self._strings.unread.append(chunk)
        return chunk

    def finish(self, chunk: str = "") -> str:
        return self._release(self._held + chunk, final=True)

    def _release(self, raw: str, *, final: bool) -> str:
        if not self._is_json or "\\" not in raw:
            cut, edits = self._edits(raw, final)
        else:
            whole = len(raw) if final else json_text.whole_escapes(raw)
            decoded = json_text.unescape(raw[:whole])
            cut, edits = self._edits(decoded.text, final)
            cut = decoded.original_span(cut, cut + 1)[0]
            edits = [(*decoded.original_span(start, end), new) for start, end, new in edits]
        decided, self._held = raw[:cut], raw[cut:]
        edits = list(self._spelt(decided, edits))
        self.edits += edits
        return splice(decided, edits)

    def _edits(self, fresh: str, final: bool) -> tuple[int, list[Edit]]:
        """How much of the text is decided, and the edits in that part."""
        text = self._before + fresh  # one character more, for telling where a word begins
        cut = len(text) if final else self._undecided_from(text)
        edits, position = [], 1
        for start, end, entry in self._candidates(text, final):
            if end > cut:
                cut = min(cut, start)
                break
            if start < position:
                continue
            self._passed(text[position:start])
            form, position = text[start:end], end
            altered = form != entry.placeholder
            if not (altered and form[0].isupper()) or (self._code and not self._code.inside()):
                self.hits.append(Hit(start - 1, end - 1, entry))
                self.repaired += altered
                edits.append((start - 1, end - 1, entry.value))
            self._passed(form)
        self._passed(text[position:cut])
        return cut - 1, edits

    def _candidates(self, text: str, final: bool) -> list[Hit]:
        hits = list(self._placeholders(text, final))
        if self._stand_ins:
            spans = self._stand_ins.spans(text, 1)
            hits = sorted(hits + [Hit(s, e, self._mapping.issued[text[s:e]]) for s, e in spans])
        return hits

    def _placeholders(self, text: str, final: bool) -> Iterator[Hit]:
        for match in placeholders.ANY_FORM.finditer(text, 1):
            form, (start, end) = match[0], match.span()
            if form in self._mapping.reserved:
                continue
            if match["bare"] and final and end == len(text) and text[start - 1] == "[":
                continue  # cut short: [PERSON_1 may have been [PERSON_12]
            if entry := self._mapping.issued.get(placeholders.canonical(form)):
                yield Hit(start, end, entry)
            elif self._is_invented(match):
                self.unknown.append((start - 1, end - 1))

    def _is_invented(self, match: re.Match[str]) -> bool:
        name = placeholders.type_of(match)
        return (
            (name in BUILT_IN or name in self._mapping.types)
            and not match["bare"]
            and (match[0].isupper() or any(map(str.isdigit, match[0])))
            and placeholders.canonical(match[0]) not in self._mapping.reserved
        )

    def _undecided_from(self, text: str) -> int:
        if not self._mapping.issued:
            return len(text)
        cut = len(text)
        for tail in _TAILS.finditer(text, max(1, len(text) - _LONGEST_FORM)):
            if self._mapping.begins_one(placeholders.canonical(tail[1])[:-1]):
                cut = tail.start()
                break
        if self._stand_ins:
            for start in range(max(1, len(text) - self._stand_ins.longest), cut):
                if stands_alone(text, start, len(text)) and self._mapping.begins_one(text[start:]):
                    return start
        return cut

    def _spelt(self, raw: str, edits: list[Edit]) -> Iterator[Edit]:
        """Prose that only looks like JSON is escaped where the value came from JSON itself."""
        position = 0
        for start, end, value in edits:
            as_typed, spelling = self._mapping.escaped.get(value, {}), value
            if as_typed or (self._is_json and _NEEDS_ESCAPE.search(value)):
                self._strings.unread.append(raw[position:start])
                position = start
                for depth in range(1, 1 + max(self._strings.count(), self._is_json)):
                    spelling = as_typed.get(depth) or json_text.escape(spelling)
            yield start, end, spelling
        self._strings.unread.append(raw[position:])

    def _passed(self, text: str) -> None:
        if text:
            self._before = text[-1]
            if self._code:
                self._code.unread.append(text)


class _CodeTracker:
    """Whether Markdown is inside backticks. Reads the text only when it is asked."""

    def __init__(self) -> None:
        self.unread: list[str] = []
        self._opened_by = 0

    def inside(self) -> bool:
        for mark in _CODE_MARK.findall("".join(self.unread)):
            if mark[0] == "\n":
                self._opened_by *= self._opened_by >= 3  # only a fence spans paragraphs
            elif not self._opened_by:
                self._opened_by = len(mark)
            elif len(mark) == self._opened_by:
                self._opened_by = 0
        self.unread.clear()
        return self._opened_by > 0
