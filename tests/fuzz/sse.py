"""However a stream is cut, the reader gives the events that the HTML standard's rules give."""

import re

from allonym.relay.sse import Event, EventReader
from tests.fuzz.inputs import cut

FRAGMENTS = [
    b"data:",
    b"data: ",
    b"data",
    b"event: ",
    b"id: ",
    b":",
    b"\n",
    b"\r",
    b"\r\n",
    b"\n\n",
]


def standard_events(stream: bytes) -> list[Event]:
    events, name, data = [], b"", []
    for line in re.split(rb"\r\n|\r|\n", stream)[:-1]:
        field, value = re.fullmatch(rb"([^:]*):? ?(.*)", line).groups()
        if not line:
            events += [Event(b"\n".join(data), name)] if data else []
            name, data = b"", []
        elif field == b"data":
            data.append(value)
        elif field == b"event":
            name = value
    return events


def read(chunks: list[bytes]) -> list[Event]:
    reader = EventReader()
    return [event for chunk in chunks for event in reader.feed(chunk)]


def check(data: bytes) -> None:
    stream = b"".join(FRAGMENTS[b % 10] if 128 <= b < 228 else bytes([b]) for b in data[8:])
    events = read(cut(stream, data[:8]))
    assert events == read([stream])
    assert [event for event in events if event.data is not None] == standard_events(stream)
    assert read([event.encode() for event in events]) == events
