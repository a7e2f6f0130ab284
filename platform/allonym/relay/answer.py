"""Restores a provider's answer, and notes what it wrote."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from typing import Any

from allonym.relay import attachments, citations
from allonym.relay.bare import BareNames
from allonym.relay.body import Json
from allonym.relay.fields import KINDS, Kind
from allonym.relay.history import Written
from allonym.relay.signed import signed_texts
from anonymization.engine.document import Document, restore_value
from anonymization.engine.mapping import Mapping
from anonymization.engine.passages import Passage
from anonymization.engine.restorer import Form, Restored, Restorer, restore
from anonymization.engine.rewriting import Rewritten

_TOOL_INPUT = frozenset(["input", "code", "command", "commands", "action", "operation"])
_UNTOUCHED = frozenset(
    ["type", "role", "object", "status", "finish_reason", "logprobs", "usage", "embedding"]
) | {name for name, kind in KINDS.items() if kind in (Kind.ID, Kind.CIPHERTEXT)}
_DATA = frozenset(["input", "arguments", "metadata"]) | {
    name for name, kind in KINDS.items() if kind is Kind.SCHEMA
}
_AS_JSON = Form.JSON, Form.ARGUMENTS


@dataclass
class Answer:
    """With no mapping, as on an attempt that was not masked, it changes nothing."""

    mapping: Mapping = field(default_factory=Mapping)
    wants_json: bool = False
    names: dict[str, str] = field(default_factory=dict)  # masked tool names, and the real ones
    sources: dict[int, Rewritten] = field(default_factory=dict)
    bare: BareNames = field(default_factory=BareNames)
    id: str = ""
    tokens_in: int | None = None
    tokens_out: int | None = None
    _document: Document = field(default_factory=Document)
    _forms: list[Form] = field(default_factory=list)
    _open: dict[Hashable, tuple[Restorer, Form, list[str]]] = field(default_factory=dict)
    _undecided: dict[Hashable, str] = field(default_factory=dict)  # may become a bare name

    def form(self, key: str, around: Form = Form.PROSE) -> Form:
        if key in ("arguments", "partial_json"):
            return Form.ARGUMENTS
        if key in _TOOL_INPUT or around is Form.CODE:
            return Form.CODE
        return Form.JSON if self.wants_json and key in ("content", "text") else Form.PROSE

    def restore(self, value: Any, *, note: bool = False, form: Form = Form.PROSE) -> Any:
        """Restores any part of an answer in place. `note` marks what may be replayed."""
        if not (note or self.mapping.issued):
            return value
        if isinstance(value, str):
            value = self.bare.in_text(value) if form in _AS_JSON else value
            if note:
                self._note(value, form)
            return restore(self.mapping, value, form).text
        if isinstance(value, list):
            value[:] = [self.restore(item, note=note, form=form) for item in value]
        elif isinstance(value, dict):
            self._restore_object(value, note, form)
        return value

    def _restore_object(self, part: Json, note: bool, form: Form) -> None:
        signed = signed_texts(part)
        for text in signed.values() if note else ():
            self.note_signed(text)
        if note and attachments.is_attachment(part):
            self.note_signed(attachments.fingerprint(part))
        citations.move_in_source(part, self.sources)
        annotated = part.get("text", part.get("content"))
        if part.get("annotations") and isinstance(annotated, str):
            self.move_annotations(part["annotations"], annotated)
        answers = part.get("type") not in ("summary_text", "reasoning_text")  # never in JSON mode
        for key, value in part.items():
            if key in signed or key in _UNTOUCHED or not value:
                continue
            if KINDS.get(key) is Kind.NAME and isinstance(value, str) and value in self.names:
                part[key] = self.names[value]
            elif key in _DATA and isinstance(value, dict):
                data = self.bare.in_value(value)
                if note:
                    self._note(data, Form.CODE)
                part[key] = restore_value(self.mapping, data, Form.CODE)
            else:
                part[key] = self.restore(
                    value, note=note, form=self.form(key if answers else "", form)
                )

    def move_annotations(self, annotations: Any, text: str) -> None:
        offsets = citations.forwards(text, restore(self.mapping, text).edits)
        for annotation in annotations if isinstance(annotations, list) else ():
            citations.move(annotation, citations.ANNOTATION, offsets)

    def feed(self, key: Hashable, text: str, form: Form) -> str:
        """Restores the next piece of a streamed field."""
        if (streamed := self._open.get(key)) is None:
            streamed = self._open[key] = Restorer(self.mapping, form), form, []
        if form in _AS_JSON:
            text, self._undecided[key] = self.bare.in_fragment(self._undecided.get(key, "") + text)
        streamed[2].append(text)
        return streamed[0].feed(text) if self.mapping.issued else text

    def streamed_characters(self) -> int:
        return sum(len(piece) for _, _, pieces in self._open.values() for piece in pieces)

    def so_far(self, key: Hashable) -> str:
        return "".join(self._open[key][2]) if key in self._open else ""

    def open_fields(self) -> list[Any]:
        return list(self._open)

    def close(self, key: Hashable, *, note: bool = True) -> str:
        """What was held back of a streamed field."""
        restorer, form, pieces = self._open.pop(key)
        rest = self._undecided.pop(key, "")
        if note:
            self._note("".join([*pieces, rest]), form)
        return restorer.finish(rest)

    def note_signed(self, text: str) -> None:
        self._document.add_passage(Passage(text, signed=True), "", _nowhere)
        self._forms.append(Form.PROSE)

    def _note(self, value: Any, form: Form) -> None:
        """Splits a value into passages the way that a replay of it will be split."""
        self._document.add_value([value], 0)
        plain = Form.CODE if form in (Form.CODE, Form.ARGUMENTS) else Form.PROSE
        self._forms += [plain] * (len(self._document.passages) - len(self._forms))

    def written(self) -> Iterator[Written]:
        for key in self.open_fields():
            self.close(key)
        for passage, form in zip(self._document.passages, self._forms, strict=True):
            if passage.signed:
                yield Written(passage, Restored(passage.text, [], 0, []))
            else:
                yield Written(passage, restore(self.mapping, passage.text, form))

    def count(self, usage: Any) -> None:
        """Takes the provider's token counts, in any dialect's words. Later ones replace earlier."""
        if not isinstance(usage, dict):
            return
        counts = {k: v for k, v in usage.items() if type(v) is int and 0 <= v < 1 << 28}
        if (read := counts.get("prompt_tokens", counts.get("input_tokens"))) is not None:
            cached = ("cache_read_input_tokens", "cache_creation_input_tokens")
            self.tokens_in = read + sum(counts.get(key, 0) for key in cached)
        self.tokens_out = counts.get(
            "completion_tokens", counts.get("output_tokens", self.tokens_out)
        )


def _nowhere(text: str) -> None:
    """An answer's passages are never written back."""
