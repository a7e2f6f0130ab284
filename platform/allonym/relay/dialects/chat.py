"""OpenAI's Chat Completions."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import orjson

from allonym.relay.answer import Answer
from allonym.relay.body import Json
from allonym.relay.dialects.base import Dialect, Stream, is_json_format, with_sentence
from allonym.relay.signed import signed_texts
from allonym.relay.sse import Event
from anonymization.engine.restorer import Form

DONE = b"[DONE]"

_ENVELOPE = frozenset(["id", "object", "created", "model", "system_fingerprint", "service_tier"])
_PLAIN_CHUNK = _ENVELOPE | {"choices", "usage", "obfuscation"}
_CALL_TEXT = ("function", "arguments"), ("custom", "input")
_LISTS = "content", "reasoning_details"  # Mistral's and OpenRouter's
_PART_TEXT = "text", "summary", "thinking"

_Path = tuple[Any, ...]


class _Part(NamedTuple):
    """What tells an item of a streamed list from the others, from one chunk to the next."""

    type: str | None
    number: int | None


class Chat(Dialect):
    name = speaks = "chat"
    path = "/chat/completions"
    preamble = "tools", "functions", "response_format"

    def wants_json(self, body: Json) -> bool:
        return is_json_format(body.get("response_format"))

    def instruct(self, body: Json, sentence: str) -> None:
        """Many chat templates take one system message only."""
        first = body["messages"][0]
        if first.get("role") in ("system", "developer"):
            first["content"] = with_sentence(first.get("content"), sentence)
        else:
            body["messages"].insert(0, {"role": "system", "content": sentence})

    def set_defaults(self, body: Json, *, remembered: bool, needs_usage: bool) -> None:
        options = body.get("stream_options") or {}
        if needs_usage and body.get("stream") and isinstance(options, dict):
            body["stream_options"] = options | {"include_usage": True}

    def restore(self, body: Json, answer: Answer, request: Json) -> Json:
        return {key: answer.restore(value, note=key == "choices") for key, value in body.items()}

    def stream(self, answer: Answer, request: Json) -> Stream:
        return ChatStream(self, answer, request)


class ChatStream(Stream):
    """A field is a choice, followed by the path to a text in its deltas."""

    def __init__(self, dialect: Dialect, answer: Answer, request: Json) -> None:
        super().__init__(dialect, answer, request)
        options = request.get("stream_options")
        self._wants_usage = isinstance(options, dict) and bool(options.get("include_usage"))
        self._latest: Json = {}
        self._finished: dict[int, bool] = {}
        self._signed: dict[int, dict[_Path, list[str]]] = {}

    def restore(self, event: Event, data: bytes) -> list[Event]:
        if data.strip() == DONE:
            self.ended = True
            return [*self.flush(), Event(DONE)]
        chunk = orjson.loads(data)
        if chunk.get("error"):
            self.ended = self.failed = True
            return [*self.flush(), Event(orjson.dumps(self.answer.restore(chunk)))]
        choices = chunk.get("choices") or []
        if usage := chunk.get("usage"):
            self.answer.count(usage)
            if not choices and not self._wants_usage:
                return []  # the relay asked for this chunk, not the caller
        self._latest = chunk
        before, changed = [], False
        for choice in choices:
            index, finished = choice.get("index", 0), bool(choice.get("finish_reason"))
            changed |= self._restore_delta(index, choice.get("delta") or {})
            self._finished[index] = finished or self._finished.get(index, False)
            if finished and (held := self._held(index)):
                before += [self._chunk(index, choice.get("delta") or {}), *held]
                choice["delta"], changed = {}, True
        if not _PLAIN_CHUNK.issuperset(chunk):
            chunk |= {key: self.answer.restore(chunk[key]) for key in chunk.keys() - _PLAIN_CHUNK}
            changed = True
        return [*before, Event(orjson.dumps(chunk), event.name) if changed else event]

    def _restore_delta(self, index: int, delta: Json) -> bool:
        """Says whether anything changed."""
        answer, changed = self.answer, False
        for key, value in delta.items():
            if not value or key == "role":
                continue
            if isinstance(value, str):
                delta[key] = answer.feed((index, key), value, answer.form(key))
                changed |= delta[key] != value
                continue
            changed = True
            if key in _LISTS and isinstance(value, list):
                self._restore_list(index, key, value)
                continue
            if key == "annotations":
                answer.move_annotations(value, answer.so_far((index, "content")))
            if key not in ("tool_calls", "function_call", "audio"):
                answer.restore(value, note=True)
            for path, holder in _streamed(key, value):
                if isinstance(name := holder.get("name"), str):
                    holder["name"] = answer.names.get(name, name)
                if isinstance(text := holder.get(path[-1]), str):
                    holder[path[-1]] = answer.feed((index, *path), text, answer.form(path[-1]))
        return changed

    def _restore_list(self, index: int, name: str, parts: list[Any]) -> None:
        answer = self.answer
        pieces = [(path, part, part[path[-1]]) for path, part in _listed((name,), parts)]
        for path, part, _ in pieces:
            part[path[-1]] = ""  # while the rest, which comes whole, is restored
        answer.restore(parts, note=True)
        for path, part, text in pieces:
            if _will_be_signed(part):
                self._signed.setdefault(index, {}).setdefault(path, []).append(text)
            elif name == "content" and path[2:] == ("text",):  # it may go on as a plain string
                text = answer.feed((index, name), text, answer.form(name))
            else:
                text = answer.feed((index, *path), text, Form.PROSE)
            part[path[-1]] = text

    def flush(self) -> list[Event]:
        return [event for index in self._finished for event in self._held(index)]

    def _held(self, index: int) -> list[Event]:
        for pieces in self._signed.pop(index, {}).values():
            self.answer.note_signed("".join(pieces))
        fields = [field for field in self.answer.open_fields() if field[0] == index]
        tails = [(field[1:], self.answer.close(field)) for field in fields]
        return [self._chunk(index, _delta(path, tail)) for path, tail in tails if tail]

    def _chunk(self, index: int, delta: Json) -> Event:
        envelope = {key: value for key, value in self._latest.items() if key in _ENVELOPE}
        choice = {"index": index, "delta": delta, "finish_reason": None}
        return Event(orjson.dumps(envelope | {"choices": [choice]}))

    def cut_short(self, broke: bool) -> list[Event]:
        """Some servers send no end marker once every choice has finished."""
        if not broke and self._finished and all(self._finished.values()):
            return self.feed(Event(DONE))
        return super().cut_short(broke)


def _streamed(key: str, value: Any) -> Iterator[tuple[_Path, Json]]:
    """The nested fields of a delta that arrive in pieces, each with the object that holds it."""
    if key == "tool_calls":
        for position, call in enumerate(value):
            for kind, text in _CALL_TEXT:
                if call.get(kind):
                    yield (key, call.get("index", position), kind, text), call[kind]
    elif key in ("function_call", "audio"):
        yield (key, "transcript" if key == "audio" else "arguments"), value


def _listed(path: _Path, parts: list[Any]) -> Iterator[tuple[_Path, Json]]:
    """The same for a list of parts, which may hold further lists."""
    for part in parts:
        for key in _PART_TEXT if isinstance(part, dict) else ():
            inner = *path, _Part(part.get("type"), part.get("index")), key
            if isinstance(part.get(key), list):
                yield from _listed(inner, part[key])
            elif isinstance(part.get(key), str):
                yield inner, part


def _will_be_signed(part: Json) -> bool:
    """Anthropic's signature comes only after the text that it covers."""
    return bool(signed_texts(part)) or str(part.get("format")).startswith("anthropic")


def _delta(path: _Path, text: str) -> Any:
    """Holds nothing but the text, since the SDK joins up whatever is repeated."""
    match path:
        case ("tool_calls", index, *rest):
            return {"tool_calls": [{"index": index, **_delta(tuple(rest), text)}]}
        case (_Part(kind, number), *rest):
            numbered = {} if number is None else {"index": number}
            return [{"type": kind, **numbered, **_delta(tuple(rest), text)}]
        case (key, *rest):
            return {key: _delta(tuple(rest), text)}
    return text
