"""The numbered lines of a text file, a bounded one at a time."""

import io
from collections.abc import Generator
from typing import BinaryIO

from anonymization.evaluation.readers.problems import refusal

MAX_LINE_CHARACTERS = 8_000_000


def numbered_lines(file: BinaryIO) -> Generator[tuple[int, str], None, None]:
    """Lines from the file's start, each ending in a plain newline if in any."""
    file.seek(0)
    text = io.TextIOWrapper(file, encoding="utf-8-sig")
    try:
        for number, line in enumerate(iter(lambda: text.readline(MAX_LINE_CHARACTERS), ""), 1):
            if len(line) == MAX_LINE_CHARACTERS:
                raise refusal(f"It has over {MAX_LINE_CHARACTERS:,} characters.", f"line {number}")
            yield number, line
    except UnicodeDecodeError:
        raise refusal("The file is not UTF-8 text. Save it again as UTF-8.") from None
    finally:
        text.detach()
