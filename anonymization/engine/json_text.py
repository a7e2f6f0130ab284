"""JSON as text: where its values are, without disturbing the bytes around them."""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

import orjson

from anonymization.engine.rewriting import Rewritten

_STRING = r'"(?:[^"\\]++|\\.)*+"'
_TOKEN = re.compile(rf"({_STRING})(\s*+:)?|(-?[0-9][0-9.eE+-]*+)|([{{\[])|[}}\]]")
_HEX = "[0-9a-fA-F]"
_HIGH = rf"\\u[dD][89abAB]{_HEX}{{2}}"
_ESCAPE = re.compile(rf'{_HIGH}\\u[dD][c-fC-F]{_HEX}{{2}}|\\u{_HEX}{{4}}|\\["\\/bfnrt]')
_ESCAPE_OR_START = re.compile(rf"\\(?:u{_HEX}{{0,3}})?\Z|\\.", re.DOTALL)
_OPENING = re.compile(r'\s*[{\["]')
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
