"""One JSON object a line: {"id", "language", "text", "spans": [{"start", "end", "type"}]}."""

import unicodedata
from collections.abc import Iterable, Iterator
from typing import Annotated, Any, BinaryIO

import orjson
from pydantic import AliasChoices, BaseModel, Field, ValidationError, model_validator

from anonymization.evaluation.documents import MAX_CHARACTERS, Document, Label
from anonymization.evaluation.labels import label_name
from anonymization.evaluation.readers.languages import language_code
from anonymization.evaluation.readers.lines import MAX_LINE_CHARACTERS, numbered_lines
from anonymization.evaluation.readers.problems import Note, Problem, Reading, refusal
from anonymization.evaluation.readers.values import is_whole


class _Span(BaseModel):
    start: int
    end: int
    type: str = Field(validation_alias=AliasChoices("type", "label"))
    mask: str | None = None
    value: str | None = Field(None, validation_alias=AliasChoices("text", "value"))

    @model_validator(mode="before")
    @classmethod
    def _from_triple(cls, span: Any) -> Any:
        fields = ("start", "end", "type")
        return dict(zip(fields, span, strict=False)) if isinstance(span, list) else span


class _Record(BaseModel):
    id: str | int | None = None
    language: str | None = None
    text: Annotated[str, Field(max_length=MAX_CHARACTERS)]
    spans: list[_Span] | None = Field(
        None, validation_alias=AliasChoices("spans", "entities", "labels", "label")
    )


def read_json_lines(file: BinaryIO) -> Reading:
    labels = cutting = 0
    for place, record in _records(numbered_lines(file)):
        try:
            item = record if isinstance(record, Problem) else document_from_json(record, place)
        except ValueError as error:
            item = Problem(place, str(error))
        if isinstance(item, Document) and item.labels:
            labels += len(item.labels)
            cutting += sum(not is_whole(item.text, x.start, x.end) for x in item.labels)
        yield item
    if cutting > labels / 10:
        yield Note(
            f"{cutting:,} of {labels:,} spans start or end inside a word. Check that offsets count"
            " code points from 0, and that `end` lies after the last character."
        )


def document_from_json(record: object, name: str) -> Document:
    """Raises ValueError, naming the cause."""
    if not isinstance(record, dict):
        raise ValueError('It must be a JSON object with "text" and "spans".')
    try:
        parsed = _Record.model_validate({key.strip().lower(): record[key] for key in record})
    except ValidationError as error:
        first = error.errors()[0]
        raise ValueError(f"{'.'.join(map(str, first['loc']))}: {first['msg']}.") from None
    text = _text_of_the_offsets(parsed.text, parsed.spans or [])
    labels = tuple(sorted({_label(text, span) for span in parsed.spans or []}))
    document = Document(
        name if parsed.id is None else str(parsed.id),
        language_code(parsed.language or ""),
        text,
        None if parsed.spans is None else labels,
    )
    document.check_labels()
    return document


def document_as_json(document: Document) -> dict[str, Any]:
    record: dict[str, Any] = {
        "id": document.name,
        "language": document.language,
        "text": document.text,
    }
    if document.labels is not None:
        record["spans"] = [
            {"start": label.start, "end": label.end, "type": label.type}
            | ({} if label.must_mask else {"mask": "none"})
            for label in document.labels
        ]
    return record


def _records(lines: Iterator[tuple[int, str]]) -> Iterator[tuple[str, object]]:
    first = True
    for number, line in lines:
        line = line.strip()
        if not line or line.startswith(("```", "//")):
            continue
        if first and (line == "{" or line.startswith("[")):
            yield from _whole_file(line, number, lines)
            return
        first = False
        try:
            yield f"line {number}", orjson.loads(line.removesuffix(","))
        except orjson.JSONDecodeError as error:
            yield "", _bad_json(error, number)


def _whole_file(
    opening: str, number: int, lines: Iterable[tuple[int, str]]
) -> Iterator[tuple[str, object]]:
    """One JSON array or indented object, which has to fit in memory."""
    parts, size = [opening, "\n"], 0
    for _, line in lines:
        parts.append(line)
        if (size := size + len(line)) > MAX_LINE_CHARACTERS:
            raise refusal("A JSON file this large must have one document on each line.")
    try:
        value = orjson.loads("".join(parts))
    except orjson.JSONDecodeError as error:
        yield "", _bad_json(error, number)
        return
    for position, record in enumerate(value if isinstance(value, list) else [value], 1):
        yield f"item {position}", record


def _bad_json(error: orjson.JSONDecodeError, first_line: int) -> Problem:
    cause = f"It is not valid JSON at column {error.colno} ({error.msg})."
    return Problem(f"line {first_line + error.lineno - 1}", cause)


def _label(text: str, span: _Span) -> Label:
    if span.value is not None and span.value != text[span.start : span.end]:
        raise ValueError(f"The span from {span.start} to {span.end} does not point at its value.")
    must_mask = not span.mask or label_name(span.mask) != "NONE"
    return Label(span.start, span.end, label_name(span.type), must_mask)


def _text_of_the_offsets(text: str, spans: list[_Span]) -> str:
    """Accents that were split from their letters after labelling would shift every span."""
    composed = unicodedata.normalize("NFC", text)
    if len(composed) == len(text):
        return text
    return composed if _misfits(composed, spans) < _misfits(text, spans) else text


def _misfits(text: str, spans: list[_Span]) -> int:
    """How many spans do not start and end at the edges of words."""

    def in_word(position: int) -> bool:
        return 0 <= position < len(text) and unicodedata.category(text[position])[0] in "LMN"

    return sum(
        in_word(span.start - 1) or in_word(span.end) or not in_word(span.end - 1) for span in spans
    )
