"""/ws/v1/chat: several chat requests, and their chunks, over one socket."""

import asyncio
from collections.abc import Mapping, Sequence
from typing import Any

import orjson
from channels.consumer import get_handler_name
from channels.exceptions import StopConsumer
from channels.generic.websocket import AsyncWebsocketConsumer

from allonym import logs
from allonym.relay import body
from allonym.relay.call import refuse, relay
from allonym.relay.caller import Caller, authenticate, key_in
from allonym.relay.consumers import Message, address_of, headers_of
from allonym.relay.dialects.chat import DONE, Chat
from allonym.relay.errors import Refusal, invalid
from allonym.relay.sse import Event
from allonym.request_ids import new_request_id
from anonymization.engine.document import dumps

MOST_AT_ONCE = 32
_SECONDS_TO_AUTHENTICATE = 10
_LONGEST_ID = 128
_UNAUTHORIZED, _RESTARTING = 4401, 1012


class ChatSocket(AsyncWebsocketConsumer):  # type: ignore[misc]
    async def dispatch(self, message: Message) -> None:
        await getattr(self, get_handler_name(message))(message)

    async def connect(self) -> None:
        self._headers = headers_of(self.scope)
        self._calls: dict[str, asyncio.Task[None]] = {}
        self._known = self._draining = False
        self._closer = asyncio.create_task(self._close_if_unknown())
        if self.scope["query_string"]:
            await self.close()  # a key in a URL ends up in logs, so no query is taken
            return
        await self.accept()
        if key_in(self._headers):
            await self._authenticate()

    async def websocket_disconnect(self, message: Message) -> None:
        tasks = [self._closer, *self._calls.values()]
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)
        raise StopConsumer

    async def websocket_drain(self, message: Message) -> None:
        """The server is stopping. Requests that have begun may finish."""
        self._draining = True
        self._closer.cancel()
        self._closer = asyncio.create_task(self._close_when_idle())

    async def receive(self, text_data: str | None = None, bytes_data: bytes | None = None) -> None:
        raw, call_id = bytes_data or (text_data or "").encode(), None
        try:
            body.check_size(len(raw))
            frame = body.parse(raw)
            if frame.get("type") == "auth" and not self._known:
                self._headers["x-api-key"] = str(frame.get("key", ""))
                await self._authenticate()
            elif not self._known:
                await self._authenticate()
            else:
                call_id = _id_of(frame)
                await self._act(frame.get("type"), call_id, raw)
        except Refusal as refusal:
            await refuse(refusal, Chat(), None, _Frames(self, call_id))

    async def _act(self, kind: Any, call_id: str, raw: bytes) -> None:
        if kind == "cancel":
            if call := self._calls.pop(call_id, None):
                call.cancel()
                await asyncio.wait([call])
                await _Frames(self, call_id).send("cancelled")
        elif kind != "request":
            raise invalid("'type' must be 'request' or 'cancel'.")
        elif call_id in self._calls:
            raise invalid("A request with this 'id' is still running.")
        elif self._draining:
            raise Refusal("overloaded", "This server is stopping. Connect again.")
        elif len(self._calls) >= MOST_AT_ONCE:
            raise Refusal("overloaded", f"A socket runs {MOST_AT_ONCE} requests at once.")
        else:
            request = dumps(body.parse_exactly(raw).get("body"))
            self._calls[call_id] = asyncio.create_task(self._call(call_id, request))

    async def _call(self, call_id: str, request: bytes) -> None:
        frames = _Frames(self, call_id)
        logs.request_id.set(frames.request_id)
        try:
            caller = await self._caller(frames.request_id)  # anew, since a key can be revoked
        except Refusal as refusal:
            await refuse(refusal, Chat(), None, frames)
        else:
            await relay(Chat(), caller, request, frames)

    def finished(self, call_id: str | None) -> None:
        """Frees the id of the call that is running this."""
        if call_id is not None and self._calls.get(call_id) is asyncio.current_task():
            del self._calls[call_id]

    async def _caller(self, request_id: str) -> Caller:
        return await authenticate(self._headers, address_of(self.scope), request_id)

    async def _authenticate(self) -> None:
        frames = _Frames(self, None)
        try:
            await self._caller(frames.request_id)
        except Refusal as refusal:
            await refuse(refusal, Chat(), None, frames)
            await self.close(_UNAUTHORIZED)
        else:
            self._known = True
            await frames.send("ready")

    async def _close_if_unknown(self) -> None:
        await asyncio.sleep(_SECONDS_TO_AUTHENTICATE)
        if not self._known:
            await self.close(_UNAUTHORIZED)

    async def _close_when_idle(self) -> None:
        if self._calls:
            await asyncio.wait(self._calls.values())
        await self.close(_RESTARTING)


def _id_of(frame: body.Json) -> str:
    call_id = frame.get("id")
    if not (isinstance(call_id, str) and 0 < len(call_id) <= _LONGEST_ID):
        raise invalid(f"'id' must be a string of up to {_LONGEST_ID} characters.")
    return call_id


class _Frames:
    """One request's reply."""

    def __init__(self, socket: ChatSocket, call_id: str | None) -> None:
        self._socket, self._id = socket, call_id
        self.request_id = new_request_id()

    async def send(self, kind: str, **fields: object) -> None:
        frame = orjson.dumps({"type": kind, "id": self._id, **fields})
        try:
            await self._socket.send(text_data=frame.decode())
        except (OSError, RuntimeError):  # the client has gone, and its calls are being cancelled
            return

    async def whole(self, status: int, headers: Mapping[str, str], body: bytes) -> None:
        self._socket.finished(self._id)
        kind, described = "response" if status == 200 else "error", self._described(headers)
        await self.send(kind, status=status, headers=described, data=orjson.Fragment(body))

    async def start(self, headers: Mapping[str, str]) -> None:
        await self.send("start", headers=self._described(headers))

    async def events(self, events: Sequence[Event], *, last: bool = False) -> None:
        chunks = [
            orjson.Fragment(event.data) for event in events if event.data and event.data != DONE
        ]
        failure = chunks.pop() if last and events[-1].data != DONE else None
        for chunk in chunks:
            await self.send("chunk", data=chunk)
        if last:
            self._socket.finished(self._id)
            await (self.send("error", data=failure) if failure else self.send("done"))

    def _described(self, headers: Mapping[str, str]) -> dict[str, str]:
        return {**headers, "x-request-id": self.request_id}


class NoSocket(AsyncWebsocketConsumer):  # type: ignore[misc]
    async def connect(self) -> None:
        await self.close()
