"""The HTTP endpoints, as Channels consumers."""

import asyncio
import time
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import orjson
from channels.consumer import get_handler_name
from channels.exceptions import StopConsumer
from channels.generic.http import AsyncHttpConsumer

from allonym import logs
from allonym.relay import body, limits, pool
from allonym.relay.call import refuse, relay
from allonym.relay.caller import Caller, authenticate
from allonym.relay.dialects.base import Dialect
from allonym.relay.dialects.chat import Chat
from allonym.relay.errors import Refusal, invalid
from allonym.relay.sse import Event
from allonym.relay.trail import Trail, findings_of
from allonym.request_ids import new_request_id
from tenants import tiers

Message = dict[str, Any]

_STREAM_HEADERS = {
    "content-type": "text/event-stream; charset=utf-8",
    "x-accel-buffering": "no",  # or nginx would hold the stream back
}


def headers_of(scope: Message) -> dict[str, str]:
    headers: dict[str, str] = {}
    for raw_name, raw_value in scope["headers"]:
        name, value = raw_name.decode("latin-1"), raw_value.decode(errors="replace")
        headers[name] = f"{headers[name]},{value}" if name in headers else value
    return headers


def address_of(scope: Message) -> str:
    return str((scope.get("client") or [""])[0])


class Endpoint(AsyncHttpConsumer):  # type: ignore[misc]
    """Unlike the stock consumer, it limits the body and notices a client that hangs up."""

    method = "POST"

    def __init__(self, dialect: Dialect | None = None) -> None:
        super().__init__()
        self.dialect = dialect or Chat()
        self._request_id = new_request_id()
        self._task: asyncio.Task[None] | None = None
        self._received = asyncio.Event()
        self._chunks: list[bytes] = []
        self._size = 0
        self._answered = False

    async def serve(self, caller: Caller, raw: bytes) -> None:
        raise NotImplementedError

    async def dispatch(self, message: Message) -> None:
        # Channels' own would queue every message of every consumer on one database thread.
        await getattr(self, get_handler_name(message))(message)

    async def http_request(self, message: Message) -> None:
        self._task = self._task or asyncio.create_task(self._handle())
        self._size += len(chunk := message.get("body", b""))
        if fits := body.fits(self._size):
            self._chunks.append(chunk)
        if not (fits and message.get("more_body")):
            self._received.set()

    async def http_disconnect(self, message: Message) -> None:
        if self._task:
            if not self._answered:
                self._task.cancel()
            await asyncio.wait([self._task])
        raise StopConsumer

    async def _handle(self) -> None:
        logs.request_id.set(self._request_id)
        caller = None
        try:
            self.check_route()
            headers = headers_of(self.scope)
            caller = await authenticate(headers, address_of(self.scope), self._request_id)
            body.check_size(int(headers.get("content-length", 0)))
            await self._received.wait()
            body.check_size(self._size)
            raw, self._chunks = b"".join(self._chunks), []
            await self.serve(caller, raw)
        except Exception as error:
            trail = Trail(caller, self.dialect.name) if caller else None
            await refuse(error, self.dialect, trail, self)

    def check_route(self) -> None:
        if self.scope["method"] != self.method:
            message = f"This endpoint takes {self.method}."
            raise Refusal("method_not_allowed", message, headers={"allow": self.method})

    async def whole(self, status: int, headers: Mapping[str, str], body: bytes) -> None:
        described = {"content-type": "application/json", "content-length": str(len(body))}
        self._answered = True
        await self.send_response(status, body, headers=self._encoded({**headers, **described}))

    async def start(self, headers: Mapping[str, str]) -> None:
        await self.send_headers(headers=self._encoded({**headers, **_STREAM_HEADERS}))

    async def events(self, events: Sequence[Event], *, last: bool = False) -> None:
        self._answered = last
        await self.send_body(b"".join([event.encode() for event in events]), more_body=not last)

    def _encoded(self, headers: Mapping[str, str]) -> list[tuple[bytes, bytes]]:
        always = {"x-request-id": self._request_id, "cache-control": "no-store"}
        return [(k.encode(), v.encode(errors="replace")) for k, v in {**headers, **always}.items()]


class Relay(Endpoint):
    async def serve(self, caller: Caller, raw: bytes) -> None:
        deployment = self.scope["url_route"]["kwargs"].get("deployment", "")
        await relay(self.dialect, caller, raw, self, deployment)


class Models(Endpoint):
    method = "GET"

    async def serve(self, caller: Caller, raw: bytes) -> None:
        """In OpenAI's shape and Anthropic's at once."""
        project = caller.snapshot.project
        floor, names = tiers.floor_in_force(project), []
        for name in dict.fromkeys(route.name for route in project.routes if "*" not in route.name):
            route = project.route(name)
            if route and tiers.within(project, route.targets, floor):
                names.append(name)
        openai = {"object": "model", "created": 0, "owned_by": "allonym"}
        anthropic = {"type": "model", "created_at": "1970-01-01T00:00:00Z"}
        data = [{"id": name, "display_name": name, **openai, **anthropic} for name in names]
        await self.whole(200, {}, orjson.dumps({"object": "list", "data": data, "has_more": False}))


class Detect(Endpoint):
    async def serve(self, caller: Caller, raw: bytes) -> None:
        snapshot, trail = caller.snapshot, Trail(caller, "detect")
        try:
            await limits.admit(snapshot)
            if not isinstance(text := body.parse(raw).get("text"), str):
                raise invalid("'text' must be a string.")
            started = time.perf_counter()
            finds = await pool.run(partial(snapshot.engine.detect, text), len(raw))
            trail.masked, trail.findings = (
                True,
                findings_of([finds], ["text"], snapshot.policy, started),
            )
            await trail.served("text.detect")
        except Exception as error:
            return await refuse(error, self.dialect, trail, self)
        entities = [
            {"start": f.start, "end": f.end, "type": f.type, "score": f.score} for f in finds
        ]
        return await self.whole(200, {}, orjson.dumps({"entities": entities}))


class NotFound(Endpoint):
    def check_route(self) -> None:
        raise Refusal("not_found", "No such endpoint. Nothing is forwarded unread.")
