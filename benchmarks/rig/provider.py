"""A provider that costs next to nothing: `python -m benchmarks.rig.provider PORT [LOG]`.

It answers with the start of the last message, so placeholders come back to be restored. A model
named `pause-N` waits N ms between chunks. With LOG, each request's body is appended to it before
the answer starts.
"""

import asyncio
import contextlib
import os
import sys
from collections.abc import Iterator
from typing import Any

import httptools
import orjson
import uvloop

CHUNKS = 135
CHUNK_LENGTH = 4
FILLER = " That is all there is to say on it." * 16
TOKENS = {"input_tokens": 100, "output_tokens": CHUNKS}
CHAT = {"id": "chatcmpl-1", "created": 1, "model": "instant"}
CHAT_TOKENS = {"prompt_tokens": 100, "completion_tokens": CHUNKS, "total_tokens": 100 + CHUNKS}
STREAM_HEAD = (
    b"HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\ntransfer-encoding: chunked\r\n\r\n"
)
WHOLE = b"HTTP/1.1 200 OK\r\ncontent-type: application/json\r\ncontent-length: %d\r\n\r\n%b"

Json = dict[str, Any]


def answer_to(request: Json) -> str:
    said = request["messages"][-1]["content"] if "messages" in request else request["input"]
    return ((said[:400] if isinstance(said, str) else "") + FILLER)[: CHUNKS * CHUNK_LENGTH]


def pieces(text: str) -> list[str]:
    return [text[start : start + CHUNK_LENGTH] for start in range(0, len(text), CHUNK_LENGTH)]


def event(kind: str, **fields: object) -> bytes:
    return b"event: %b\ndata: %b\n\n" % (kind.encode(), orjson.dumps({"type": kind, **fields}))


def chat(text: str) -> Json:
    choice = {
        "index": 0,
        "message": {"role": "assistant", "content": text},
        "finish_reason": "stop",
    }
    return CHAT | {"object": "chat.completion", "choices": [choice], "usage": CHAT_TOKENS}


def chat_chunk(delta: Json, finish: str | None = None) -> bytes:
    choice = {"index": 0, "delta": delta, "finish_reason": finish}
    chunk = CHAT | {"object": "chat.completion.chunk", "choices": [choice]}
    return b"data: %b\n\n" % orjson.dumps(chunk)


def chat_events(text: str) -> Iterator[bytes]:
    first, *rest = pieces(text)
    yield chat_chunk({"role": "assistant", "content": first})
    template = chat_chunk({"content": "%b"}).replace(b'"%b"', b"%b")
    for piece in rest:
        yield template % orjson.dumps(piece)
    yield chat_chunk({}, "stop") + b"data: [DONE]\n\n"


def message(text: str) -> Json:
    head = {"id": "msg_1", "type": "message", "role": "assistant", "model": "instant"}
    content = [{"type": "text", "text": text}] if text else []
    return head | {"content": content, "stop_reason": "end_turn" if text else None, "usage": TOKENS}


def message_events(text: str) -> Iterator[bytes]:
    yield event("message_start", message=message(""))
    yield event("content_block_start", index=0, content_block={"type": "text", "text": ""})
    for piece in pieces(text):
        yield event("content_block_delta", index=0, delta={"type": "text_delta", "text": piece})
    yield event("content_block_stop", index=0)
    yield event("message_delta", delta={"stop_reason": "end_turn"}, usage=TOKENS)
    yield event("message_stop")


def response(text: str) -> Json:
    part = {"type": "output_text", "text": text, "annotations": []}
    item = {"id": "msg_1", "type": "message", "role": "assistant", "content": [part]}
    head = {"id": "resp_1", "object": "response", "model": "instant", "usage": TOKENS}
    return head | {"status": "completed", "output": [item]}


def response_events(text: str) -> Iterator[bytes]:
    done = response(text)
    item = done["output"][0]
    place = {"item_id": "msg_1", "output_index": 0, "content_index": 0}
    events: list[tuple[str, Json]] = [
        ("created", {"response": done | {"status": "in_progress", "output": []}}),
        ("output_item.added", {"output_index": 0, "item": item | {"content": []}}),
        ("content_part.added", place | {"part": item["content"][0] | {"text": ""}}),
        *(("output_text.delta", place | {"delta": piece}) for piece in pieces(text)),
        ("output_text.done", place | {"text": text}),
        ("content_part.done", place | {"part": item["content"][0]}),
        ("output_item.done", {"output_index": 0, "item": item}),
        ("completed", {"response": done}),
    ]
    for number, (kind, fields) in enumerate(events):
        yield event(f"response.{kind}", sequence_number=number, **fields)


def embeddings(text: str) -> Json:
    vector = {"object": "embedding", "index": 0, "embedding": [0.03125] * 1536}
    return {"object": "list", "model": "instant", "data": [vector], "usage": {"prompt_tokens": 100}}


DIALECTS: dict[bytes, tuple[Any, Any]] = {
    b"completions": (chat, chat_events),
    b"messages": (message, message_events),
    b"responses": (response, response_events),
    b"embeddings": (embeddings, None),
}


class Provider(asyncio.Protocol):
    def __init__(self, log: int | None) -> None:
        self.log = log
        self.parser = httptools.HttpRequestParser(self)
        self.path = b""
        self.body: list[bytes] = []

    def connection_made(self, transport: Any) -> None:
        self.transport = transport

    def data_received(self, data: bytes) -> None:
        self.parser.feed_data(data)

    def on_url(self, url: bytes) -> None:
        self.path += url

    def on_body(self, body: bytes) -> None:
        self.body.append(body)

    def on_message_complete(self) -> None:
        body, self.body = b"".join(self.body), []
        path, self.path = self.path, b""
        if not body:
            self.transport.write(WHOLE % (2, b"{}"))
            return
        if self.log:
            os.write(self.log, body + b"\n")
        request = orjson.loads(body)
        whole, events = DIALECTS[path.partition(b"?")[0].rpartition(b"/")[2]]
        if request.get("stream"):
            self.transport.write(STREAM_HEAD)
            pause = int(request["model"].partition("pause-")[2] or 0) / 1000
            self.stream(events(answer_to(request)), pause)
        else:
            answer = orjson.dumps(whole(answer_to(request)))
            self.transport.write(WHOLE % (len(answer), answer))

    def stream(self, events: Iterator[bytes], pause: float) -> None:
        if self.transport.is_closing():
            return
        for data in events:
            self.transport.write(b"%x\r\n%b\r\n" % (len(data), data))
            if pause:
                asyncio.get_running_loop().call_later(pause, self.stream, events, pause)
                return
        self.transport.write(b"0\r\n\r\n")


async def serve(port: str, log_path: str = "") -> None:
    log = os.open(log_path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600) if log_path else None
    loop = asyncio.get_running_loop()
    server = await loop.create_server(lambda: Provider(log), "127.0.0.1", int(port), backlog=4096)
    await server.serve_forever()


if __name__ == "__main__":
    with contextlib.suppress(KeyboardInterrupt):
        uvloop.run(serve(*sys.argv[1:]))
