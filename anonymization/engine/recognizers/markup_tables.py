"""The cells of HTML tables and SQL inserts, row by row with the header first."""

import re
from collections.abc import Iterator
from itertools import pairwise

from anonymization.engine.rewriting import Span

Table = list[list[Span]]

_HTML_ROW = re.compile(r"<tr\b[^<>]{0,200}>|</table>")
_HTML_CELL = re.compile(
    r"<t[dh]\b[^<>]{0,200}>(?:\s{0,40}+<[^<>/]{1,200}>){0,3}\s{0,40}([^<]{0,200})"
)
_INSERT = re.compile(r"\(([\w\s,\"`\[\]]{1,2000}+)\)\s{0,40}+(?:VALUES|values)\s{0,40}+(?=\()")
_SQL_NAME = re.compile(r"\w{1,80}")
_SQL_CELL = re.compile(
    r"[(,]\s{0,40}+(?:N?'(?P<quoted>(?:[^']|''){0,2000}+)'|(?P<bare>[\w.+-]{1,80}+(?:\(\))?))"
    r"\s{0,40}+(?P<last>\)(?:\s{0,40}+,\s{0,40}+(?=\())?)?"
)


def html_tables(text: str) -> Iterator[Table]:
    rows = []
    for edge, following in pairwise([*_HTML_ROW.finditer(text), None]):
        end = following.start() if following else len(text)
        if edge and edge[0] != "</table>":
            rows.append([cell.span(1) for cell in _HTML_CELL.finditer(text, edge.end(), end)])
        if rows and (not following or following[0] == "</table>"):
            yield rows
            rows = []


def sql_tables(text: str) -> Iterator[Table]:
    end = 0
    while insert := _INSERT.search(text, end):
        header = [name.span() for name in _SQL_NAME.finditer(text, *insert.span(1))]
        rows, end = [header, []], insert.end()
        while cell := _SQL_CELL.match(text, end):
            rows[-1].append(cell.span("bare" if cell["quoted"] is None else "quoted"))
            end = cell.end()
            if cell["last"]:
                rows.append([])
        yield rows
