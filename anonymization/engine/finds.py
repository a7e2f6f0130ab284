"""What recognizers report. Spans are half-open and count code points."""

from typing import NamedTuple

TAGGER = "tagger"
DENY_LIST = "deny_list"
REPEAT = "repeat"


class Find(NamedTuple):
    start: int
    end: int
    type: str
    score: float
    recognizer: str
