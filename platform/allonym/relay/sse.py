"""Server-sent events, read from bytes that are cut anywhere."""

from codecs import BOM_UTF8
from typing import NamedTuple

LARGEST_EVENT = 32 << 20


class Event(NamedTuple):
    data: bytes | None  # None: a comment, which keeps the connection alive
    name: bytes = b""

    def encode(self) -> bytes:
        if self.data is None:
            return b":" + self.name + b"\n\n"
        data = b"data: " + self.data.replace(b"\n", b"\ndata: ") + b"\n\n"
        return b"event: " + self.name + b"\n" + data if self.name else data


class EventReader:
    def __init__(self) -> None:
        self._partial: list[bytes] = []
        self._after_return = False
        self._name = b""
        self._data: list[bytes] = []
        self._size = 0

    def feed(self, chunk: bytes) -> list[Event]:
        """The events that this chunk completes. Raises ValueError for one that never ends."""
        if not chunk:
            return []
        halved = self._after_return and chunk.startswith(b"\n")
        self._after_return = chunk.endswith(b"\r")
        lines = chunk[halved:].splitlines()
        rest = lines.pop() if not chunk.endswith((b"\n", b"\r")) else b""
        if lines and self._partial:
            lines[0] = b"".join([*self._partial, lines[0]])
            self._partial.clear()
        if rest:
            self._partial.append(rest)
        events = [event for line in lines if (event := self._line(line))]
        self._size = 0 if events else self._size + len(chunk)
        if self._size > LARGEST_EVENT:
            raise ValueError("An event is too large.")
        return events

    def _line(self, line: bytes) -> Event | None:
        name, _, value = line.removeprefix(BOM_UTF8).partition(b":")
        if name == b"data":
            self._data.append(value.removeprefix(b" "))
        elif not line:
            event = Event(b"\n".join(self._data), self._name) if self._data else None
            self._name, self._data = b"", []
            return event
        elif name == b"event":
            self._name = value.removeprefix(b" ")
        elif not name:
            return Event(None, value)
        return None
