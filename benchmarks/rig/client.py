"""An HTTP client for loopback, light enough to share its cores with what it measures."""

import asyncio
import re
from dataclasses import dataclass, field
from time import perf_counter
from typing import Any

import httptools
import orjson

CHAT = "/v1/chat/completions"
TEXT = re.compile(rb'"content": ?"[^"]')


@dataclass(frozen=True)
class Endpoint:
    port: int
    key: str = ""


@dataclass
class Reply:
    status: int = 0
    headers: dict[bytes, bytes] = field(default_factory=dict)
    chunks: list[bytes] = field(default_factory=list)
    started: float = field(default_factory=perf_counter)
    first_text_seconds: float = 0
    seconds: float = 0

    @property
    def body(self) -> bytes:
        return b"".join(self.chunks)

    def json(self) -> Any:
        return orjson.loads(self.body)

    def chat_text(self) -> str:
        if not self.body.startswith(b"data:"):
            return str(self.json()["choices"][0]["message"]["content"])
        events = (orjson.loads(line[5:]) for line in self.body.split(b"\n") if b"{" in line[:7])
        deltas = (choice["delta"] for event in events for choice in event.get("choices", ()))
        return "".join(delta.get("content") or "" for delta in deltas)

    def require_success(self) -> "Reply":
        """A failed call is quick, and must not pass for speed."""
        if self.status != 200 or b'{"error"' in self.chunks[-1]:
            raise RuntimeError(f"The call failed: {self.status} {self.body[-400:]!r}")
        return self


class Client(asyncio.Protocol):
    """One kept connection, with one request at a time. It connects again when that closes."""

    def __init__(self, endpoint: Endpoint, patience_seconds: float = 180) -> None:
        self._patience_seconds = patience_seconds
        self.endpoint = endpoint
        self.reply = Reply()
        self._transport: asyncio.Transport | None = None

    async def post(self, path: str, document: object, headers: str = "") -> Reply:
        headers += f"authorization: Bearer {self.endpoint.key}\r\n"
        headers += "content-type: application/json\r\n"
        return await self.request("POST", path, orjson.dumps(document), headers)

    async def chat(self, prompt: str, model: str = "instant", **fields: object) -> Reply:
        return (await self.post(CHAT, chat_request(prompt, model, **fields))).require_success()

    async def request(self, method: str, path: str, body: bytes = b"", headers: str = "") -> Reply:
        loop = asyncio.get_running_loop()
        if self._transport is None or self._transport.is_closing():
            await self._connect()
        assert self._transport
        head = (
            f"{method} {path} HTTP/1.1\r\nhost: 127.0.0.1:{self.endpoint.port}\r\n"
            f"{headers}content-length: {len(body)}\r\n\r\n"
        )
        self._answered = loop.create_future()
        self.reply = Reply()
        self._transport.writelines((head.encode(), body))
        try:
            async with asyncio.timeout(self._patience_seconds):
                await self._answered
        except BaseException:
            self.close()
            raise
        if not self._keep_alive:
            self.close()
        return self.reply

    def close(self) -> None:
        if self._transport:
            self._transport.set_protocol(asyncio.Protocol())
            self._transport.abort()
            self._transport = None

    async def _connect(self) -> None:
        self._parser = httptools.HttpResponseParser(self)
        loop = asyncio.get_running_loop()
        self._transport, _ = await loop.create_connection(
            lambda: self, "127.0.0.1", self.endpoint.port
        )

    def data_received(self, data: bytes) -> None:
        self._parser.feed_data(data)

    def connection_lost(self, error: Exception | None) -> None:
        self._transport = None
        if hasattr(self, "_answered") and not self._answered.done():
            self._answered.set_exception(ConnectionResetError())

    def on_header(self, name: bytes, value: bytes) -> None:
        self.reply.headers[name.lower()] = value

    def on_headers_complete(self) -> None:
        self.reply.status = self._parser.get_status_code()
        self._keep_alive = self._parser.should_keep_alive()

    def on_body(self, data: bytes) -> None:
        reply = self.reply
        reply.chunks.append(data)
        if not reply.first_text_seconds and TEXT.search(data):
            reply.first_text_seconds = perf_counter() - reply.started

    def on_message_complete(self) -> None:
        self.reply.seconds = perf_counter() - self.reply.started
        if not self._answered.done():
            self._answered.set_result(None)


def chat_request(prompt: str, model: str = "instant", **fields: object) -> dict[str, object]:
    return {"model": model, "messages": [{"role": "user", "content": prompt}], **fields}
