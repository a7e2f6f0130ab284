"""`previous_response_id` on the relay, through the official SDK."""

import openai
import pytest

from tests.relay.clients import code_of, openai_client
from tests.text_api.calling import REMEMBERING
from tests.wire import Say


def respond(api, text, previous=None, thread=None):
    return openai_client(api.server, api.key).responses.create(
        model="smart",
        input=text,
        previous_response_id=previous or openai.omit,
        extra_headers={"X-Allonym-Thread": thread} if thread else None,
    )


def refused(api, previous, thread=None):
    with pytest.raises(openai.APIStatusError) as error:
        respond(api, "Go on", previous, thread)
    return error.value.status_code, code_of(error)


def test_branches_never_share_a_number(api, provider):
    root = respond(api, "Tomas Quill owes me").id
    left, right = (
        respond(api, "I met Priya Oakhurst", root),
        respond(api, "I met Wren Halloway", root),
    )
    assert [r.body["input"] for r in provider.received[1:]] == [
        "I met [PERSON_2]",
        "I met [PERSON_3]",
    ]
    provider.script += [Say("[PERSON_1], [PERSON_2]"), Say("[PERSON_1], [PERSON_3]")]
    assert respond(api, "Who?", left.id).output_text == "Tomas Quill, Priya Oakhurst"
    assert respond(api, "Who?", right.id).output_text == "Tomas Quill, Wren Halloway"


def test_first_calls_share_nothing(api, provider):
    respond(api, "Tomas Quill owes me")
    provider.script.append(Say("[PERSON_1]"))
    assert respond(api, "Hello").output_text == "[PERSON_1]"


def test_a_response_is_of_one_project_and_one_thread(api, open_api, provider):
    first = respond(api, "Tomas Quill owes me", thread="a").id
    assert refused(open_api(**REMEMBERING), first) == (404, "thread_not_found")
    assert refused(api, first, thread="b") == (400, "invalid_request")
    assert len(provider.received) == 1
    assert api.restored("[PERSON_1]", thread_id="a") == "Tomas Quill"


def test_a_repeated_response_id_is_never_guessed(api, provider):
    provider.script += [Say("Hi", id="same"), Say("Hi", id="same"), Say("[PERSON_1]")]
    respond(api, "I am Ansel Duvoir", thread="a")
    respond(api, "I am Mirela Stroud", thread="b")
    assert refused(api, "resp_same") == (400, "invalid_request")
    assert respond(api, "Who am I?", "resp_same", "a").output_text == "Ansel Duvoir"


def test_a_response_id_erases_its_unnamed_thread(api):
    first = respond(api, "Tomas Quill owes me").id
    second = respond(api, "Go on", first).id
    assert api.erase(second).status_code == 204
    assert refused(api, first) == (404, "thread_not_found")


def test_a_call_under_way_does_not_undo_an_erasure(api, provider):
    def erase_then_answer(body):
        assert api.erase("a").status_code == 204
        return Say("Hi [PERSON_1]")

    provider.script.append(erase_then_answer)
    response = respond(api, "I am Ansel Duvoir", thread="a")
    assert response.output_text == "Hi Ansel Duvoir"
    assert refused(api, response.id) == (404, "thread_not_found")
    assert api.deanonymize("[PERSON_1]", thread_id="a").status_code == 410
