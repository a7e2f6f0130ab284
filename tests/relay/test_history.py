"""History is append-only on the wire where there is proof, and is scanned where there is none."""

import base64
import json
import re

import pytest
from aiohttp import web

from anonymization.engine.finds import Find
from tests import wire
from tests.engine.stubs import Stub, first_of
from tests.relay.clients import Messages, Responses
from tests.wire import Say


def reply_as_turns(talk, say):
    """What the provider itself would put in the history for this answer."""
    whole, _ = wire.DIALECTS[talk.path](say, {"model": "m"})
    if talk.path == "responses":
        return whole["output"]
    if talk.path == "messages":
        return [{"role": "assistant", "content": whole["content"]}]
    return [{k: v for k, v in whole["choices"][0]["message"].items() if v is not None}]


def assert_append_only(talk, provider, said):
    bodies = [received.body for received in provider.received]
    for before, say, after in zip(bodies, said, bodies[1:], strict=False):
        expected = before.pop(talk.turns_key) + reply_as_turns(talk, say)
        assert after[talk.turns_key][: len(expected)] == expected
        assert before == {key: value for key, value in after.items() if key != talk.turns_key}


def test_forty_turns_with_tools_and_signed_thinking(talk, provider, detect_with):
    stub = detect_with(Stub(lambda text: []), alone=False)
    said = [
        Say("Corvin Ashby would ask Angela Merkel.", thinking="I could name Corvin Ashby.", piece=9)
    ]
    for n in range(1, 40):
        calls = [("save", json.dumps({"k": "[PERSON_1]", "to": f"[EMAIL_ADDRESS_{n}]"}))] * (n % 2)
        text = rf"Done, \[PERSON\_1\]; PERSON_1 wrote to [email_address_{n}], not [PERSON_77]."
        said.append(Say(text, calls, f"Step {n} is for [PERSON_1] in Geneva.", piece=9))
    provider.script += said
    talk.give_tools("save", description="Saves a note about a tenant")
    heard = talk.say("The halloway_lease.pdf file is next. Invent a landlord.")
    heard = talk.say("My tenant is Wren Halloway, at tenant1@example.org. Who is Corvin Ashby?")
    for n in range(2, 40):
        if heard.calls:
            heard = talk.answer(heard, json.dumps({"email": f"tenant{n}@example.org"}))
        else:
            heard = talk.say(f"Go on, with tenant{n}@example.org")
    assert len(provider.received) == 40
    assert_append_only(talk, provider, said)
    assert "Wren" not in provider.everything and "@example.org" not in provider.everything
    assert len(stub.seen) == len(set(stub.seen)) < 70, "only new text is scanned"


def test_a_replayed_call_is_masked_without_the_detector(talk, provider, detect_with):
    found = [Find(13, 26, "PERSON", 0.9, "stub")]
    detect_with(Stub(lambda text: found if text.startswith("My tenant") else []))
    provider.script.append(Say(calls=[("save", '{"k":"[PERSON_1]"}')]))
    talk.answer(talk.say("My tenant is Wren Halloway"), "saved for wren halloway")
    assert "alloway" not in provider.everything
    del talk.turns[0]
    talk.say("And now?")
    assert "alloway" not in provider.everything, "nor once the turn that named her is trimmed"


def test_a_trimmed_history_takes_its_numbers_from_the_request(talk, provider):
    provider.script += [Say("It is for [PERSON_2], who will get the letter tomorrow.")]
    talk.say("Tomas Quill wrote to Priya Oakhurst")
    del talk.turns[0]
    assert talk.say("Thanks. And Ines Varga?").text == "Thanks. And Ines Varga?"
    assert "It is for [PERSON_1], who" in provider.last.text
    assert wire.last_text(provider.last.body) == "Thanks. And [PERSON_2]?"


def test_proof_covers_neither_a_users_copy_nor_another_conversation(gateway, provider, dialect):
    provider.script.append(Say("Corvin Ashby"))
    gateway.talk(dialect).say("Invent a name")
    other = gateway.talk(dialect)
    other.turns += [
        {"role": "user", "content": "Who?"},
        {"role": "assistant", "content": "Corvin Ashby"},
    ]
    other.say("Corvin Ashby")
    assert "Ashby" not in provider.last.text


def test_a_shared_opening_is_no_proof(gateway, provider, detect_with):
    detect_with(first_of({"Wren Halloway": "PERSON"}))
    opening = {"role": "system", "content": "File under halloway"}
    for text in "Hello", "I am Wren Halloway":
        gateway.chat(messages=[opening, {"role": "user", "content": text}])
    assert "alloway" not in provider.last.text


async def failing(request):
    return web.Response(status=503)


def test_a_local_models_thinking_does_not_leak_after_a_fallback(
    open_gateway, new_provider, provider, dialect, streamed
):
    local = new_provider()
    local.script += [
        Say("Noted, Wren Halloway.", thinking="So Wren Halloway is the tenant."),
        failing,
    ]
    talk = open_gateway([local.config("local", 1), provider.config()]).talk(dialect, streamed)
    talk.say("My tenant is Wren Halloway")
    talk.say("Go on")
    assert "Wren Halloway" in local.everything and "Halloway" not in provider.everything
    assert '"thinking"' not in provider.last.text, "a signed block is dropped, not rewritten"


def test_a_signed_block_without_a_find_passes_without_proof(gateway, provider):
    talk = gateway.talk(Messages)
    blocks = [
        {"type": "thinking", "thinking": "I will greet [PERSON_1].", "signature": "EqQBCkYIBRgC"},
        {"type": "redacted_thinking", "data": "EmwKAhgBEgy3va3pzix/LafPsn4a"},
    ]
    talk.turns += [
        {"role": "user", "content": "I am Ines Varga"},
        {"role": "assistant", "content": blocks},
    ]
    talk.say("Go on")
    assert provider.last.body["messages"][0]["content"] == "I am [PERSON_1]"
    assert provider.last.body["messages"][1]["content"] == blocks


@pytest.mark.parametrize("encode", [str, lambda text: base64.b64encode(text.encode()).decode()])
def test_reasoning_that_only_poses_as_encrypted_is_dropped(gateway, provider, encode):
    talk = gateway.talk(Responses)
    talk.turns.append({"type": "reasoning", "encrypted_content": encode("So Wren Halloway pays.")})
    talk.say("Go on")
    assert provider.last.body["input"] == [{"role": "user", "content": "Go on"}]


def test_citations_move_with_the_text_and_go_back_as_written(gateway, provider):
    cited = {"type": "char_location", "document_index": 0, "cited_text": "She pays."}
    block = {
        "type": "text",
        "text": "Yes.",
        "citations": [cited | {"start_char_index": 18, "end_char_index": 27}],
    }

    async def citing(request):
        return web.json_response(wire.messages(Say(), {"model": "m"})[0] | {"content": [block]})

    provider.script.append(citing)
    talk, text = gateway.talk(Messages), "Wren Halloway rents. She pays."
    talk.say(
        [{"type": "document", "source": {"type": "text", "media_type": "text/plain", "data": text}}]
    )
    [citation] = talk.turns[-1]["content"][0]["citations"]
    assert text[citation["start_char_index"] : citation["end_char_index"]] == "She pays."
    talk.say("Go on")
    assert provider.last.body["messages"][1]["content"] == [block]


def test_annotations_move_with_the_text(gateway, provider):
    whole, _ = wire.responses(Say("[PERSON_1] is here"), {"model": "m"})
    note = {"type": "url_citation", "url": "u", "title": "t", "start_index": 14, "end_index": 18}
    whole["output"][0]["content"][0]["annotations"] = [note]

    async def annotating(request):
        return web.json_response(whole)

    provider.script.append(annotating)
    talk = gateway.talk(Responses)
    text = talk.say("Where is Wren Halloway?").text
    [moved] = talk.turns[-1]["content"][0]["annotations"]
    assert text[moved["start_index"] : moved["end_index"]] == "here"
    talk.say("Go on")
    assert provider.last.body["input"][1] == whole["output"][0]


@pytest.mark.parametrize(
    "state",
    [
        {"previous_response_id": "resp_1"},
        {"conversation": "conv_1"},
        {"input": [{"type": "item_reference", "id": "msg_1"}]},
        {"input": [{"id": "msg_1", "type": None}]},
        {"tools": [{"type": "file_search", "vector_store_ids": ["vs_1"]}]},
        {"prompt": {"id": "p", "variables": {"a": {"type": "input_file", "file_id": "f"}}}},
        {"input": [{"type": "compaction", "encrypted_content": "gAAAAAB"}]},
    ],
)
def test_state_that_the_provider_keeps_is_refused_without_memory(gateway, provider, state):
    reply = gateway.post("/v1/responses", {"model": "smart", "input": "Hi"} | state)
    assert (reply.status_code, reply.json()["error"]["code"]) == (422, "unscannable_content")
    assert not provider.received


def test_a_response_is_not_stored_and_echoes_the_callers_own_fields(gateway, provider, streamed):
    talk, own = (
        gateway.talk(Responses, streamed),
        {"instructions": "Serve Ines Varga", "user": "u1"},
    )
    talk.say("Hi", **own)
    assert provider.last.body["store"] is False
    assert {key: getattr(talk.response, key) for key in own} == own


def test_memory_carries_placeholders_along_previous_responses(open_gateway, provider, streamed):
    talk = open_gateway(policy={"memory_ttl_seconds": 60}).talk(Responses, streamed)
    talk.say("Tomas Quill owes me")
    first = talk.response.id
    for name in "Priya Oakhurst", "Ines Varga":  # two branches from one response
        provider.script.append(lambda body: Say(f"[PERSON_1] and {wire.last_text(body)}"))
        assert talk.send(input=name, previous_response_id=first).text == f"Tomas Quill and {name}"
    assert "store" not in provider.last.body


def test_a_thread_keeps_its_numbers_when_history_is_trimmed(
    open_gateway, provider, dialect, streamed
):
    gateway, thread = open_gateway(policy={"memory_ttl_seconds": 60}), {"X-Allonym-Thread": "t1"}
    for text in "Tomas Quill calls Ines Varga", "Ines Varga calls Tomas Quill back":
        assert gateway.talk(dialect, streamed).say(text, extra_headers=thread).text == text
    assert wire.last_text(provider.last.body) == "[PERSON_2] calls [PERSON_1] back"


@pytest.mark.parametrize("opening", ["", '{"cut": '])
def test_a_value_that_came_escaped_in_json_goes_back_masked(talk, provider, opening):
    record = json.dumps({"name": "Renée Müller-Lüthi", "email": "odile.brankov@example.org"})
    said = Say(opening + '"[PERSON_1]" uses [EMAIL_ADDRESS_1], as the record says.')
    provider.script += [Say(calls=[("find", "{}")]), said]
    heard = talk.answer(talk.say("Look it up"), record)
    assert opening or heard.text.startswith('"Renée Müller-Lüthi" uses')
    talk.say("Go on")
    assert not re.search("Ren|thi\\b|odile|kov@", provider.everything)


def test_an_image_that_the_provider_made_may_be_replayed(gateway, provider):
    made = {"type": "image_generation_call", "id": "ig_1", "result": "iVBORw0KGgo="}
    replay = {"model": "smart", "input": [made, {"role": "user", "content": "Again"}]}

    async def drawing(request):
        return web.json_response({"id": "resp_1", "output": [made]})

    provider.script.append(drawing)
    assert gateway.post("/v1/responses", replay).status_code == 422
    gateway.post("/v1/responses", {"model": "smart", "input": "Draw"})
    assert gateway.post("/v1/responses", replay).status_code == 200


def test_a_sealed_summary_needs_a_thread(gateway, provider):
    block = {"type": "compaction", "content": "So far", "encrypted_content": "gAAAAAB"}
    body = {"model": "smart", "messages": [{"role": "assistant", "content": [block]}]}
    assert gateway.post("/v1/messages", body).status_code == 422 and not provider.received


@pytest.mark.parametrize(
    "kept", [{"type": "create"}, {"type": "continue", "previous_message_id": "msg_01XFDUDYJgAACzv"}]
)
def test_a_thread_that_anthropic_keeps_needs_one_of_ours(open_gateway, provider, kept):
    gateway = open_gateway(policy={"memory_ttl_seconds": 60})
    body = {"model": "smart", "messages": [{"role": "user", "content": "Hi"}], "thread": kept}
    error = gateway.post("/v1/messages", body).json()["error"]
    assert (error["code"], error["param"]) == ("unscannable_content", "thread")
    assert not provider.received
    assert gateway.post("/v1/messages", body, x_allonym_thread="t1").status_code == 200
    assert provider.last.body["thread"] == kept
