"""Reads CSV and xlsx files row by row, in bounded memory."""

import csv
import io
import re
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import chain, islice
from typing import IO, Any

Row = tuple[int, list[str]]  # its number as a spreadsheet shows it, and its cells

MAX_UNPACKED_BYTES = 500 << 20
SEPARATORS = "\t;,|"
_SAMPLE_ROWS = 200

csv.field_size_limit(4 << 20)


class TableError(ValueError):
    """Its message names the cause, and quotes no cell."""


def sheets(file: IO[bytes], separators: str = SEPARATORS) -> Iterator[Iterator[Row]]:
    """A CSV file is one sheet. Read each sheet before asking for the next."""
    file.seek(0)
    if file.read(4) == b"PK\x03\x04":
        yield from _workbook(file)
    else:
        yield _delimited(file, separators)


def _workbook(file: IO[bytes]) -> Iterator[Iterator[Row]]:
    import openpyxl

    def rows(sheet: Any) -> Iterator[Row]:
        try:
            for number, cells in enumerate(sheet.iter_rows(values_only=True), 1):
                yield number, [_cell(value) for value in cells]
        except Exception:
            raise TableError("The workbook is damaged.") from None

    try:
        unpacked = sum(member.file_size for member in zipfile.ZipFile(file).infolist())
        if unpacked <= MAX_UNPACKED_BYTES:
            workbook = openpyxl.load_workbook(file, read_only=True, data_only=True)
    except Exception:
        raise TableError("This is not an xlsx workbook. Save it as xlsx or CSV.") from None
    if unpacked > MAX_UNPACKED_BYTES:
        raise TableError(f"The workbook unpacks to more than {MAX_UNPACKED_BYTES >> 20} MB.")
    for sheet in workbook.worksheets:
        if sheet.sheet_state == "visible":
            sheet.reset_dimensions()  # some programs state them wrongly
            yield rows(sheet)


def _cell(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    return "" if value is None else str(value)


def _delimited(file: IO[bytes], separators: str) -> Iterator[Row]:
    number = 0
    file.seek(0)
    text = io.TextIOWrapper(file, encoding="utf-8-sig", newline="")
    try:
        stated = re.fullmatch(r'"?sep=(.)"?\s*', text.readline(20))
        separator = stated[1] if stated else max(separators, key=lambda s: _fit(text, s))
        text.seek(0)
        # One more line is an empty last row, unless an open quote has swallowed it.
        for number, cells in enumerate(_reader(chain(text, "\n"), separator), 1):
            if any("\0" in cell for cell in cells):
                raise UnicodeError
            if not (stated and number == 1):
                yield number, cells
        if cells:
            raise TableError(f"Row {number} has a quote that never closes.")
    except UnicodeError:
        raise TableError("The file is not UTF-8 text. Save it as CSV UTF-8, or as xlsx.") from None
    except csv.Error:
        raise TableError(
            f"Row {number + 1} is too long, or has a quote that never closes."
        ) from None
    finally:
        if not file.closed:
            text.detach()


def _reader(text: Iterable[str], separator: str) -> Iterator[list[str]]:
    return csv.reader(text, delimiter=separator, skipinitialspace=separator != "\t")


def _fit(text: IO[str], separator: str) -> tuple[int, bool]:
    """How many of the first rows it splits into the same number of columns."""
    text.seek(0)
    try:
        widths = Counter(len(cells) for cells in islice(_reader(text, separator), _SAMPLE_ROWS))
    except csv.Error:
        return 0, False
    agreeing = max((count for width, count in widths.items() if width > 1), default=0)
    return agreeing, not agreeing and separator == ","
