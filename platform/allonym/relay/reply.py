"""Where an answer goes: an HTTP response, a WebSocket or the playground."""

from collections.abc import Mapping, Sequence
from typing import Protocol

from allonym.relay.sse import Event


class Reply(Protocol):
    """A call ends in one `whole`, or in `start` and then `events` until the last."""

    async def whole(self, status: int, headers: Mapping[str, str], body: bytes) -> None: ...

    async def start(self, headers: Mapping[str, str]) -> None: ...

    async def events(self, events: Sequence[Event], *, last: bool = False) -> None:
        """Waits while the client is slow, which in turn slows the provider."""
