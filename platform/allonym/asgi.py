"""The ASGI application: the relay's consumers in front of Django."""

import os
from collections.abc import Awaitable, Callable
from typing import Any

import django
from channels.routing import ProtocolTypeRouter

from allonym import spool

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "allonym.settings")
django.setup(set_prefix=False)
_django = spool.Handler()

from allonym import readiness  # noqa: E402  (these import models, so Django is set up first)
from allonym.relay.routing import http_router, websocket_router  # noqa: E402

Message = dict[str, Any]


async def lifespan(
    scope: Message,
    receive: Callable[[], Awaitable[Message]],
    send: Callable[[Message], Awaitable[None]],
) -> None:
    await receive()
    try:
        await readiness.start()
    except Exception as error:
        return await send({"type": "lifespan.startup.failed", "message": str(error)})
    await send({"type": "lifespan.startup.complete"})
    await receive()
    await readiness.stop()
    return await send({"type": "lifespan.shutdown.complete"})


application = ProtocolTypeRouter(
    {"http": http_router(_django), "websocket": websocket_router(), "lifespan": lifespan}
)
