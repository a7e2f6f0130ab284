"""Names in JSON keys and tool names, where the tagger has no sentence to go by."""

import re

from anonymization.engine.finds import TAGGER, Find
from anonymization.engine.passages import Passage
from anonymization.engine.vocabulary import is_common

_WORD = re.compile(r"[^\W\d_]{3,}")
_SURE = 0.9
# Several are also names, but a key in lower case that has nothing else is a programmer's.
_ABBREVIATIONS = re.compile(r"max|min|len|val|num|idx|avg|src|dst|col|pos|arg|lat|lon|ref|del|sig")


def in_key(passage: Passage, finds: list[Find]) -> list[Find]:
    key = passage.text
    kept = [find for find in finds if find.recognizer != TAGGER or not _is_jargon(passage, find)]
    person = next((f for f in kept if f.type == "PERSON" and f.recognizer == TAGGER), None)
    if person is None or " " in key:
        return kept
    # In `ines_varga`, one half of the name may be all that was seen.
    others = (word for word in _WORD.finditer(key) if not is_common(word[0]))
    return kept + [person._replace(start=word.start(), end=word.end()) for word in others]


def _is_jargon(passage: Passage, find: Find) -> bool:
    """Any odd word is taken for a name here: `sku`, `k`, `tz`."""
    key = passage.text
    words = [word for word in _WORD.findall(key, find.start, find.end) if not is_common(word)]
    if len(words) != 1:
        return all(map(_ABBREVIATIONS.fullmatch, words)) and " " not in key
    sure = find.type == "PERSON" and find.score >= _SURE and len(words[0]) > 4
    signs = sure, words[0].istitle()
    return not (all(signs) if passage.of_tool else any(signs))
