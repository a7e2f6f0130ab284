"""A provider on loopback that speaks every dialect and records what it receives."""

import asyncio
import json
import re
import threading
import uuid
from dataclasses import dataclass, field

import pytest
from aiohttp import web

from tests import wire

SPEAKS = ["chat", "responses", "embeddings", "messages"]


@dataclass
class Received:
    path: str
    query: dict
    headers: dict
    raw: bytes

    @property
    def body(self):
        return json.loads(self.raw)

    @property
    def text(self):
        """The body with every level of JSON's \\u escapes undone, for looking for a value."""
        return re.sub(r"\\+u([0-9a-f]{4})", lambda m: chr(int(m[1], 16)), self.raw.decode())


@dataclass
class Provider:
    """Answers from `script`, then by echoing the last turn.

    An item of the script is a wire.Say, a function of the request's body that gives one, or an
    async aiohttp handler.
    """

    url: str
    received: list = field(default_factory=list)
    script: list = field(default_factory=list)

    def config(self, name="cloud", tier=4, **fields):
        return {"name": name, "base_url": self.url, "tier": tier, "speaks": SPEAKS, **fields}

    @property
    def last(self):
        return self.received[-1]

    @property
    def everything(self):
        return "\n".join(f"{r.path} {r.query} {r.headers} {r.text}" for r in self.received)

    async def handle(self, request):
        path = request.match_info["path"]
        seen = Received(path, dict(request.query), dict(request.headers), await request.read())
        self.received.append(seen)
        say = self.script.pop(0) if self.script else wire.echo
        if asyncio.iscoroutinefunction(say):
            return await say(request)
        if path in wire.PLAIN:
            return web.json_response(wire.PLAIN[path](seen.body))
        say = say(seen.body) if callable(say) else say
        whole, events = wire.DIALECTS[path](say, seen.body)
        if not seen.body.get("stream"):
            return web.json_response(whole)
        response = await open_stream(request)
        await response.write(b"".join(events))
        return response


async def open_stream(request, **headers):
    response = web.StreamResponse(headers={"content-type": "text/event-stream", **headers})
    await response.prepare(request)
    return response


@pytest.fixture(scope="session")
def new_provider():
    """Makes providers, each under a path of its own on one server."""
    providers, loop = {}, asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()

    async def handle(request):
        return await providers[request.match_info["name"]].handle(request)

    async def start():
        app = web.Application(client_max_size=64 << 20)
        app.router.add_route("*", "/{name}/v1/{path:.*}", handle)
        runner = web.AppRunner(
            app, access_log=None, handler_cancellation=True, shutdown_timeout=0.1
        )
        await runner.setup()
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        return runner

    runner = asyncio.run_coroutine_threadsafe(start(), loop).result()

    def new():
        name = uuid.uuid4().hex
        providers[name] = Provider(f"http://127.0.0.1:{runner.addresses[0][1]}/{name}/v1")
        return providers[name]

    yield new
    asyncio.run_coroutine_threadsafe(runner.cleanup(), loop).result()
    loop.call_soon_threadsafe(loop.stop)


@pytest.fixture
def provider(new_provider):
    return new_provider()
