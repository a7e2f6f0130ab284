"""Where in a table a list's values and types are."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from django.core.exceptions import ValidationError

from anonymization.engine.entity_types import BUILT_IN
from anonymization.engine.vocabulary import spelling
from anonymization.tables import Row


def _headings(words: str) -> frozenset[str]:
    return frozenset(spelling(word) for word in words.split(","))


_VALUE = _headings(
    "value, values, name, names, full name, term, terms, word, words, entry, entries, client,"
    "clients, client name, customer, customers, customer name, company, company name, wert, namen,"
    "begriff, kunde, kunden, kundenname, mandant, mandanten, firma, valeur, nom, noms, terme,"
    "valore, nome, nomi, termine, cliente, clienti"
)
_TYPE = _headings("type, typ, tipo, entity type, category, kategorie, catégorie, categoria")
_GIVEN_NAME = _headings("first name, firstname, given name, vorname, prénom, nome")
_SURNAME = _headings("last name, lastname, surname, family name, nachname, name, nom, cognome")

_ROWS_ABOVE_HEADER = 30
_TITLE_ROWS = 2
_BULLET = re.compile(r"[-*•–]\s+")
_NUMBERING = re.compile(r"\d+[.)]\s+")


class Listed(NamedTuple):
    row: int
    value: str
    type: str


class Header(NamedTuple):
    position: int  # among the filled rows
    values: tuple[int, ...]  # one column, or a given name's and a surname's
    type: int | None
    width: int


class ExtraColumnsError(ValidationError):
    """Perhaps its commas belong to the names."""


def find_header(rows: Sequence[Row]) -> Header | None:
    """`rows` are the filled ones. Of two header rows, the one that names the types too wins."""
    found = None
    for position, (_, cells) in enumerate(rows[:_ROWS_ABOVE_HEADER]):
        names = [spelling(cell) for cell in cells]
        types = next((column for column, name in enumerate(names) if name in _TYPE), None)
        if found and (types is None or position > found.position + 1):
            break
        may_head = types is not None or _may_head(rows, position)
        values = _value_columns(names) if may_head else ()
        if values and (types is not None or not _holds_types(rows[position:], values[0])):
            found = Header(position, values, types, len(cells))
    return found


def has_columns(rows: Sequence[Row]) -> bool:
    """Whether these are a table beyond doubt, and not names with commas in them."""
    if header := find_header(rows):
        return header.type is not None or len(header.values) > 1
    return _is_typed(rows)


def listed(rows: Sequence[Row], header: Header | None) -> Iterator[Listed]:
    return _below(rows, header) if header else _bare(rows)


def _may_head(rows: Sequence[Row], position: int) -> bool:
    """Further down, a lone "Client" may well be an entry of the list."""
    (number, cells), above = rows[position], rows[:position]
    if all(row[0].startswith("#") for _, row in above) or "value" in cells:
        return True
    wider = all(sum(map(bool, cells)) > sum(map(bool, row)) for _, row in above)
    return wider or (position <= _TITLE_ROWS and number > above[-1][0] + 1)


def _holds_types(rows: Sequence[Row], column: int) -> bool:
    """In `Quill,Client` the second cell may be a type, and the row the list's first entry."""
    first = rows[0][1]
    if not any(first[:column]) or spelling(first[column]) == "value":
        return False
    below = (cells[column] for _, cells in rows if cells != first and column < len(cells))
    return first[column] in below or _is_typed(rows)


def _value_columns(names: Sequence[str]) -> tuple[int, ...]:
    def columns(headings: frozenset[str]) -> list[int]:
        return [column for column, name in enumerate(names) if name in headings]

    if "value" in names:
        return (names.index("value"),)
    given, surnames, values = columns(_GIVEN_NAME), columns(_SURNAME), columns(_VALUE)
    person = (given[0], surnames[0]) if given and surnames else ()
    others = [column for column in values if column not in person]
    if len(others) + bool(person) > 1:
        raise ValidationError("Several columns could hold the list. Name one of them `value`.")
    return person or tuple(others)


def _below(rows: Sequence[Row], header: Header) -> Iterator[Listed]:
    heading = rows[header.position][1]
    for number, cells in rows[header.position + 1 :]:
        if any(cells[header.width :]):
            raise ExtraColumnsError(
                f"Row {number} has more columns than the header. Put quotes around a value that "
                "holds a comma, or give each column a heading."
            )
        if cells != heading:  # a printed report repeats it on each page
            cells = cells + [""] * (header.width - len(cells))
            value = " ".join(cells[column] for column in header.values)
            yield Listed(number, value, "" if header.type is None else cells[header.type])


def _bare(rows: Sequence[Row]) -> Iterator[Listed]:
    # "1. FC Basel" keeps its number, unless every line has one.
    numbered = len(rows) > 1 and all(_NUMBERING.match(cells[0]) for _, cells in rows)
    typed = _is_typed(rows)
    for number, cells in rows:
        first, *rest = (cell for cell in cells if cell)
        if len(rest) > 1 or (rest and not (typed or _is_type(rest[0]))):
            raise ExtraColumnsError(
                f"Row {number} has several columns and the list has no header. Write `value` above "
                "the column to import, and `type` above the types."
            )
        marker = (_NUMBERING if numbered else _BULLET).match(first)
        value = first[marker.end() if marker else 0 :].rstrip(",; ")
        quoted = value.count('"') == 2 and value[0] == value[-1] == '"'
        yield Listed(number, value[1:-1] if quoted else value, "".join(rest))


def _is_typed(rows: Sequence[Row]) -> bool:
    """Whether each row is a value and a type. One sure type vouches for others in capitals."""
    pairs = [[cell for cell in cells if cell] for _, cells in rows]
    if any(len(pair) != 2 for pair in pairs):
        return False
    types = {name for _, name in pairs}
    return any(map(_is_type, types)) and all(_is_type(name) or name.isupper() for name in types)


def _is_type(cell: str) -> bool:
    return cell.upper() in {*BUILT_IN, "CONFIDENTIAL"} or (cell.isupper() and "_" in cell)
