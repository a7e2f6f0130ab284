"""Reads any corpus file by its name, one document at a time."""

import io
from collections.abc import Callable, Iterable, Iterator
from pathlib import PurePath
from typing import BinaryIO

from anonymization.evaluation.documents import UNKNOWN_LANGUAGE, Document
from anonymization.evaluation.readers.conll import find_columns, read_conll
from anonymization.evaluation.readers.json_lines import read_json_lines
from anonymization.evaluation.readers.problems import CorpusError, Note, Problem, Reading, refusal
from anonymization.evaluation.readers.prose import read_docx, read_pdf, read_text
from anonymization.evaluation.readers.table import read_table

_MAX_PROBLEMS = 20

_READERS: dict[str, Callable[[BinaryIO], Reading]] = {
    **dict.fromkeys([".jsonl", ".ndjson", ".json"], read_json_lines),
    **dict.fromkeys([".conll", ".bio", ".iob", ".iob2"], read_conll),
    **dict.fromkeys([".csv", ".tsv", ".xlsx"], read_table),
    **dict.fromkeys([".txt", ".md"], read_text),
    ".docx": read_docx,
    ".pdf": read_pdf,
}
SUFFIXES = tuple(_READERS)
PACKED = {".xlsx", ".docx", ".pdf"}  # their size says little about the work of reading them
_OFTEN_CONLL = {".txt", ".tsv"}


def check_name(name: str) -> str:
    """Returns the suffix that says how to read the file."""
    if (suffix := PurePath(name).suffix.lower()) not in _READERS:
        raise refusal(f"The file's name must end in one of: {' '.join(SUFFIXES)}")
    return suffix


def read_files(
    files: Iterable[tuple[str, BinaryIO]], language: str = UNKNOWN_LANGUAGE
) -> Iterator[Document | Note]:
    """Raises CorpusError after the last document if any line was bad, so keep none until then."""
    problems: list[Problem] = []
    for path, file in files:
        name = PurePath(path).name
        for item in _read(name, file):
            if isinstance(item, Problem):
                problems.append(item._replace(place=_within(name, item.place)))
            elif isinstance(item, Note):
                yield Note(f"{name}: {item.text}")
            elif not problems:
                known = language if item.language == UNKNOWN_LANGUAGE else item.language
                yield item._replace(name=_within(name, item.name)[:300], language=known)
            if len(problems) == _MAX_PROBLEMS:
                raise CorpusError([*problems, Problem("", "Reading stopped here.")])
    if problems:
        raise CorpusError(problems)


def _within(file_name: str, place: str) -> str:
    return f"{file_name}, {place}" if place else file_name


def _read(name: str, file: BinaryIO) -> Reading:
    empty = True
    try:
        suffix = check_name(name)
        if not file.seek(0, io.SEEK_END):
            raise refusal("The file is empty.")
        is_conll = suffix in _OFTEN_CONLL and find_columns(file)
        for item in (read_conll if is_conll else _READERS[suffix])(file):
            if not isinstance(item, Document) or item.text.strip():
                empty = empty and isinstance(item, Note)
                yield item
    except CorpusError as error:
        yield from error.problems
    else:
        if empty:
            yield Problem("", "The file holds no documents.")
