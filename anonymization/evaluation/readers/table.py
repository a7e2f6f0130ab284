"""CSV and xlsx: a column of texts, and beside it the values in each.

The values stand in a column for each type, or in a pair of columns `value` and `type`.
"""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import BinaryIO, NamedTuple

from anonymization.evaluation.documents import MAX_CHARACTERS, Document, Label
from anonymization.evaluation.labels import built_in_type, label_name
from anonymization.evaluation.readers.languages import language_code
from anonymization.evaluation.readers.problems import Note, Problem, Reading, refusal
from anonymization.evaluation.readers.values import MAX_VALUES, outermost, places_of
from anonymization.tables import TableError, sheets

_HEADINGS = {
    "text": "TEXT TEXTS TEXTE TESTO PROMPT CONTENT BODY MESSAGE SENTENCE DOCUMENT INHALT",
    "id": "ID NO NR NUMBER ROW FILE",
    "language": "LANGUAGE LANG LOCALE SPRACHE LANGUE LINGUA",
    "value": "VALUE VALUES ENTITY ENTITIES WERT WERTE VALEUR VALORE",
    "type": "TYPE LABEL ENTITY_TYPE CATEGORY TYP TIPO",
}
_ROWS_ABOVE_HEADER = 30
_CELLS_TO_JUDGE = 100

Row = tuple[int, list[str]]


class _Header(NamedTuple):
    sheet: int
    row: int
    names: list[str]
    roles: dict[str, int]  # the columns of _HEADINGS that it has

    def cell(self, cells: list[str], role: str) -> str:
        return cells[self.roles[role]] if role in self.roles else ""


def read_table(file: BinaryIO) -> Reading:
    """Reads every sheet that has a column of texts."""
    try:
        headers = []
        for index, rows in enumerate(sheets(file)):
            top = list(islice(rows, _ROWS_ABOVE_HEADER))
            if found := _find_header(index, top):
                headers.append(found)
            elif any(any(cells) for _, cells in top):
                yield Note(f"Sheet {index + 1} is left out, since no column is named text.")
        if not headers:
            raise refusal("No column is named text. Put that name above the documents.")
        for header in headers:
            columns, left_out = _label_columns(file, header)
            for name in left_out:
                cause = "since most of its cells are not in their text"
                yield Note(f"The column {name} is left out, {cause}.")
            sheet = f"sheet {header.sheet + 1}, " if len(headers) > 1 else ""
            yield from _documents(_rows(file, header), header, columns, sheet)
    except TableError as error:
        raise refusal(str(error)) from None


def _find_header(sheet: int, rows: Iterable[Row]) -> _Header | None:
    candidates = []
    for number, cells in rows:
        names = [label_name(cell[:100]) for cell in cells]
        roles = {
            role: names.index(present[0])
            for role, words in _HEADINGS.items()
            if (present := [word for word in words.split() if word in names])
        }
        if "text" in roles:
            candidates.append(_Header(sheet, number, names, roles))
    return max(candidates, key=_likeness, default=None)


def _likeness(header: _Header) -> tuple[bool, bool]:
    """A title can say "Document" too, but alone, or beside words that name no column."""
    named = {n: name for n, name in enumerate(header.names) if name}
    known = (n in header.roles.values() or built_in_type(name) for n, name in named.items())
    return len(named) > 1, all(known)


def _rows(file: BinaryIO, header: _Header) -> Iterator[Row]:
    for rows in islice(sheets(file), header.sheet, header.sheet + 1):
        for number, cells in rows:
            cells = [unicodedata.normalize("NFC", cell).strip() for cell in cells]
            if number > header.row and any(cells):
                yield number, cells + [""] * (len(header.names) - len(cells))


def _label_columns(file: BinaryIO, header: _Header) -> tuple[list[int], list[str]]:
    """A column with a name that we do not know holds labels if most cells are in their text."""
    values = header.roles.get("value")
    others = [n for n, name in enumerate(header.names) if name and n not in header.roles.values()]
    doubted = {n for n in others if not built_in_type(header.names[n])}
    seen, found = Counter[int](), Counter[int]()
    undecided, text = set(doubted), ""
    for _, cells in _rows(file, header) if doubted else ():
        text = header.cell(cells, "text") or text
        for column in undecided:
            if (places := places_of(cells[column], text)) != []:
                seen[column] += 1
                found[column] += places is not None
        if not (undecided := {n for n in undecided if seen[n] < _CELLS_TO_JUDGE}):
            break
    unused = {n for n in doubted if 2 * found[n] <= seen[n]}
    kept = [n for n in [*others, values] if n is not None and n not in unused]
    return kept, [header.names[n] for n in sorted(unused) if seen[n]]


def _documents(rows: Iterable[Row], header: _Header, columns: list[int], sheet: str) -> Reading:
    first_rows: dict[int, int] = {}
    for group in _of_one_text(rows, header):
        number, first = group[0]
        text, labels, place = header.cell(first, "text"), [], f"{sheet}row {number}"
        try:
            if not text or len(text) > MAX_CHARACTERS:
                raise ValueError(f"It must have a text of up to {MAX_CHARACTERS:,} characters.")
            if "value" in header.roles and first_rows.setdefault(hash(text), number) != number:
                earlier = first_rows[hash(text)]
                raise ValueError(f"Its text was also in row {earlier}. Sort the rows by text.")
            name = header.cell(first, "id") or place
            language = language_code(header.cell(first, "language"))
            for number, cells in group:
                place = f"{sheet}row {number}"
                labels += _labels(text, cells, header, columns)
        except ValueError as error:
            yield Problem(place, str(error))
        else:
            yield Document(name, language, text, outermost(labels) if columns else None)


def _of_one_text(rows: Iterable[Row], header: _Header) -> Iterator[list[Row]]:
    """A row that repeats the text above it, or has none (a merged cell), adds values to it."""
    group: list[Row] = []
    for number, cells in rows:
        if group and header.cell(cells, "text") not in ("", header.cell(group[0][1], "text")):
            yield group
            group = []
        if group:
            cells[header.roles["text"]] = ""  # one copy of it in memory is enough
        group.append((number, cells))
    if group:
        yield group


def _labels(text: str, cells: list[str], header: _Header, columns: Sequence[int]) -> list[Label]:
    if any(cells[len(header.names) :]):
        raise ValueError("It has more cells than the header. Put quotes around a text with commas.")
    labels = []
    for column in columns:
        name = header.names[column]
        if (places := places_of(cells[column], text)) is None:
            many = f", or it has over {MAX_VALUES:,}" * (len(cells[column]) > 2 * MAX_VALUES)
            raise ValueError(f"A value in the column {name} is not in the text{many}.")
        if column == header.roles.get("value") and "type" in header.roles:
            name = label_name(header.cell(cells, "type"))
        if places and not name:
            raise ValueError("Its value has no type.")
        labels += [Label(start, end, name) for start, end in places]
    return labels
