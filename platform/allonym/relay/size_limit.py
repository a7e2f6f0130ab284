"""Django would spool a body of any size to disk before a view could refuse it."""

from collections.abc import Awaitable, Callable
from typing import Any

from allonym.relay.dialects.chat import Chat
from allonym.relay.errors import too_large
from allonym.request_ids import new_request_id
from anonymization.engine.document import dumps

Message = dict[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]
Application = Callable[[Message, Receive, Send], Awaitable[None]]


def limited(application: Application, limit: Callable[[], int]) -> Any:
    async def guarded(scope: Message, receive: Receive, send: Send) -> None:
        stated, received = int(dict(scope["headers"]).get(b"content-length", 0)), 0

        async def counted() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if max(stated, received) <= limit():
                return message
            headers = [
                (b"content-type", b"application/json"),
                (b"x-request-id", new_request_id().encode()),
            ]
            await send({"type": "http.response.start", "status": 413, "headers": headers})
            await send(
                {"type": "http.response.body", "body": dumps(Chat().error(too_large(limit())))}
            )
            return {"type": "http.disconnect"}

        await application(scope, counted, send)

    return guarded
