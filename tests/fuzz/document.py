"""No listed name survives in any string of a JSON value, at any depth, and all come back."""

import json
import re
from contextlib import suppress

from allonym.relay import body
from allonym.relay.errors import Refusal
from anonymization.engine.document import Document, dumps, restore_value
from anonymization.engine.json_text import is_json
from anonymization.engine.mapping import Mapping
from tests.fuzz.inputs import SECRET, listed_names_engine, text_of

ENGINE = listed_names_engine()
IN_CLEAR = re.compile(rf'(?:^|[ "]){SECRET}(?:$|[ "])')


def built(data: bytes) -> object:
    """Bytes 0 to 4 wrap or join what came before, which reaches depths that chance would not."""
    stack: list = ["", ""]
    for part in re.findall(rb"[\0-\4]|[^\0-\4]+", data):
        if part[0] > 4:
            stack.append(text_of(part))
        elif part == b"\0":
            stack.append({str(stack[-2])[:20]: stack[-1]})
        elif part == b"\1":
            stack.append(stack[-2:])
        elif len(encoded := json.dumps(stack[-1], ensure_ascii=part == b"\2")) < 4000:
            stack.append(encoded if part != b"\4" else [encoded, stack[-2]])
        if len(str(stack[-1])) > 4000:
            stack.pop()
    return stack[-1]


def leaves(value: object) -> list:
    """Keys and plain values in order, looking through strings that are JSON themselves."""
    if isinstance(value, dict):
        return [leaf for key, item in value.items() for leaf in [key, *leaves(item)]]
    if isinstance(value, list):
        return [leaf for item in value for leaf in leaves(item)]
    if isinstance(value, str) and is_json(value):
        return leaves(json.loads(value, object_pairs_hook=lambda pairs: [*map(list, pairs)]))
    return [value]


def escaping_is_ambiguous(original: list, mapping: Mapping, raw: bytes) -> bool:
    """Whether a text that may be a quotation or a JSON string holds a quote or backslash.

    The same goes for broken JSON that masking mends.
    """
    if not any('"' in entry.value or "\\" in entry.value for entry in mapping.entries):
        return False
    quoted = re.search(rb'"\\+"', raw)
    return bool(quoted) or any(re.match(r'\s*["{[]', str(leaf)) for leaf in original)


def check(data: bytes) -> None:
    with suppress(Refusal):
        body.parse(data)
    raw = json.dumps({"value": built(data)}).encode()
    with suppress(Refusal):
        body.parse(raw)
        holder, document = body.parse_exactly(raw), Document()
        document.add_value(holder, "value")
        masked = ENGINE.mask(document.passages)
        document.write(masked)
        sent = json.loads(dumps(holder))
        assert not any(IN_CLEAR.search(leaf) for leaf in leaves(sent) if isinstance(leaf, str))
        original = leaves(json.loads(raw))
        if not escaping_is_ambiguous(original, masked.mapping, raw):
            assert leaves(restore_value(masked.mapping, sent)) == original
