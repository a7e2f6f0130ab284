"""Turns a fuzzer's bytes into text that is dense in what the readers care about."""

from anonymization.engine.engine import Engine
from anonymization.engine.entity_types import BUILT_IN
from anonymization.engine.policy import Policy

SECRET = "Halloway"
VALUES = [SECRET, f"Wren {SECRET}", 'Dara "Dee" O\'Fallon', "Zoë\\Quill"]
FRAGMENTS = [
    *VALUES,
    *("[CLIENT_1]", "[CLIENT_2]", "[CLIENT_1_B]", "[client_1]", "\\[CLIENT\\_1\\]", "CLIENT_1"),
    *("[", "]", "CLIENT", "[LITERAL_1]", "_1", "_B", "```", "\n\n", "é", "🧾", "\u200b", "\u0301"),
    *("\\u005b", "\\u0048alloway", "\\ud83e", "\\uddfe", '\\"', "\\\\", "\\n", "HALLOWAY"),
    *('{"', '":"', '","', '"}', '["', '"]', '":', "1.10", "9007199254740993", "null"),
]


def text_of(data: bytes) -> str:
    """ASCII stands for itself, and each other byte for a fragment."""
    return "".join(chr(b) if b < 128 else FRAGMENTS[b % len(FRAGMENTS)] for b in data)


def cut(whole, lengths: bytes) -> list:
    """Chunks of 0 to 7 items, until `lengths` runs out; then chunks of one."""
    chunks, start = [], 0
    for length in lengths:
        chunks.append(whole[start : start + length % 8])
        start += length % 8
    return chunks + [whole[at : at + 1] for at in range(start, len(whole))]


def listed_names_engine() -> Engine:
    """Finds only VALUES, so the fuzzer's time goes to the code under test."""
    deny = [{"value": value, "type": "CLIENT"} for value in VALUES]
    return Engine(Policy(types=dict.fromkeys(BUILT_IN, False), deny=deny), b"secret")
