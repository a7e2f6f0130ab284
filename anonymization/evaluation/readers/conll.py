"""CoNLL: a token and its tag on each line, and an empty line after each sentence."""

import re
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from typing import BinaryIO, NamedTuple

from anonymization.evaluation.documents import MAX_CHARACTERS, UNKNOWN_LANGUAGE, Document, Label
from anonymization.evaluation.labels import label_name
from anonymization.evaluation.readers.lines import numbered_lines
from anonymization.evaluation.readers.problems import Problem, Reading, refusal

_TAG = re.compile(r"[Oo]|(?P<position>[BIESLUbieslu])[-_](?P<type>\w[\w/.-]*)")
_PHRASE_TAG = re.compile("[BI]-(NP|VP|PP)")
_NEW_DOCUMENT = re.compile(r"-DOCSTART-|#\s*newdoc\b")
_NO_SPACE_BEFORE = re.compile(r"[.,;:!?)\]]|['’]s")
_SAMPLE_LINES = 500
_LONG_DOCUMENT = 100_000


class Columns(NamedTuple):
    token: int
    tag: int


def find_columns(file: BinaryIO) -> Columns | None:
    """Where the first lines have their tokens and tags; None if they are not CoNLL."""
    with closing(numbered_lines(file)) as lines:
        sample = [_cells(line) for _, line in islice(lines, _SAMPLE_LINES)]
    rows = [cells for cells in sample if cells and not cells[0].startswith(("#", "```"))]
    for tag in range(1, min(max(map(len, rows), default=0), 20)):
        tags = [cells[tag] for cells in rows if tag < len(cells) and _TAG.fullmatch(cells[tag])]
        if len(tags) > 0.6 * len(rows) and not any(map(_PHRASE_TAG.fullmatch, tags)):
            numbered = tag > 1 and sum(cells[0].isdigit() for cells in rows) > 0.9 * len(rows)
            return Columns(int(numbered), tag)
    return None


def read_conll(file: BinaryIO) -> Reading:
    """Documents start at -DOCSTART- or `# newdoc`. Without those, each sentence is one."""
    if not (columns := find_columns(file)):
        raise refusal("No column holds tags such as B-PER, I-PER and O.")
    document, has_starts = _Builder(), False
    for number, line in numbered_lines(file):
        cells = _cells(line)
        tag = _TAG.fullmatch(cells[columns.tag]) if columns.tag < len(cells) else None
        if _NEW_DOCUMENT.match(line):
            has_starts = True
            yield from document.finish()
        elif tag:
            document.add(number, cells[columns.token], tag)
        elif not cells and has_starts and document.length < _LONG_DOCUMENT:
            document.end_sentence()
        elif not cells:
            yield from document.finish()
        elif not cells[0].startswith(("#", "```")):
            cause = f"Column {columns.tag + 1} must hold a tag such as B-PER, I-PER or O."
            yield Problem(f"line {number}", cause)
    yield from document.finish()


def _cells(line: str) -> list[str]:
    line = line.strip()
    return [cell.strip() for cell in line.split("\t")] if "\t" in line else line.split()


class _Builder:
    """Joins tokens into running text, since a detector reads sentences and not token lists."""

    def __init__(self) -> None:
        self._clear()

    def _clear(self) -> None:
        self.length = 0
        self._first_line = 0
        self._parts: list[str] = []
        self._labels: list[Label] = []
        self._open_type = ""
        self._gap = ""

    def add(self, number: int, token: str, tag: re.Match[str]) -> None:
        gap = "" if self._gap == " " and _NO_SPACE_BEFORE.fullmatch(token) else self._gap
        start = self.length + len(gap)
        self._first_line, self.length = self._first_line or number, start + len(token)
        if self.length > MAX_CHARACTERS:
            cause = f"The document has over {MAX_CHARACTERS:,} characters and no empty line."
            raise refusal(cause, f"line {number}")
        self._parts += gap, token
        self._gap = "" if token in "([" else " "

        position, name = (tag["position"] or "O").upper(), label_name(tag["type"] or "")
        if name and name == self._open_type and position in "IEL":
            start = self._labels.pop().start
        if name and start < self.length:
            self._labels.append(Label(start, self.length, name))
            self._open_type = name if position in "BI" else ""
        else:
            self._open_type = ""

    def end_sentence(self) -> None:
        self._gap, self._open_type = "\n" if self._parts else "", ""

    def finish(self) -> Iterator[Document]:
        if self._parts:
            name = f"line {self._first_line}"
            yield Document(name, UNKNOWN_LANGUAGE, "".join(self._parts), tuple(self._labels))
        self._clear()
