import asyncio
import json
import threading

import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from tests.provider import open_stream
from tests.wire import chat_chunk


def socket_of(gateway, query="", **headers):
    url = f"{gateway.server.replace('http', 'ws')}/ws/v1/chat{query}"
    return connect(url, additional_headers=headers, proxy=None)


def ask(socket, call_id, text, **fields):
    body = {"model": "smart", "stream": True, "messages": [{"role": "user", "content": text}]}
    socket.send(json.dumps({"type": "request", "id": call_id, "body": body | fields}))


def frames_until(socket, kind):
    frames = [json.loads(socket.recv(10))]
    while frames[-1]["type"] != kind:
        frames.append(json.loads(socket.recv(10)))
    return frames


def test_requests_share_a_socket_and_one_can_be_cancelled(gateway, provider):
    cancelled = threading.Event()

    async def stalling(request):
        await (await open_stream(request)).write(chat_chunk({"content": "Wait"}))
        try:
            await asyncio.Event().wait()
        finally:
            cancelled.set()

    provider.script.append(stalling)
    with socket_of(gateway, authorization=f"Bearer {gateway.key}") as socket:
        ask(socket, "slow", "Take your time")
        frames_until(socket, "chunk")
        ask(socket, "quick", "I am Wren Halloway")
        start, *chunks, done = frames_until(socket, "done")
        assert {frame["id"] for frame in (start, *chunks, done)} == {"quick"}
        deltas = [chunk["data"]["choices"][0]["delta"] for chunk in chunks]
        assert "".join(delta.get("content", "") for delta in deltas) == "I am Wren Halloway"
        assert start["headers"]["x-allonym-anonymized"] == "true"
        socket.send(json.dumps({"type": "cancel", "id": "slow"}))
        assert frames_until(socket, "cancelled") == [{"type": "cancelled", "id": "slow"}]
    assert cancelled.wait(10) and "Halloway" not in provider.everything
    assert [row.outcome for row in gateway.routing()] == ["completed", "client_disconnected"]


def test_a_browser_sends_its_key_first_and_errors_leave_the_socket_open(gateway):
    with socket_of(gateway) as socket:
        socket.send(json.dumps({"type": "auth", "key": gateway.key}))
        frames_until(socket, "ready")
        socket.send("{not json")
        assert frames_until(socket, "error")[0]["data"]["error"]["code"] == "invalid_request"
        ask(socket, "a", "Hi", model="unknown")
        assert frames_until(socket, "error")[0]["status"] == 404
        ask(socket, "a", "Hi", stream=False)
        assert (
            frames_until(socket, "response")[0]["data"]["choices"][0]["message"]["content"] == "Hi"
        )


def test_no_request_runs_without_a_key_and_none_is_taken_from_the_url(gateway, provider):
    with pytest.raises(InvalidStatus):
        socket_of(gateway, f"?key={gateway.key}").recv(10)
    with socket_of(gateway) as socket:
        ask(socket, "a", "Hi")
        assert frames_until(socket, "error")[0]["status"] == 401
        with pytest.raises(ConnectionClosed):
            socket.recv(10)
    assert not provider.received
