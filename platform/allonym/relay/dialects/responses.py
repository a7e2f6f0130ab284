"""OpenAI's Responses."""

from typing import Any

import orjson

from allonym.relay.answer import Answer
from allonym.relay.body import Json, parse_exactly
from allonym.relay.dialects.base import (
    Dialect,
    State,
    Stream,
    is_json_format,
    kept_by_provider,
    with_sentence,
)
from allonym.relay.errors import Refusal, invalid
from allonym.relay.fields import IDENTITIES
from allonym.relay.sse import Event
from anonymization.engine.document import dumps

# A response repeats these fields of its request, so the caller gets its own back.
_ECHOED = "instructions", "tools", "tool_choice", "prompt", "metadata", *IDENTITIES
_LAST = "response.completed", "response.incomplete", "response.failed", "error"
_POSITION = "output_index", "content_index", "summary_index", "command_index"
_FIELD_OF = {
    "response.output_text": "text",
    "response.function_call_arguments": "arguments",
    "response.mcp_call_arguments": "arguments",
    "response.custom_tool_call_input": "input",
    "response.code_interpreter_call_code": "code",
    "response.shell_call_command": "command",
}


class Responses(Dialect):
    name = speaks = "responses"
    path = "/responses"
    preamble = "tools", "text", "prompt", "instructions"
    turns = "input"
    text_part = "input_text"

    def check(self, body: Json) -> None:
        if not isinstance(body.get("instructions"), str | None):
            raise invalid("'instructions' must be a string.")
        if not (
            isinstance(body.get("input"), str) or (body.get("prompt") and not body.get("input"))
        ):
            super().check(body)

    def state(self, body: Json, *, remembers: bool, named: bool) -> State:
        """The model would know placeholders whose values this request does not hold."""
        previous, conversation = body.get("previous_response_id"), body.get("conversation")
        if isinstance(conversation, dict):
            conversation = conversation.get("id")
        if not (isinstance(previous, str | None) and isinstance(conversation, str | None)):
            raise invalid("'previous_response_id' and 'conversation' must be ids.")
        if body.get("background"):
            raise invalid("'background' is not relayed: its answer could not be restored later.")
        for path, used in ("previous_response_id", previous), ("conversation", conversation):
            if used and not remembers:
                raise kept_by_provider(path, "turn on the project's conversation memory")
        items = body["input"] if isinstance(body.get("input"), list) else []
        for position, item in enumerate(items):
            kept = item.get("type") in ("item_reference", "compaction") or _is_bare_id(item)
            if kept and not (named or previous or conversation):
                raise kept_by_provider(f"input[{position}]", "name a thread in X-Allonym-Thread")
        thread = f"conversation:{conversation}" if conversation else None
        return State(thread, previous, stored=remembers and body.get("store") is not False)

    def wants_json(self, body: Json) -> bool:
        return isinstance(text := body.get("text"), dict) and is_json_format(text.get("format"))

    def instruct(self, body: Json, sentence: str) -> None:
        body["instructions"] = with_sentence(body.get("instructions"), sentence)

    def set_defaults(self, body: Json, *, remembered: bool, needs_usage: bool) -> None:
        if not remembered and body.get("store") is None:
            body["store"] = False

    def restore(self, body: Json, answer: Answer, request: Json) -> Json:
        return _restore_response(body, answer, request)

    def stream(self, answer: Answer, request: Json) -> Stream:
        return ResponsesStream(self, answer, request)

    def error_event(self, refusal: Refusal) -> Event:
        """The SDK raises only for an event that also has `error` at its top."""
        flat = {"type": "error", "code": refusal.code, "message": refusal.message, "param": None}
        return Event(orjson.dumps(flat | self.error(refusal)), b"error")


def _is_bare_id(item: Json) -> bool:
    return [key for key, value in item.items() if value is not None] == ["id"]


def _restore_response(response: Json, answer: Answer, request: Json, *, note: bool = True) -> Json:
    answer.id = str(response.get("id") or "")
    answer.count(response.get("usage"))
    for key, value in response.items():
        if key in _ECHOED and value and not isinstance(value, list):
            response[key] = request.get(key, None if key == "instructions" else value)
        else:
            response[key] = answer.restore(value, note=note and key == "output")
    return response


class ResponsesStream(Stream):
    """A field is (kind of event, key within the delta or None, its position)."""

    def __init__(self, dialect: Dialect, answer: Answer, request: Json) -> None:
        super().__init__(dialect, answer, request)
        self._latest: dict[Any, Json] = {}  # each open field's last delta event
        self._inserted = 0

    def restore(self, event: Event, data: bytes) -> list[Event]:
        message = orjson.loads(data)
        kind = message.get("type", "")
        stem, _, step = kind.rpartition(".")
        if step == "delta" and stem != "response.audio":
            unchanged = not self._feed(stem, message) and not self._inserted
            return [event if unchanged else self._event(message)]
        message = parse_exactly(data)
        self.ended, self.failed = kind in _LAST, kind in _LAST[2:]
        number = message.get("sequence_number")
        before = self._held(stem, message, number) if step == "done" or self.ended else []
        if isinstance(response := message.get("response"), dict):
            _restore_response(response, self.answer, self.request, note=self.ended)
        else:
            if "annotation" in message:
                text = self.answer.so_far(("response.output_text", None, _position(message)))
                self.answer.move_annotations([message["annotation"]], text)
            self._restore_fields(stem, message)
        return [*before, self._event(message)]

    def _restore_fields(self, stem: str, message: Json) -> None:
        """Reasoning is prose even when the answer is JSON."""
        if "text" in message and stem != "response.output_text":
            message["text"] = self.answer.restore(message["text"])
        else:
            self.answer.restore(message)

    def _feed(self, stem: str, message: Json) -> bool:
        """Says whether the delta changed."""
        form, delta, changed = self.answer.form(_FIELD_OF.get(stem, "")), message["delta"], False
        holder, keys = (delta, list(delta)) if isinstance(delta, dict) else (message, ["delta"])
        for key in keys:
            if isinstance(text := holder[key], str):
                field = stem, None if holder is message else key, _position(message)
                self._latest[field] = message
                holder[key] = self.answer.feed(field, text, form)
                changed |= holder[key] != text
        return changed

    def flush(self) -> list[Event]:
        self.ended = True
        return self._held("", {}, None)

    def _held(self, stem: str, closing: Json, number: Any) -> list[Event]:
        """Deltas for what is held back of the fields that this event closes."""
        events, position = [], _position(closing)
        for field in self.answer.open_fields():
            same_item = stem == "response.output_item" and field[2][0] == position[0]
            if not (self.ended or same_item or (field[0] == stem and field[2] == position)):
                continue
            last = self._latest.pop(field)
            if tail := self.answer.close(field, note=False):
                delta = {field[1]: tail} if field[1] else tail
                empty: Json = {"logprobs": []} if "logprobs" in last else {}
                events.append(
                    self._event(last | empty | {"delta": delta, "sequence_number": number})
                )
                self._inserted += 1
        return events

    def _event(self, message: Json) -> Event:
        if isinstance(number := message.get("sequence_number"), int):
            message = message | {"sequence_number": number + self._inserted}
        return Event(dumps(message), message.get("type", "").encode())


def _position(message: Json) -> tuple[Any, ...]:
    return tuple([message.get(key) for key in _POSITION])
