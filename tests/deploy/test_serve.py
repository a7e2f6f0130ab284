"""`allonym serve` as a process, on the embedded database."""

import asyncio
import json
import re
import signal
import sqlite3
from pathlib import Path
from urllib.request import Request, urlopen

import aiohttp
import pytest

from benchmarks.rig import traffic
from benchmarks.rig.client import Client, Endpoint, chat_request
from benchmarks.rig.installation import Installation
from benchmarks.rig.processes import Provider, status_of, wait_until
from tests.deploy.demo import check_demo, printed


@pytest.fixture(scope="module")
def provider(tmp_path_factory):
    with Provider(tmp_path_factory.mktemp("serve"), record=True) as provider:
        yield provider


@pytest.fixture(scope="module")
def installation(provider):
    installation = Installation(provider.log.parent, ALLONYM_METRICS_TOKEN="scraper")
    installation.configure(provider)
    return installation


@pytest.fixture(scope="module")
def first_start(installation):
    with installation.server("--demo", "--workers", "2") as server:
        yield server


@pytest.fixture
def endpoint(first_start):
    return Endpoint(first_start.port, printed(first_start, "API key"))


def running(pid):
    status = Path(f"/proc/{pid}/status")
    return status.exists() and "zombie" not in status.read_text()


def test_the_printed_curl_line_and_password_work(first_start, installation):
    check_demo(first_start)
    with sqlite3.connect(installation.folder / "data/allonym.sqlite3") as database:
        query = "SELECT entity_counts FROM inference_routing_log WHERE routed_provider = 'echo'"
        (counts,) = database.execute(query).fetchone()
    assert json.loads(counts) == {"PERSON": 1, "EMAIL_ADDRESS": 1}


def test_metrics_need_the_token_and_sum_over_the_workers(first_start, endpoint):
    async def call_on_many_connections():
        clients = [Client(endpoint) for _ in range(20)]
        await asyncio.gather(*(traffic.call(c, "instant", stream=False) for c in clients))
        for client in clients:
            client.close()

    def attempts():
        url = f"http://127.0.0.1:{endpoint.port}/metrics"
        text = urlopen(Request(url, headers={"Authorization": "Bearer scraper"})).read().decode()
        assert traffic.NAME not in text
        return re.findall(r'^allonym_attempts_total.*"completed".*"cloud".* (.*)', text, re.M)

    asyncio.run(call_on_many_connections())
    wait_until(lambda: attempts() == ["20.0"], "the count", 5)
    assert [attempts() for _ in range(10)] == [["20.0"]] * 10
    assert status_of(endpoint.port, "/metrics") == 401
    assert status_of(endpoint.port, "/healthz") == 200


def test_a_call_has_a_json_log_line_with_its_request_id(first_start, endpoint):
    async def call():
        client = Client(endpoint)
        await traffic.call(client, "instant", stream=False)
        client.close()
        return client.reply.headers[b"x-request-id"].decode()

    request_id = asyncio.run(call())
    wait_until(lambda: request_id in first_start.log.read_text(), "the line", 5)
    (line,) = [line for line in first_start.log.read_text().splitlines() if request_id in line]
    assert json.loads(line).items() >= {"outcome": "completed", "tenant": "demo"}.items()


def test_after_kill_9_no_process_is_left_and_every_sent_call_has_its_row(
    installation, provider, first_start, endpoint
):
    with installation.server("--demo") as server:
        assert "Password:" not in server.log.read_text()
        (worker,) = wait_for_children(server, 1)
        with traffic.Traffic([Endpoint(server.port, endpoint.key)]) as load:
            load.wait_for_answers()
            server.process.kill()
    wait_until(lambda: not running(worker), "the background worker to end", 10)
    counts = traffic.reckon(installation, provider)
    assert counts.sent > 0
    assert (counts.without_audit_row, counts.leaked, counts.values_in_logs) == (0, 0, 0)


def test_a_websocket_is_closed_after_sigterm_once_its_stream_has_ended(installation, endpoint):
    async def frames_across_the_signal(server):
        url, headers = f"http://127.0.0.1:{server.port}/ws/v1/chat", {"x-api-key": endpoint.key}
        request = {"type": "request", "body": chat_request("Hello", "pause-20", stream=True)}
        async with (
            aiohttp.ClientSession() as session,
            session.ws_connect(url, headers=headers) as busy,
            session.ws_connect(url, headers=headers) as idle,
        ):
            await busy.send_json(request | {"id": "early"})
            assert [(await busy.receive_json())["type"] for _ in "12"] == ["ready", "start"]
            server.process.terminate()
            assert [frame.json()["type"] async for frame in idle] == ["ready"]
            await busy.send_json(request | {"id": "late"})
            frames = [frame.json() async for frame in busy]
            assert idle.close_code == busy.close_code == 1012
            return [(f["id"], f["type"]) for f in frames if f["type"] != "chunk"]

    with installation.server() as server:
        frames = asyncio.run(frames_across_the_signal(server))
        assert frames == [("late", "error"), ("early", "done")]
        assert server.process.wait(20) == 0


def test_a_stream_finishes_after_sigterm_while_new_calls_are_turned_away(first_start, endpoint):
    async def stream_across_the_signal():
        client = Client(endpoint)
        call = asyncio.create_task(traffic.call(client, "pause-20", stream=True))
        while not (client.reply.first_text_seconds or call.done()):
            await asyncio.sleep(0.01)
        first_start.process.send_signal(signal.SIGTERM)
        await asyncio.to_thread(wait_until, lambda: not status_of(endpoint.port, "/healthz"), "it")
        assert not call.done()
        return await call

    children = first_start.children()
    assert asyncio.run(stream_across_the_signal()).outcome == traffic.ANSWERED
    assert first_start.process.wait(20) == 0
    wait_until(lambda: not any(map(running, children)), "the children to end", 10)


def wait_for_children(server, count):
    wait_until(lambda: len(server.children()) == count, "the background worker", 20)
    return server.children()
