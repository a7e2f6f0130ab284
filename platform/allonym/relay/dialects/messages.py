"""Anthropic's Messages."""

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
from allonym.relay.errors import Refusal
from allonym.relay.signed import is_signed
from allonym.relay.sse import Event
from anonymization.engine.document import dumps

_STREAMED = {"text_delta": "text", "input_json_delta": "partial_json"}


class Messages(Dialect):
    name = speaks = "messages"
    path = "/messages"
    preamble = "tools", "system"
    auth = "x-api-key", ""
    feature_headers = {"anthropic-version": "2023-06-01", "anthropic-beta": ""}

    def state(self, body: Json, *, remembers: bool, named: bool) -> State:
        """What the provider keeps or seals holds placeholders whose numbers need a thread."""
        if body.get("thread") and not named:
            raise kept_by_provider("thread", "name a thread in X-Allonym-Thread")
        for position, turn in enumerate([] if named else body["messages"]):
            for block in turn["content"] if isinstance(turn.get("content"), list) else ():
                if (
                    isinstance(block, dict)
                    and block.get("type") == "compaction"
                    and is_signed(block)
                ):
                    raise kept_by_provider(
                        f"messages[{position}]", "name a thread in X-Allonym-Thread"
                    )
        return State()

    def wants_json(self, body: Json) -> bool:
        config = body.get("output_config")
        wanted = config.get("format") if isinstance(config, dict) else None
        return is_json_format(wanted or body.get("output_format"))

    def instruct(self, body: Json, sentence: str) -> None:
        body["system"] = with_sentence(body.get("system"), sentence)

    def restore(self, body: Json, answer: Answer, request: Json) -> Json:
        return {key: answer.restore(value, note=key == "content") for key, value in body.items()}

    def stream(self, answer: Answer, request: Json) -> Stream:
        return MessagesStream(self, answer, request)

    def error(self, refusal: Refusal) -> Json:
        return {"type": "error", **super().error(refusal)}

    def error_event(self, refusal: Refusal) -> Event:
        return super().error_event(refusal)._replace(name=b"error")


class CountTokens(Messages):
    name = "count_tokens"
    path = "/messages/count_tokens"


class MessagesStream(Stream):
    """A field is (block, kind of delta). Thinking is signed, so it keeps its placeholders."""

    def __init__(self, dialect: Dialect, answer: Answer, request: Json) -> None:
        super().__init__(dialect, answer, request)
        self._thinking: dict[int, list[str]] = {}

    def restore(self, event: Event, data: bytes) -> list[Event]:
        message = orjson.loads(data)
        kind, index, before = message.get("type"), message.get("index"), []
        if kind == "content_block_delta" and message["delta"].get("type") in _STREAMED:
            delta = message["delta"]
            key = _STREAMED[delta["type"]]
            text = delta[key]
            delta[key] = self.answer.feed((index, delta["type"]), text, self.answer.form(key))
            return [event if delta[key] == text else Event(orjson.dumps(message), event.name)]
        if kind == "content_block_delta" and "thinking" in message["delta"]:
            self._thinking.setdefault(index, []).append(message["delta"]["thinking"])
            return [event]
        message = parse_exactly(data)
        if kind == "content_block_start":
            self._start(index, message["content_block"])
            return [Event(dumps(message), event.name)]
        if kind == "content_block_stop":
            before = self._held(index)
        elif kind in ("message_delta", "message_stop", "error"):
            before = self.flush()
            self.ended, self.failed = kind != "message_delta", kind == "error"
        self.answer.count(message.get("usage") or message.get("message", {}).get("usage"))
        self.answer.restore(message, note=kind == "content_block_delta")
        return [*before, Event(dumps(message), event.name)]

    def _start(self, index: int, block: Json) -> None:
        if block.get("type") == "thinking":
            self._thinking[index] = [block.get("thinking", "")]
        elif block.get("type") == "text" and (text := block.get("text")):
            block["text"] = self.answer.feed((index, "text_delta"), text, self.answer.form("text"))
        else:
            self.answer.restore(block, note=True)

    def flush(self) -> list[Event]:
        blocks = dict.fromkeys(
            [*(field[0] for field in self.answer.open_fields()), *self._thinking]
        )
        return [event for index in blocks for event in self._held(index)]

    def _held(self, index: int) -> list[Event]:
        if index in self._thinking:
            self.answer.note_signed("".join(self._thinking.pop(index)))
        events = []
        for block, kind in self.answer.open_fields():
            if block == index and (tail := self.answer.close((block, kind))):
                delta = {"type": kind, _STREAMED[kind]: tail}
                message = {"type": "content_block_delta", "index": index, "delta": delta}
                events.append(Event(orjson.dumps(message), b"content_block_delta"))
        return events
