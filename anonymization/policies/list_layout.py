"""Where in a table a list's values and types are."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from django.core.exceptions import ValidationError

from anonymization.engine.entity_types import BUILT_IN
from anonymization.engine.vocabulary import spelling
from anonymization.policies.list_totals import is_totals, looks_like_totals
from anonymization.tables import Row


def _headings(words: str) -> frozenset[str]:
    return frozenset(spelling(word) for word in words.split(","))


_NEVER_A_NAME = _headings(
    "value, values, name, names, full name, client name, customer name, company name, account name,"
    "namen, kundenname, firmenname, name vorname, nachname vorname, nom, noms, nome, nomi"
)
_VALUE = _NEVER_A_NAME | _headings(
    "term, terms, word, words, entry, entries, client, clients, customer, customers, company, wert,"
    "begriff, bezeichnung, kunde, kunden, mandant, mandanten, firma, valeur, terme, valore,"
    "termine, cliente, clienti"
)
_TYPE = _headings("type, typ, tipo, entity type, category, kategorie, catégorie, categoria")
_GIVEN_NAME = _headings("first name, firstname, given name, vorname, vornamen, prénom, nome")
_SURNAME = _headings(
    "last name, lastname, surname, family name, nachname, familienname, name, nom, nom de famille,"
    "cognome"
)
_BESIDE = _headings(
    "id, no, nr, number, nummer, email, e-mail, phone, telefon, téléphone, telefono, address,"
    "adresse, indirizzo, city, ort, ville, città, plz, country, status, notes, remarks, bemerkung"
)
_KNOWN = _VALUE | _TYPE | _GIVEN_NAME | _SURNAME | _BESIDE

_ROWS_ABOVE_HEADER = 30
_TITLE_ROWS = 2
_ROWS_NAMED = 10
_BULLET = re.compile(r"[-*•–]\s+")
_NUMBERING = re.compile(r"\d+[.)]\s+")
_ENCLOSED = re.compile(r'"([^"]+)"|\*\*([^*]+)\*\*')  # in quotes, or bold as a chat writes it


class Listed(NamedTuple):
    row: int
    value: str
    type: str


class Header(NamedTuple):
    position: int  # among the filled rows
    values: tuple[int, ...]  # one column, or a given name's and a surname's
    type: int | None
    width: int
    known: int  # how many of its cells are headings that we know


class ExtraColumnsError(ValidationError):
    """Perhaps its commas belong to the names."""


def find_header(rows: Sequence[Row]) -> Header | None:
    """`rows` are the filled ones."""
    found = None
    for position, (_, cells) in enumerate(rows[:_ROWS_ABOVE_HEADER]):
        names = [spelling(cell) for cell in cells]
        types = next((column for column, name in enumerate(names) if name in _TYPE), None)
        known = sum(name in _KNOWN for name in names)
        if found and not _outranks(rows, position, found, known, types is not None):
            continue
        may_head = types is not None or _may_head(rows, position)
        values = _value_columns(cells) if may_head else ()
        if values and (types is not None or not _holds_types(rows[position:], values[0])):
            # A lone word may be a title, which a spreadsheet pads to the width of the table.
            width = len(cells) if sum(map(bool, cells)) > 1 else values[0] + 1
            found = Header(position, values, types, width, known)
    return found


def doubtful_header(rows: Sequence[Row]) -> int | None:
    """The row of a header that could be an entry split at its comma, as `Kunde, Anna` is."""
    header = find_header(rows)
    if header is None or header.known > 1 or header.width == 1:
        return None
    number, cells = rows[header.position]
    return None if spelling(cells[header.values[0]]) in _NEVER_A_NAME else number


def listed(rows: Sequence[Row], header: Header | None) -> tuple[list[Listed], list[str]]:
    """The values, and in sentences whatever else the rows hold."""
    body, notes = _without_totals(rows[header.position + 1 :] if header else rows)
    if header is None:
        return list(_bare(body)), notes
    heading = rows[header.position]
    values = list(_below(body, header, heading[1]))
    return values, [*_left_out(heading, header, values), *notes]


def _outranks(
    rows: Sequence[Row], position: int, found: Header, known: int, has_types: bool
) -> bool:
    """A second header row that names the types wins, and so does a header below a title."""
    if has_types and position == found.position + 1:
        return True
    near = position <= found.position + _TITLE_ROWS + 1
    return near and found.known == 1 < known and _is_widest(rows, position)


def _is_widest(rows: Sequence[Row], position: int) -> bool:
    *above, own = (sum(map(bool, cells)) for _, cells in rows[: position + 1])
    return all(own > width for width in above)


def _may_head(rows: Sequence[Row], position: int) -> bool:
    """Further down, a lone "Client" may well be an entry of the list."""
    (number, cells), above = rows[position], rows[:position]
    if all(row[0].startswith("#") for _, row in above) or "value" in cells:
        return True
    return _is_widest(rows, position) or (position <= _TITLE_ROWS and number > above[-1][0] + 1)


def _holds_types(rows: Sequence[Row], column: int) -> bool:
    """In `Quill,Client` the second cell may be a type, and the row the list's first entry."""
    first = rows[0][1]
    if not any(first[:column]) or spelling(first[column]) == "value":
        return False
    below = (cells[column] for _, cells in rows if cells != first and column < len(cells))
    return first[column] in below or _is_typed(rows)


def _value_columns(cells: Sequence[str]) -> tuple[int, ...]:
    names = [spelling(cell) for cell in cells]

    def columns(headings: frozenset[str]) -> list[int]:
        return [column for column, name in enumerate(names) if name in headings]

    if "value" in names:
        return (names.index("value"),)
    given, surnames, values = columns(_GIVEN_NAME), columns(_SURNAME), columns(_VALUE)
    person = (given[0], surnames[0]) if given and surnames else ()
    others = [column for column in values if column not in person]
    if len(others) + bool(person) > 1:
        rivals = [" with ".join(cells[n] for n in person), *(cells[n] for n in others)]
        raise ValidationError(
            f"Several columns could hold the list: {', '.join(filter(None, rivals))}. Name one of "
            "them `value`, or remove the others."
        )
    return person or tuple(others)


def _without_totals(rows: Sequence[Row]) -> tuple[Sequence[Row], list[str]]:
    if len(rows) < 2 or not looks_like_totals(rows[-1][1]):
        return rows, []
    if is_totals(rows[-1], rows[:-1]):
        return rows[:-1], [f"Row {rows[-1][0]} holds totals, and was left out."]
    return rows, [f"Row {rows[-1][0]} was read as an entry. If it holds totals, remove it."]


def _left_out(heading: Row, header: Header, values: Sequence[Listed]) -> Iterator[str]:
    number, cells = heading
    if header.position or header.width == 1:
        yield f"Row {number} is the header; the list is below it."
    used = (*header.values, header.type)
    if unused := [cell for column, cell in enumerate(cells) if cell and column not in used]:
        read = " with ".join(cells[column] for column in header.values)
        yield f"The values come from {read}. Columns that were left out: {', '.join(unused)}."
    if empty := [str(each.row) for each in values if not each.value.strip()]:
        more = f" and {len(empty) - _ROWS_NAMED:,} more" * (len(empty) > _ROWS_NAMED)
        yield f"Rows with no value were left out: {', '.join(empty[:_ROWS_NAMED])}{more}."


def _below(rows: Sequence[Row], header: Header, heading: list[str]) -> Iterator[Listed]:
    for number, cells in rows:
        if cells == heading:  # a printed report repeats it on each page
            continue
        if any(cells[header.width :]):
            raise ExtraColumnsError(
                f"Row {number} has more columns than the header. Put quotes around a value that "
                "holds a comma, or give each column a heading."
            )
        if sum(map(bool, cells)) > 1 and all(spelling(c) in _KNOWN for c in cells if c):
            raise ValidationError(f"Row {number} is a second header. Import each table by itself.")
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
                "the column to import, and `type` above the types. If it is one value, put quotes "
                "around it."
            )
        marker = (_NUMBERING if numbered else _BULLET).match(first)
        value = first[marker.end() if marker else 0 :].rstrip(",; ")
        if enclosed := _ENCLOSED.fullmatch(value):
            value = enclosed[1] or enclosed[2]
        yield Listed(number, value, "".join(rest))


def _is_typed(rows: Sequence[Row]) -> bool:
    """Whether each row is a value and a type. One sure type vouches for others in capitals."""
    pairs = [[cell for cell in cells if cell] for _, cells in rows]
    if any(len(pair) != 2 for pair in pairs):
        return False
    types = {name for _, name in pairs}
    return any(map(_is_type, types)) and all(_is_type(name) or name.isupper() for name in types)


def _is_type(cell: str) -> bool:
    return cell.upper() in {*BUILT_IN, "CONFIDENTIAL"} or (cell.isupper() and "_" in cell)
