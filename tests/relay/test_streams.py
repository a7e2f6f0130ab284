"""Streams that are cut anywhere, slow, or broken."""

import asyncio
import gc
import json
import threading
import weakref
import zlib
from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st

from allonym.relay.sse import Event, EventReader
from anonymization.engine.document import Document
from tests import wire
from tests.provider import open_stream
from tests.relay.clients import ERRORS, openai_client
from tests.wire import Say, chat_chunk

NAMED = "I am Wren Halloway"


def events_of(dialect, say):
    return wire.DIALECTS[dialect.path](say, {"model": "m"})[1]


def raw_stream(gateway, dialect):
    body = {
        "model": "smart",
        "stream": True,
        dialect.turns_key: [{"role": "user", "content": NAMED}],
    }
    headers = {"x-api-key": gateway.key}
    return gateway.http.stream("POST", f"/v1/{dialect.path}", json=body, headers=headers)


@pytest.mark.parametrize("gzipped", [False, True])
def test_a_stream_cut_at_every_byte(gateway, provider, dialect, gzipped):
    async def bytewise(request):
        data = b": ping\n\n".join(events_of(dialect, Say("Hi [PERSON_1], café [PER", piece=1)))
        data = data.replace(b"\n", b"\r\n")
        response = await open_stream(request, **({"content-encoding": "gzip"} if gzipped else {}))
        for byte in zlib.compress(data, wbits=31) if gzipped else data:
            await response.write(bytes([byte]))
        return response

    provider.script.append(bytewise)
    heard = gateway.talk(dialect, True).say(NAMED)
    assert heard.text == heard.deltas == "Hi Wren Halloway, café [PER"


def test_choices_stay_apart_and_the_tail_comes_before_the_finish(gateway, provider):
    usage = {"prompt_tokens": 3, "completion_tokens": 4, "total_tokens": 7}

    async def two_choices(request):
        response = await open_stream(request)
        for index, piece in (0, "Hi [PER"), (1, "Yo [PERS"), (0, "SON_1]"), (1, "ON_1] [P"):
            await response.write(chat_chunk({"content": piece}, index=index) + b": ping\n\n")
        await response.write(
            chat_chunk({"content": " [PER"}, "length") + chat_chunk({}, "length", 1)
        )
        await response.write(chat_chunk(choices=[], usage=usage) + b"data: [DONE]\n\n")
        return response

    provider.script.append(two_choices)
    body = gateway.chat(NAMED, stream=True, n=2, stream_options={"include_usage": True}).text
    *chunks, last = [
        json.loads(line[6:]) for line in body.splitlines() if line.startswith("data: {")
    ]
    for index, text in enumerate(["Hi Wren Halloway [PER", "Yo Wren Halloway [P"]):
        *pieces, finish = [c["choices"][0] for c in chunks if c["choices"][0]["index"] == index]
        assert "".join(piece["delta"].get("content", "") for piece in pieces) == text
        assert (finish["delta"], finish["finish_reason"]) == ({}, "length")
    assert (
        last["usage"] == usage and body.count(": ping") == 4 and body.endswith("data: [DONE]\n\n")
    )


def relayed_deltas(gateway, provider, deltas):
    async def streaming(request):
        response = await open_stream(request)
        await response.write(b"".join([*map(chat_chunk, deltas), chat_chunk({}, "stop")]))
        return response

    provider.script.append(streaming)
    lines = gateway.chat(NAMED, stream=True).text.splitlines()
    return [json.loads(x[6:])["choices"][0]["delta"] for x in lines if x.startswith("data: {")]


def detail(kind, text, **more):
    return {"reasoning_details": [{"type": f"reasoning.{kind}", kind: text, "index": 0, **more}]}


def thinking(text):
    return {"content": [{"type": "thinking", "thinking": [{"type": "text", "text": text}]}]}


@pytest.mark.parametrize("delta", [partial(detail, "text"), partial(detail, "summary"), thinking])
def test_text_inside_a_list_is_restored_across_chunks(gateway, provider, delta):
    heard = relayed_deltas(gateway, provider, [delta("Hi [PER"), delta("SON_1] [P")])
    assert heard == [delta("Hi "), delta("Wren Halloway "), {}, delta("[P"), {}]


def test_content_may_turn_from_a_list_into_a_string(gateway, provider):
    deltas = [{"content": [{"type": "text", "text": "Hi [PER"}]}, {"content": "SON_1]."}]
    first, second, _ = relayed_deltas(gateway, provider, deltas)
    assert first["content"][0]["text"] + second["content"] == "Hi Wren Halloway."


def test_signed_reasoning_inside_a_list_stays_as_it_is_and_can_be_replayed(gateway, provider):
    signed = partial(detail, "text", format="anthropic-claude-v1")
    deltas = [signed("[PERSON_1] is not "), signed("Corvin Ashby"), signed("", signature="Eq==")]
    assert relayed_deltas(gateway, provider, deltas) == [*deltas, {}]
    turn = {"role": "assistant"} | signed("[PERSON_1] is not Corvin Ashby", signature="Eq==")
    gateway.chat(messages=[{"role": "user", "content": NAMED}, turn])
    assert provider.last.body["messages"][-1] == turn


def test_text_arrives_while_the_provider_sends_and_hanging_up_cancels_it(
    gateway, provider, dialect, eventually
):
    cancelled = threading.Event()

    async def stalling(request):
        response = await open_stream(request)
        events = events_of(dialect, Say("Hi [PERSON_1]", piece=6))
        await response.write(
            b"".join(events[: 1 + next(i for i, e in enumerate(events) if b"Hi [PE" in e)])
        )
        try:
            await asyncio.Event().wait()
        finally:
            cancelled.set()

    provider.script.append(stalling)
    with raw_stream(gateway, dialect) as response:
        assert any('"Hi "' in line for line in response.iter_lines())
    assert cancelled.wait(10)
    assert eventually(gateway.routing)[0].outcome == "client_disconnected"


@pytest.mark.parametrize("how", ["closed", "reset", "rubbish"])
def test_a_broken_stream_ends_in_an_error_and_is_not_retried(
    open_gateway, new_provider, provider, dialect, how
):
    async def breaking(request):
        response = await open_stream(request)
        await response.write(b"".join(events_of(dialect, Say("Hello there, and more"))[:5]))
        await asyncio.sleep(0.02)
        if how == "reset":
            request.transport.abort()
        elif how == "rubbish":
            await response.write(b"data: [1, 2\n\n")
        return response

    provider.script.append(breaking)
    spare = new_provider()
    gateway = open_gateway([provider.config(), spare.config("spare")])
    with pytest.raises(ERRORS, match="broke off"):
        gateway.talk(dialect, True).say(NAMED)
    assert [row.outcome for row in gateway.routing()] == ["interrupted"] and not spare.received


def test_the_providers_own_error_event_is_restored(gateway, provider):
    async def failing(request):
        response = await open_stream(request)
        await response.write(
            chat_chunk({"content": "a"}) + wire.sse({"error": {"message": "No [PERSON_1]"}})
        )
        return response

    provider.script.append(failing)
    with pytest.raises(ERRORS, match="No Wren Halloway"):
        gateway.talk(streamed=True).say(NAMED)


def test_a_slow_reader_holds_the_provider_back(gateway, provider, dialect, eventually):
    stalled, piece = threading.Event(), b": " + b"x" * 65536 + b"\n\n"

    async def flooding(request):
        response = await open_stream(request)
        for _ in range(2000):
            try:
                await asyncio.wait_for(response.write(piece), 0.2)
            except TimeoutError:
                stalled.set()
                break
        return response

    provider.script.append(flooding)
    with raw_stream(gateway, dialect):
        assert stalled.wait(10)


def test_usage_is_asked_for_when_there_is_a_price_but_not_passed_on(open_gateway, provider):
    target = {"provider": "cloud", "model": "m", "input_price": 2, "output_price": 10}
    gateway = open_gateway(models=[{"name": "smart", "targets": [target]}])
    stream = openai_client(gateway.server, gateway.key).chat.completions.create(
        model="smart", messages=[{"role": "user", "content": "Hi"}], stream=True
    )
    assert all(chunk.choices for chunk in stream)
    [row] = gateway.routing()
    assert (row.tokens_in, row.tokens_out, float(row.cost_estimate)) == (11, 7, 0.000092)


LINE = st.binary(max_size=8).filter(lambda line: b"\n" not in line and b"\r" not in line)
EVENT = st.builds(Event, st.lists(LINE, min_size=1, max_size=3).map(b"\n".join), LINE)


@given(st.lists(EVENT, max_size=4), st.sampled_from([b"\n", b"\r\n", b"\r"]), st.integers(1, 20))
def test_events_are_read_whatever_the_line_ends_and_chunks(events, line_end, size):
    data = b"".join(event.encode() for event in events).replace(b"\n", line_end)
    reader = EventReader()
    assert [e for i in range(0, len(data), size) for e in reader.feed(data[i : i + size])] == events


def test_a_requests_working_copies_are_let_go_before_the_provider_answers(
    gateway, provider, monkeypatch
):
    documents, alive, write = [], [], Document.write

    def watched(document, masked):
        documents.append(weakref.ref(document))
        write(document, masked)

    def answer(body):
        alive.extend(document() is not None for document in documents)
        return Say("ok")

    monkeypatch.setattr(Document, "write", watched)
    provider.script.append(answer)
    gc.disable()
    try:
        gateway.chat("I am Wren Halloway", metadata={"desk": "north"})
    finally:
        gc.enable()
    assert alive == [False]
