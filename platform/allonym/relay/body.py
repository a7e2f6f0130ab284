"""Turning a request's bytes into JSON, within the limits."""

import json
from typing import Any

import orjson
from django.conf import settings

from allonym.relay.errors import Refusal, invalid, too_large
from anonymization.engine.document import Number

Json = dict[str, Any]

MAX_DEPTH = 100


def fits(size: int) -> bool:
    return size <= settings.MAX_REQUEST_BYTES


def check_size(size: int) -> None:
    if not fits(size):
        raise too_large(settings.MAX_REQUEST_BYTES)


def parse(raw: bytes) -> Json:
    too_deep = Refusal("request_too_large", f"The JSON is nested more than {MAX_DEPTH} deep.")
    try:
        body = orjson.loads(raw)
    except orjson.JSONDecodeError as error:
        if "depth" in error.msg:
            raise too_deep from None
        raise invalid(f"The body is not valid JSON: {error.msg} (at {error.pos}).") from None
    if not isinstance(body, dict):
        raise invalid("The body must be a JSON object.")
    if raw.count(b"{") + raw.count(b"[") > MAX_DEPTH and _deeper_than(MAX_DEPTH, body):
        raise too_deep
    return body


def parse_exactly(raw: bytes) -> Any:
    """Like a plain parse, but numbers keep their spelling. For JSON that is known to be valid."""
    return _EXACT.decode(raw.decode())


def _whole(digits: str) -> int | Number:
    return int(digits) if len(digits) < 19 else Number(digits)


_EXACT = json.JSONDecoder(parse_float=Number, parse_int=_whole)


def _deeper_than(limit: int, value: Any) -> bool:
    level = [value]
    for _ in range(limit):
        inner = (item.values() if isinstance(item, dict) else item for item in level)
        level = [child for item in inner for child in item if isinstance(child, dict | list)]
    return bool(level)
