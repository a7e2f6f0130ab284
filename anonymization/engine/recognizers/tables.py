"""Values apart from their label: in lists, in the columns of tables, and before "is my ..."."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import regex

from anonymization.engine.deadline import Deadline
from anonymization.engine.recognizers.markup_tables import html_tables, sql_tables
from anonymization.engine.rewriting import Span

LONGEST_ROW = 5000
LONGEST_LABEL = 40
_ENDS_A_CELL = re.compile(r"[^\n|\t;,]{0,16}(?:[|\t;,\n]|  )")
_DELIMITERS = ("\t", "|", ";", ",", "  ")
_CELLS = {
    delimiter: re.compile(rf' *(?:"(?P<quoted>(?:[^"]|"")*+)" *|(?P<bare>.*?))(?:{ending}|\r?$)')
    for delimiter, ending in zip(_DELIMITERS, (r"\t", r"\|", ";", ",", " {2,}"), strict=True)
}
_NEXT_ITEM = re.compile(
    r"""["']?(?:,? (?:and|or|und|oder|et|ou|e|o) |[,;]\s{0,20}| / |[ \r]{0,9}\n[ \t]{0,20}"""
    r"""(?:[-*•] |\d{1,3}[.)] )?)["']?"""
)
_ITEM_END = re.compile(r"(?!\w|[./:-]\d)")
_NAMED_AFTER = regex.compile(
    r" (?:(?:is|as|was) (?:my|your|his|her|our|the(?= password))|ist (?:mein|[Ii]hr|dein)e?|als"
    r"|est (?:mon|ma|votre)|comme|è (?:il mio|la mia)|come) "
    r"(?<=(?<!\S)[\"'(*]{0,2}+(?P<value>(?:[\d(+][\d()-]{0,9} ){0,5}\S{0,30}\d\S{0,30}?)"
    r"[\"')*]{0,2} [\p{L} ]{2,16})(?P<label>[\p{L}'’-]{1,30}+(?: [\p{L}'’-]{1,30}+){0,2})"
)


class Column(NamedTuple):
    label: str
    cells: list[Span]


def items_after(text: str, start: int, end: int) -> Iterator[Span]:
    """The further items of a list that begins with this number: those of just its shape."""
    shape = _shape(text[start:end])
    while "0" in shape and len(shape) >= 5 and (gap := _NEXT_ITEM.match(text, end)):
        start, end = gap.end(), gap.end() + len(shape)
        if _shape(text[start:end]) != shape or not _ITEM_END.match(text, end):
            return
        yield start, end


def _shape(value: str) -> str:
    return "".join("0" if c.isdecimal() else "A" if c.isalpha() else c for c in value)


def columns(text: str, label_ends: Iterable[int], deadline: Deadline) -> Iterator[Column]:
    """The columns under every header row that has a label ending at one of these offsets."""
    read_to = 0
    for offset in label_ends:
        if offset < read_to or not _ENDS_A_CELL.match(text, offset):
            continue
        deadline.check()
        start, read_to = text.rfind("\n", 0, offset) + 1, _line_end(text, offset)
        delimiter = _delimiter(text[start:read_to])
        header = _cells(text, start, read_to, delimiter) if delimiter else []
        labels = [text[slice(*cell)].strip(" *:") for cell in header]
        if sum(map(bool, labels)) < 2 or not all(map(_could_be_label, labels)):
            continue
        rows, read_to = _rows(text, read_to, delimiter, len(header), deadline)
        yield from _under(labels, rows)


def other_columns(text: str) -> Iterator[Column]:
    """The columns of HTML tables and SQL inserts, and values that their label follows."""
    for header, *rows in (*html_tables(text), *sql_tables(text)):
        labels = [text[slice(*cell)].strip() for cell in header]
        if all(map(_could_be_label, labels)):
            yield from _under(labels, rows)
    for named in _NAMED_AFTER.finditer(text, concurrent=False):
        yield Column(named["label"], [named.span("value")])


def _under(labels: list[str], rows: list[list[Span]]) -> Iterator[Column]:
    cells: list[list[Span]] = [[] for _ in labels]
    for row in rows:
        for column, cell in zip(cells, row, strict=False):
            column.append(cell)
    return (Column(*column) for column in zip(labels, cells, strict=True) if column[0])


def _could_be_label(cell: str) -> bool:
    """A line of code has commas too: `def check(self, password, hashed):`."""
    balanced = cell.count("(") == cell.count(")") and cell.count("[") == cell.count("]")
    return len(cell) <= LONGEST_LABEL and balanced and not re.search(r"\d{3}|[=@{]|: ", cell)


def _line_end(text: str, offset: int) -> int:
    end = text.find("\n", offset)
    return len(text) if end < 0 else end


def _delimiter(line: str) -> str:
    if len(line) > LONGEST_ROW:
        return ""
    return next((delimiter for delimiter in _DELIMITERS if delimiter in line.strip()), "")


def _cells(text: str, start: int, end: int, delimiter: str) -> list[Span]:
    cells = []
    while start < end and (cell := _CELLS[delimiter].match(text, start, end)):
        cells.append(cell.span("bare" if cell["quoted"] is None else "quoted"))
        start = cell.end()
    return cells


def _rows(
    text: str, end: int, delimiter: str, width: int, deadline: Deadline
) -> tuple[list[list[Span]], int]:
    """The rows after `end`, and where the last ends. Three lines that fit no row end a table."""
    rows: list[list[Span]] = []
    last, misfits = end, 0
    # Rows may leave cells off, but with commas that would make any two lines of prose a table.
    fewest = max(2, width - 1 if delimiter == "," else width // 2)
    while end < len(text) and misfits < 3:
        deadline.check()
        start, end = end + 1, _line_end(text, end + 1)
        cells = _cells(text, start, end, delimiter) if end - start <= LONGEST_ROW else []
        if fewest <= len(cells) <= width + 1:
            rows.append(cells)
            last, misfits = end, 0
        else:
            misfits += 1
    return rows, last
