"""Reads JSON values into passages, and writes the masked text back where it came from."""

import re
from array import array
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import orjson

from anonymization.engine import json_text
from anonymization.engine.engine import Masked
from anonymization.engine.mapping import Mapping
from anonymization.engine.passages import Passage
from anonymization.engine.restorer import Form, restore
from anonymization.engine.rewriting import splice

Holder = dict[str, Any] | list[Any]

_CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z])|[\W_]+")
_IDENTIFYING_NUMBER = re.compile(r"-?[1-9][0-9]{3,}(?:\.0|\.[0-9]{4})?")
_LONGEST_PATH = 200
_WHOLE = -1  # in place of a token's position in a JSON text


@dataclass(frozen=True, slots=True)
class Number:
    """A number that keeps its spelling, which a float would lose: 1.10."""

    text: str


def dumps(value: object) -> bytes:
    return orjson.dumps(value, default=_as_typed, option=orjson.OPT_PASSTHROUGH_DATACLASS)


def _as_typed(number: Number) -> orjson.Fragment:
    return orjson.Fragment(number.text)


@dataclass(slots=True)
class _Value:
    """A string or number inside JSON text. Its own text is a passage, or JSON again."""

    start: int
    end: int
    is_number: bool
    content: "int | list[_Value]"


class _Change(NamedTuple):
    start: int
    end: int
    new: str
    value: str  # what was found, with no escapes
    depth: int  # the JSON strings around it in this text


class Paths:
    """Each passage's path, which shows a key that the caller chose by its position.

    The values of one JSON text share its path, and theirs are spelt out only when asked for.
    """

    def __init__(self) -> None:
        self._paths: list[str] = []
        self._tokens = array("i")

    def __getitem__(self, index: int) -> str:
        return _path_of(self._paths[index], self._tokens[index])

    def __iter__(self) -> Iterator[str]:
        return map(_path_of, self._paths, self._tokens)

    def append(self, path: str, token: int) -> None:
        self._paths.append(path[:_LONGEST_PATH])
        self._tokens.append(token)


def _path_of(path: str, token: int) -> str:
    return path if token == _WHOLE else f"{path}(json #{token})"[:_LONGEST_PATH]


class Document:
    def __init__(self) -> None:
        self.passages: list[Passage] = []
        self.paths = Paths()
        self._slots: list[tuple[str, int | list[_Value], Callable[[Any], None]]] = []
        self._numbers: set[int] = set()
        # Rows repeat their keys, so each is made into a passage and a context once.
        self._keys: dict[str, Passage] = {}
        self._contexts: dict[str, str] = {}
        self._renamed: list[tuple[dict[str, Any], dict[str, str]]] = []

    def add_passage(self, passage: Passage, path: str, put: Callable[[str], None]) -> int:
        """`put` receives the masked text, if that differs."""
        index = self._append(passage, path)
        self._slots.append((passage.text, index, put))
        return index

    def add_text(self, text: str, path: str, put: Callable[[str], None], key: str = "") -> None:
        """A string, which is read value by value if it is JSON."""
        self._slots.append((text, self._read(text, path, key, 0), put))

    def add_value(self, holder: Holder, slot: Any, path: str = "", key: str = "") -> None:
        """Any JSON value: its strings, its keys, and the numbers that could identify someone."""
        value = holder[slot]
        if isinstance(value, dict):
            for position, name in enumerate(value):
                self.add_key(value, name, f"{path}.#{position}")
                self.add_value(value, name, f"{path}.#{position}", json_text.qualified(key, name))
        elif isinstance(value, list):
            for position in range(len(value)):
                self.add_value(value, position, f"{path}[{position}]", key)
        elif isinstance(value, str):
            self.add_text(value, path, putter(holder, slot), key)
        elif isinstance(value, int | float | Number):
            digits = value.text if isinstance(value, Number) else str(value)
            if _IDENTIFYING_NUMBER.fullmatch(digits):
                passage = Passage(digits, self._context(key), is_number=True)
                self.add_passage(passage, path, putter(holder, slot))

    def add_key(self, holder: Any, name: str, path: str, *, of_tool: bool = False) -> None:
        renamed = self._renamed  # `self` would make a cycle, and keep the request's text in memory

        def put(new: str) -> None:
            renamed.append((holder, {name: new}))

        key = Passage(name, is_key=True, of_tool=of_tool, bare=of_tool)
        self.add_passage(key, f"{path}(key)", put)

    def write_as_number(self, index: int, text: str) -> None:
        """Has `write` put a number where this passage is a string value, if `text` is one."""
        if not self.passages[index].is_key and _IDENTIFYING_NUMBER.fullmatch(text):
            self._numbers.add(index)

    def write(self, masked: Masked) -> None:
        """Rewrites the values in place. What holds no find is not touched."""
        for text, content, put in self._slots:
            if edits := [change[:3] for change in self._changes(text, content, masked)]:
                new = splice(text, edits)
                put(Number(new) if self._is_number(content) else new)
        changes: dict[int, tuple[dict[str, Any], dict[str, str]]] = {}
        for holder, change in self._renamed:
            changes.setdefault(id(holder), (holder, {}))[1].update(change)
        for holder, names in changes.values():
            _rename(holder, names)

    def _is_number(self, content: int | list[_Value]) -> bool:
        return isinstance(content, int) and content in self._numbers

    def _append(self, passage: Passage, path: str, token: int = _WHOLE) -> int:
        self.passages.append(passage)
        self.paths.append(path, token)
        return len(self.passages) - 1

    def _context(self, key: str) -> str:
        if key not in self._contexts:
            self._contexts[key] = _CAMEL.sub(" ", key[:60]).strip()
        return self._contexts[key]

    def _passage(self, text: str, key: str | None) -> Passage:
        if key is not None:
            return Passage(text, self._context(key))
        if text not in self._keys:
            self._keys[text] = Passage(text, is_key=True)
        return self._keys[text]

    def _read(
        self, text: str, path: str, key: str | None, depth: int, token: int = _WHOLE
    ) -> int | list[_Value]:
        """With no `key`, the text is itself a key."""
        if depth >= json_text.DEEPEST_STRING or not json_text.is_json(text):
            return self._append(self._passage(text, key), path, token)
        values, path = [], _path_of(path, token)
        for position, (start, end, kind, nearest) in enumerate(json_text.tokens(text)):
            raw, inner_key = text[start:end], nearest or key or ""
            if kind == "number" and _IDENTIFYING_NUMBER.fullmatch(raw):
                passage = Passage(raw, self._context(inner_key), is_number=True)
                values.append(_Value(start, end, True, self._append(passage, path, position)))
            elif kind != "number" and raw:
                named = None if kind == "key" else inner_key
                content = self._read(_unescaped(raw), path, named, depth + 1, position)
                values.append(_Value(start, end, False, content))
        return values

    def _changes(self, text: str, content: int | list[_Value], masked: Masked) -> Iterator[_Change]:
        if isinstance(content, int):
            # JSON that is cut short is masked as text, but its strings count when it is restored.
            strings, position = json_text.OpenStrings(), 0
            for find, new in masked.replacements[content]:
                strings.unread.append(text[position : find.start])
                position = find.end
                yield _Change(
                    find.start, find.end, new, text[find.start : find.end], strings.count()
                )
            return
        for value in content:
            if isinstance(value.content, int) and not masked.replacements[value.content]:
                continue
            start, end = value.start, value.end
            inner = _unescaped(text[start:end])
            if not (changes := list(self._changes(inner, value.content, masked))):
                continue
            if value.is_number or self._is_number(value.content):
                new = json_text.escape(splice(inner, [change[:3] for change in changes]))
                edit = (start, end, f'"{new}"') if value.is_number else (start - 1, end + 1, new)
                yield _Change(*edit, "", 0)
                continue
            decoded = json_text.unescape(text[start:end])
            for inner_start, inner_end, new, found, depth in changes:
                left, right = (start + at for at in decoded.original_span(inner_start, inner_end))
                if found and text[left:right] != found:
                    masked.mapping.note_spelling(found, depth + 1, text[left:right])
                yield _Change(left, right, json_text.escape(new), found, depth + 1)


def putter(holder: Holder, slot: Any) -> Callable[[Any], None]:
    return lambda new: holder.__setitem__(slot, new)


def _rename(holder: dict[str, Any], names: dict[str, str]) -> None:
    """Keeps the order, and keeps keys apart that an irreversible action made equal."""
    items, taken = list(holder.items()), set(holder) - set(names)
    holder.clear()
    for position, (name, value) in enumerate(items):
        new = names.get(name, name)
        holder[f"{new} {position}" if name in names and new in taken else new] = value
        taken.add(new)


def _unescaped(raw: str) -> str:
    return orjson.loads(f'"{raw}"') if "\\" in raw else raw


def restore_value(mapping: Mapping, value: Any, form: Form = Form.PROSE) -> Any:
    """Any JSON value with its strings and keys restored. A string that is JSON stays JSON."""
    if isinstance(value, dict):
        return {
            restore(mapping, name, form).text: restore_value(mapping, item, form)
            for name, item in value.items()
        }
    if isinstance(value, list):
        return [restore_value(mapping, item, form) for item in value]
    if isinstance(value, str):
        as_json = Form.JSON if form is Form.PROSE else Form.ARGUMENTS
        return restore(mapping, value, as_json if json_text.is_json(value) else form).text
    return value
