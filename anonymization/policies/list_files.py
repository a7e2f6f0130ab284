"""Lists as people keep them: a CSV file, a workbook, or pasted lines."""

import csv
import io
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import IO

from django.core.exceptions import ValidationError

from anonymization.engine.entity_types import BUILT_IN
from anonymization.engine.vocabulary import is_common
from anonymization.models import StoredPolicy
from anonymization.policies.lists import MAX_ENTRIES, check_same_type, checked, identity
from anonymization.policies.versions import Entry, entries_of, live_version
from anonymization.tables import Row, TableError, sheets
from audit.actor import Actor
from audit.record import record
from audit.spreadsheets import as_text, from_text
from tenants.access import Permission, require

_VALUE_HEADINGS = frozenset(
    """
    value values name names term terms word words entry entries client clients customer
    wert namen begriff kunde kunden mandant valeur nom noms valore nome nomi cliente
    """.split()  # noqa: SIM905
)
_TYPE_HEADINGS = frozenset(["type", "typ", "tipo", "entity type", "entity_type", "category"])
_ROWS_ABOVE_HEADER = 30


@dataclass
class Preview:
    entries: list[Entry] = field(default_factory=list)
    everyday: list[str] = field(default_factory=list)  # would match in ordinary sentences
    repeated: int = 0


def read_pasted(text: str, kind: str, default_type: str = "") -> Preview:
    """One value a line, commas and all. A tab, as from a spreadsheet, sets off its type."""
    rows = [(number, line.split("\t")) for number, line in enumerate(text.splitlines(), 1)]
    return _preview(_values(rows), kind, default_type)


def read_file(file: IO[bytes], kind: str, default_type: str = "") -> Preview:
    """Of a workbook, every sheet with a heading such as `value` or `name`, or else the only one."""
    try:
        tables = [
            rows for sheet in sheets(file) if (rows := _filled(islice(sheet, MAX_ENTRIES + 100)))
        ]
    except TableError as error:
        raise ValidationError(str(error)) from None
    headed = [rows for rows in tables if _header(rows)]
    if not headed and len(tables) > 1:
        raise ValidationError("The workbook has several sheets. Write `value` above the list.")
    values = (value for rows in headed or tables for value in _values(rows))
    return _preview(values, kind, default_type)


def export_list(policy: StoredPolicy, actor: Actor, kind: str) -> bytes:
    """The live list as CSV. That someone took a copy goes into the audit trail."""
    require(actor, policy.tenant, Permission.READ_CONFIDENTIAL)
    entries = entries_of(live_version(policy), kind)
    record(
        actor,
        "policy.list_exported",
        tenant=policy.tenant.slug,
        resource_type="policy",
        resource_id=policy.pk,
        details={"name": policy.name, "list": kind, "entries": len(entries)},
    )
    return export(entries)


def export(entries: Iterable[Entry]) -> bytes:
    """CSV that `read_file` reads back."""
    text = io.StringIO()
    csv.writer(text).writerows([("value", "type"), *((as_text(e.value), e.type) for e in entries)])
    return text.getvalue().encode("utf-8-sig")


def _filled(rows: Iterable[Row]) -> list[Row]:
    tidied = ((n, [unicodedata.normalize("NFC", c).strip() for c in cells]) for n, cells in rows)
    return [(number, cells) for number, cells in tidied if any(cells)]


def _header(rows: list[Row]) -> tuple[int, int, int | None] | None:
    """The header's position, and the columns of the values and of their types."""
    for position, (_, cells) in enumerate(rows[:_ROWS_ABOVE_HEADER]):
        names = [" ".join(cell.casefold().split()).rstrip(":") for cell in cells]
        values = [column for column, name in enumerate(names) if name in _VALUE_HEADINGS]
        types = [column for column, name in enumerate(names) if name in _TYPE_HEADINGS]
        # Further down, a lone "Client" may well be an entry of the list.
        if values and (types or position == 0 or "value" in names):
            if len(values) > 1 and "value" not in names:
                raise ValidationError(
                    "Several columns could hold the list. Name one of them `value`."
                )
            column = names.index("value") if "value" in names else values[0]
            return position, column, types[0] if types else None
    return None


def _values(rows: Iterable[Row]) -> Iterator[tuple[int, str, str]]:
    filled = _filled(rows)
    if header := _header(filled):
        position, value, kind = header
        for number, cells in filled[position + 1 :]:
            cells = cells + [""] * (max(value, kind or 0) + 1 - len(cells))
            if cells[value] and cells[value] != filled[position][1][value]:
                yield number, cells[value], "" if kind is None else cells[kind]
        return
    for number, cells in filled:
        first, *rest = (cell for cell in cells if cell)
        if len(rest) > 1 or (rest and not _is_type(rest[0])):
            raise ValidationError(
                f"Row {number} has several columns and the list has no header. Write `value` above "
                "the column to import, or paste the lines if their commas belong to the names."
            )
        yield number, first, "".join(rest)


def _is_type(cell: str) -> bool:
    return cell.upper() in {*BUILT_IN, "CONFIDENTIAL"} or (cell.isupper() and "_" in cell)


def _preview(values: Iterable[tuple[int, str, str]], kind: str, default_type: str) -> Preview:
    entries: dict[str, Entry] = {}
    preview = Preview()
    for number, value, named in values:
        entity_type = "_".join(named.upper().replace("-", " ").split()) or default_type
        try:
            entry = checked(Entry(kind, from_text(value), entity_type))
            first = entries.setdefault(identity(entry), entry)
            check_same_type(first, entry)
        except ValidationError as error:
            causes = (f"{name}: {messages[0]}" for name, messages in error.message_dict.items())
            raise ValidationError(f"Row {number}, {' '.join(causes)}") from None
        preview.repeated += first is not entry
    if not 0 < len(entries) <= MAX_ENTRIES:
        raise ValidationError(
            f"A list has from 1 to {MAX_ENTRIES:,} entries; this has {len(entries):,}."
        )
    preview.entries = list(entries.values())
    preview.everyday = [e.value for e in preview.entries if all(map(is_common, e.value.split()))]
    return preview
