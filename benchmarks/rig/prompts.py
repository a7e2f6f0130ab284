"""Prompts cut from the public corpora, in the folder that the variable CORPORA names."""

import os
import random
import sys
from functools import cache
from pathlib import Path

import orjson


def corpora() -> Path:
    folder = Path(os.environ.get("CORPORA", ""))
    if not (folder / "timing").is_dir():
        sys.exit("Set CORPORA to the folder that holds train/, dev/ and timing/.")
    return folder


@cache
def _text(language: str) -> str:
    """Shuffled in pieces, so that any stretch of it has the same mix of sources."""
    files = sorted(corpora().glob(f"*/{language}-*.jsonl"))
    lines = (line for path in files if "lowercase" not in path.name for line in path.open("rb"))
    text = "\n".join(orjson.loads(line)["text"] for line in lines)
    pieces = [text[start : start + 4000] for start in range(0, len(text), 4000)]
    random.Random(0).shuffle(pieces)
    return "\n\n".join(pieces)


class Prompts:
    """Reads on through the text, so no prompt comes twice. The same start gives the same series."""

    def __init__(self, language: str = "en", start: int = 0) -> None:
        self._text = _text(language)
        self._position = start
        self._count = 0

    def take(self, length: int) -> str:
        self._count += 1
        parts = [f"{self._count}. "]  # which keeps prompts apart once the text has been used up
        missing = length - len(parts[0])
        while missing > 0:
            start = self._position % len(self._text)
            parts.append(self._text[start : start + missing])
            self._position = start + len(parts[-1])
            missing -= len(parts[-1])
        return "".join(parts)
