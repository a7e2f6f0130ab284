"""A streamed chat through the relay without HTTP or a key, for the playground."""

import asyncio
from collections.abc import AsyncGenerator, Mapping, Sequence

import orjson

from allonym.relay.body import Json
from allonym.relay.call import relay
from allonym.relay.caller import Caller
from allonym.relay.dialects.base import Dialect
from allonym.relay.dialects.chat import DONE, Chat
from allonym.relay.dialects.messages import Messages
from allonym.relay.sse import Event
from anonymization.snapshots import Snapshot
from audit.actor import Actor


async def chat(snapshot: Snapshot, actor: Actor, model: str, text: str) -> AsyncGenerator[Json]:
    """Yields {"headers"}, then {"text"} as it arrives, or {"error"}. Closing it ends the call."""
    request = {"model": model, "stream": True, "messages": [{"role": "user", "content": text}]}
    dialect: Dialect = Chat()
    route, reply = snapshot.project.route(model), _Queued()
    if route and not any(dialect.speaks in target.provider.speaks for target in route.targets):
        dialect, request["max_tokens"] = Messages(), 1024
    call = asyncio.create_task(
        relay(dialect, Caller(snapshot, actor), orjson.dumps(request), reply)
    )
    try:
        while (item := await reply.items.get()) is not None:
            yield item
        await call
    finally:
        call.cancel()


class _Queued:
    def __init__(self) -> None:
        self.items: asyncio.Queue[Json | None] = asyncio.Queue(64)

    async def whole(self, status: int, headers: Mapping[str, str], body: bytes) -> None:
        await self.start(headers)
        await self.events([Event(body)], last=True)

    async def start(self, headers: Mapping[str, str]) -> None:
        await self.items.put({"headers": dict(headers)})

    async def events(self, events: Sequence[Event], *, last: bool = False) -> None:
        for chunk in (orjson.loads(e.data) for e in events if e.data and e.data != DONE):
            if error := chunk.get("error"):
                await self.items.put(
                    {"error": error if isinstance(error, dict) else {"message": error}}
                )
            if text := chunk.get("delta", {}).get("text"):
                await self.items.put({"text": text})
            for choice in chunk.get("choices") or ():
                if text := (choice.get("delta") or choice.get("message") or {}).get("content"):
                    await self.items.put({"text": text})
        if last:
            await self.items.put(None)
