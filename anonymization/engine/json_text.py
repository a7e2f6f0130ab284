"""JSON as text: where its values are, without disturbing the bytes around them."""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

import orjson

from anonymization.engine.rewriting import Rewritten

DEEPEST_STRING = 8  # JSON in a string in JSON ...; below that it is read as text

_STRING = r'"(?:[^"\\]++|\\.)*+"'
_TOKEN = re.compile(rf"({_STRING})(\s*+:)?|(-?[0-9][0-9.eE+-]*+)|([{{\[])|[}}\]]")
_HEX = "[0-9a-fA-F]"
_HIGH = rf"\\u[dD][89abAB]{_HEX}{{2}}"
_ESCAPE = re.compile(rf'{_HIGH}\\u[dD][c-fC-F]{_HEX}{{2}}|\\u{_HEX}{{4}}|\\["\\/bfnrt]')
_ESCAPE_OR_START = re.compile(rf"\\(?:u{_HEX}{{0,3}})?\Z|\\.", re.DOTALL)
_OPENING = re.compile(r'\s*[{\["]')
_TO_QUOTE = re.compile(r'(?:[^"\\]++|\\.)*+"', re.DOTALL)
_TO_FIRST_STRING = re.compile(r'\s*[{\[](?:[\s\d{\[,.eE+-]|[}\]]+,|true|false|null)*+"')
_GENERIC_KEYS = frozenset(
    {"id", "number", "no", "nr", "value", "raw", "code", "date", "home", "work", "primary"}
)


class Token(NamedTuple):
    """A string without its quotes, or a number."""

    start: int
    end: int
    kind: str  # key, string or number
    key: str  # of the nearest member, still escaped


def is_json(text: str) -> bool:
    """Whether this is a whole object, array or string."""
    if not _OPENING.match(text):
        return False
    try:
        orjson.loads(text)
    except orjson.JSONDecodeError:
        return False
    return True


def tokens(text: str) -> Iterator[Token]:
    """The keys, strings and numbers of valid JSON, duplicate keys included."""
    key, outer = "", [""]
    for match in _TOKEN.finditer(text):
        if match[1]:
            start, end = match.start() + 1, match.end(1) - 1
            yield Token(start, end, "key" if match[2] else "string", "" if match[2] else key)
            key = qualified(outer[-1], text[start:end]) if match[2] else key
        elif match[3]:
            yield Token(*match.span(), "number", key)
        elif match[4]:
            outer.append(key)
        else:
            key = outer.pop()


def qualified(parent: str, key: str) -> str:
    """What a key says about its value: `number` says little, and `passport number` a lot."""
    word = key.lower()
    if word not in _GENERIC_KEYS:
        return key
    return parent[-40:] if word in ("value", "raw") else f"{parent[-40:]} {key}"


def unescape(raw: str) -> Rewritten:
    if "\\" not in raw:
        return Rewritten(raw)
    return Rewritten(raw, [(*m.span(), json.loads(f'"{m[0]}"')) for m in _ESCAPE.finditer(raw)])


def escape(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)[1:-1]


def whole_escapes(raw: str) -> int:
    """How much of a fragment is left without an escape that is cut short at its end."""
    for match in _ESCAPE_OR_START.finditer(raw):
        if match.end() == len(raw) and (match[0] == "\\" or match[0][1] == "u"):
            return match.start()
    return len(raw)


class OpenStrings:
    """How many JSON strings, one inside the other, are open where an unfinished text ends.

    Reads the text only when it is asked, which is never in the middle of an escape.
    """

    def __init__(self, *, is_json: bool = False, room: int = DEEPEST_STRING) -> None:
        self.unread: list[str] = []
        self._is_json: bool | None = is_json or None
        self._room = room
        self._inner: OpenStrings | None = None

    def count(self) -> int:
        raw, position = "".join(self.unread), 0
        self.unread.clear()
        if self._is_json is None:
            self._is_json = bool(self._room and _TO_FIRST_STRING.match(raw))
        while self._is_json and (match := _TO_QUOTE.match(raw, position)):
            self._inner = None if self._inner else OpenStrings(room=self._room - 1)
            position = match.end()
        if not self._inner:
            return 0
        self._inner.unread.append(unescape(raw[position:]).text)
        return 1 + self._inner.count()
