"""Bad input and failing parts: the contract's error, no value quoted, and nothing sent."""

import asyncio
import json
import logging
import threading
from concurrent.futures import Future, ThreadPoolExecutor

import pytest

from allonym.logs import JsonFormatter
from allonym.relay import pool
from allonym.relay.errors import Refusal
from audit import writer
from tests.engine.stubs import Stub
from tests.relay.clients import ERRORS, code_of

VALUE = "sunniva.holt@example.com"
TURNS = [{"role": "user", "content": VALUE}]
GOOD = {"model": "smart", "messages": TURNS}


@pytest.fixture(autouse=True)
def nothing_sent_or_logged(provider, caplog):
    caplog.set_level(logging.INFO)
    yield
    assert not provider.received
    assert not any("sunniva" in JsonFormatter().format(r) for r in caplog.get_records("call"))


@pytest.mark.parametrize(
    ("body", "status", "code", "cause"),
    [
        (b'{"messages": "%s' % VALUE.encode(), 400, "invalid_request", "not valid JSON"),
        (
            b'{"model":"smart","messages":[{"content":"\\ud800"}]}',
            400,
            "invalid_request",
            "surrogate",
        ),
        (b"\xff", 400, "invalid_request", "UTF-8"),
        ([VALUE], 400, "invalid_request", "JSON object"),
        ({"messages": TURNS}, 400, "invalid_request", "'model'"),
        ({"model": "smart", "messages": VALUE}, 400, "invalid_request", "'messages'"),
        (GOOD | {"anonymize": VALUE}, 400, "invalid_request", "'anonymize'"),
        (GOOD | {"minimum_inference_tier": 6}, 400, "invalid_request", "'minimum_inference_tier'"),
        (GOOD | {"lq_ai_skills": ["nda"]}, 400, "invalid_request", "lq_ai_skills"),
        (GOOD | {"messages": [{"privileged": True}]}, 400, "invalid_request", "'privileged'"),
        (GOOD | {"fallbacks": [{"model": VALUE}]}, 400, "invalid_request", "'fallbacks'"),
        (GOOD | {"fallbacks": "default"}, 400, "invalid_request", "'fallbacks'"),
        (GOOD | {"models": [VALUE]}, 400, "invalid_request", "'models'"),
        (GOOD | {"model": VALUE}, 404, "model_not_found", "/v1/models"),
        (GOOD | {"x": json.loads("[" * 100 + "]" * 100)}, 413, "request_too_large", "100 deep"),
        (b"[" * 100_000, 413, "request_too_large", "100 deep"),
        (b" " * (8 * 1024 * 1024 + 1), 413, "request_too_large", "8,388,608 bytes"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input(gateway, body, status, code, cause):
    reply = gateway.post("/v1/chat/completions", body)
    assert (reply.status_code, reply.json()["error"]["code"]) == (status, code)
    assert cause in reply.json()["error"]["message"] and "sunniva" not in reply.text
    [event], [row] = gateway.events(), gateway.routing()
    assert (event.action, row.refusal_reason) == ("inference.refused", code)
    assert "sunniva" not in repr([vars(event), vars(row)])


def test_a_body_of_unstated_length_is_limited_too(gateway, settings):
    settings.MAX_REQUEST_BYTES = 1000
    chunks = iter([b" " * 600] * 3)
    reply = gateway.http.post("/v1/responses", content=chunks, headers={"api-key": gateway.key})
    assert reply.status_code == 413


@pytest.mark.parametrize("key", ["", "alk_wrong", "sk-" + "x" * 48])
def test_a_wrong_key(gateway, key):
    reply = gateway.post("/v1/messages", GOOD, authorization=f"Bearer {key}".strip())
    assert (reply.status_code, reply.json()["error"]["code"]) == (401, "invalid_api_key")
    assert reply.json()["type"] == "error" and reply.headers["x-request-id"]


@pytest.mark.parametrize(
    "path",
    """
    unheard-of completions moderations files batches conversations audio/speech images/generations
    responses/compact responses/input_tokens responses/resp_1/cancel chat/completions/chatcmpl-1
    messages/batches
    """.split(),  # noqa: SIM905
)
def test_no_other_route_is_forwarded(gateway, path):
    reply = gateway.post(f"/v1/{path}", GOOD)
    assert (reply.status_code, reply.json()["error"]["code"]) == (404, "not_found")


def test_a_provider_is_not_called_in_a_dialect_that_it_does_not_speak(open_gateway, provider):
    reply = open_gateway([provider.config(speaks=["chat"])]).post("/v1/messages", GOOD)
    assert reply.status_code == 404 and "speaks 'messages'" in reply.text


@pytest.mark.parametrize("fault", ["raises", "hangs", "rubbish"])
def test_a_failing_detector_refuses_the_call(talk, detect_with, settings, fault):
    settings.DETECTION_TIMEOUT_SECONDS, released = (
        0.05 if fault == "hangs" else 20,
        threading.Event(),
    )

    def find(text):
        if fault == "raises":
            raise RuntimeError(text)
        return [text] if fault == "rubbish" or released.wait(10) else []

    detect_with(Stub(find))
    with pytest.raises(ERRORS) as error:
        talk.say(VALUE)
    released.set()
    assert (error.value.status_code, code_of(error)) == (503, "detection_unavailable")
    assert "sunniva" not in error.value.response.text


def test_no_call_goes_out_without_its_audit_row(talk, monkeypatch):
    failed = Future()
    failed.set_exception(writer.AuditUnavailableError())
    monkeypatch.setattr(writer, "submit", lambda *rows: failed)
    with pytest.raises(ERRORS) as error:
        talk.say(VALUE)
    assert (error.value.status_code, code_of(error)) == (503, "audit_unavailable")


def test_a_full_queue_answers_at_once(gateway, monkeypatch):
    monkeypatch.setattr(pool._LANES[0], "room", 0)
    reply = gateway.chat(VALUE)
    assert (reply.status_code, reply.json()["error"]["code"]) == (503, "overloaded")
    assert reply.headers["retry-after"] == "1"


def test_waiting_for_a_thread_does_not_count_against_the_deadline(settings, monkeypatch):
    settings.DETECTION_TIMEOUT_SECONDS = 5
    monkeypatch.setattr(pool, "_LANES", [pool._Lane(100, threads=1, room=2048)])
    released, order = threading.Event(), []

    async def three_at_once():
        first = asyncio.create_task(pool.run(lambda _: released.wait(10), 1))
        second = asyncio.create_task(pool.run(lambda deadline: deadline.left(), 1))
        await asyncio.sleep(0.5)
        with pytest.raises(Refusal, match="Too many"):
            await pool.run(order.append, 1)
        released.set()
        return await first, await second

    with ThreadPoolExecutor() as apart:
        _, left = apart.submit(asyncio.run, three_at_once()).result()
    assert left > 4.6 and not order
