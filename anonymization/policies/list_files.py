"""Lists as people keep them: a CSV file, a workbook, or pasted lines."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from typing import IO

from django.core.exceptions import ValidationError

from anonymization.engine.vocabulary import is_common
from anonymization.models import StoredPolicy
from anonymization.policies.list_layout import (
    ExtraColumnsError,
    Listed,
    doubtful_header,
    find_header,
    listed,
)
from anonymization.policies.lists import MAX_ENTRIES, check_same_type, checked, identity
from anonymization.policies.versions import Entry, entries_of, live_version
from anonymization.tables import SEPARATORS, Row, TableError, sheets
from audit.actor import Actor
from audit.record import record
from audit.spreadsheets import as_text, from_text
from tenants.access import Permission, require

_MAX_ROWS = 1 << 20  # as many as a worksheet has, empty ones included
_FENCE = re.compile(r"```[a-z]*")  # around a list that was copied from a chat
_TIGHT_COMMA = re.compile(r",\S")

_Found = tuple[list[Listed], list[str]]  # the values, and what was left out


@dataclass
class Preview:
    entries: list[Entry] = field(default_factory=list)
    everyday: list[str] = field(default_factory=list)  # would match in ordinary sentences
    repeated: int = 0
    left_out: list[str] = field(default_factory=list)  # what was not imported, in sentences


def read_pasted(text: str, kind: str, default_type: str = "") -> Preview:
    """As a file that holds these lines."""
    return read_file(io.BytesIO("\n".join(text.splitlines()).encode()), kind, default_type)


def read_file(file: IO[bytes], kind: str, default_type: str = "") -> Preview:
    """Of a workbook, every sheet with a heading such as `value` or `name`, or else the only one."""
    return _preview(*_found(file), kind, default_type)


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


def _found(file: IO[bytes]) -> _Found:
    tables = _tables(file, SEPARATORS)
    if len(tables) == 1 and (row := doubtful_header(tables[0])):
        with suppress(ExtraColumnsError):
            values, left_out = _keeping_commas(file, tables[0])
            if any(each.row == row for each in values):
                left_out.append(f"Row {row} was read as an entry. In a header, write `value`.")
            return values, left_out
    try:
        return _values(tables)
    except ExtraColumnsError:
        with suppress(ExtraColumnsError):
            return _keeping_commas(file, tables[0])
        raise


def _keeping_commas(file: IO[bytes], split_rows: list[Row]) -> _Found:
    """People write Meier, Anna without quotes. A program puts no space after a separator."""
    values, left_out = _values(_tables(file, SEPARATORS.replace(",", "")))
    split = {number for number, cells in split_rows if len(cells) > 1}
    tight = [each.row for each in values if each.row in split and _TIGHT_COMMA.search(each.value)]
    if 2 * len(tight) > len(split) or all(len(cells) > 2 for _, cells in split_rows):
        raise ExtraColumnsError("Its commas separate columns.")
    if tight:
        raise ValidationError(
            f"Row {tight[0]} has a comma that could start a column. Put a space after the comma, "
            "or quotes around the value."
        )
    return values, left_out


def _tables(file: IO[bytes], separators: str) -> list[list[Row]]:
    try:
        return [_filled(sheet) for sheet in sheets(file, separators)]
    except TableError as error:
        raise ValidationError(str(error)) from None


def _filled(rows: Iterable[Row]) -> list[Row]:
    rows = iter(rows)
    tidied = (
        (number, [unicodedata.normalize("NFC", cell).strip() for cell in cells])
        for number, cells in islice(rows, _MAX_ROWS)
    )
    filled = [
        (n, cells) for n, cells in tidied if any(cells) and not _FENCE.fullmatch("\t".join(cells))
    ]
    if next(rows, None):
        raise ValidationError(f"A list holds up to {MAX_ENTRIES:,} entries; this has more rows.")
    return filled


def _values(tables: list[list[Row]]) -> _Found:
    headed = {n: (rows, find_header(rows)) for n, rows in enumerate(tables, 1) if rows}
    if len(headed) > 1 and not any(header for _, header in headed.values()):
        raise ValidationError("The workbook has several sheets. Write `value` above the list.")
    values: list[Listed] = []
    left_out = []
    for sheet, (rows, header) in headed.items():
        if header is None and len(headed) > 1:
            left_out.append(f"Sheet {sheet} has no heading such as `value`, and was left out.")
            continue
        found, notes = listed(rows, header)
        values += found
        left_out += [f"Sheet {sheet}: {note}" if len(headed) > 1 else note for note in notes]
    return values, left_out


def _type_name(cell: str) -> str:
    """`Code name` and `code-name` are CODE_NAME."""
    letters = (c for c in unicodedata.normalize("NFKD", cell) if not unicodedata.combining(c))
    return "_".join(re.findall(r"[^\W_]+", "".join(letters).upper()))


def _preview(values: list[Listed], left_out: list[str], kind: str, default_type: str) -> Preview:
    entries: dict[str, Entry] = {}
    preview = Preview(left_out=left_out)
    for number, value, named in values:
        if not any(map(str.isalnum, value)):  # an empty cell, or a ruled line
            continue
        try:
            entry = checked(Entry(kind, from_text(value), _type_name(named) or default_type))
            first = entries.setdefault(identity(entry), entry)
            check_same_type(first, entry)
        except ValidationError as error:
            causes = (f"{name}: {messages[0]}" for name, messages in error.message_dict.items())
            raise ValidationError(f"Row {number}, {' '.join(causes)}") from None
        preview.repeated += first is not entry
    if not entries:
        raise ValidationError("There are no values to import.")
    if len(entries) > MAX_ENTRIES:
        raise ValidationError(f"A list holds up to {MAX_ENTRIES:,} entries; this has more.")
    preview.entries = list(entries.values())
    preview.everyday = [e.value for e in preview.entries if all(map(is_common, e.value.split()))]
    return preview
