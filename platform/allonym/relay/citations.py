"""Citations count characters, so they move wherever a text is masked or restored."""

from collections.abc import Iterable, Mapping
from typing import Any

from anonymization.engine.rewriting import Edit, Rewritten

ANNOTATION = "start_index", "end_index"
_IN_SOURCE = "start_char_index", "end_char_index"


def forwards(text: str, edits: Iterable[Edit]) -> Rewritten:
    """Maps offsets of the text to those of its edited copy: the same edits, undone."""
    edits = list(edits)
    copy = Rewritten(text, edits)
    undone = zip(copy.edited_spans(), edits, strict=True)
    return Rewritten(copy.text, [(*span, text[start:end]) for span, (start, end, _) in undone])


def move(citation: Any, keys: tuple[str, str], offsets: Rewritten) -> None:
    if not isinstance(citation, dict):
        return
    move(citation.get("url_citation"), keys, offsets)
    start, end = (citation.get(key) for key in keys)
    if isinstance(start, int) and isinstance(end, int):
        citation.update(zip(keys, offsets.original_span(start, end), strict=True))


def move_in_source(citation: dict[str, Any], sources: Mapping[int, Rewritten]) -> None:
    """For a citation that points into one of the request's documents."""
    number = citation.get("document_index")
    if isinstance(number, int) and number in sources:
        move(citation, _IN_SOURCE, sources[number])
