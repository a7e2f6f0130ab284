"""Every position of a request that can hold text."""

import base64
import itertools
import json
import re

import pytest

from allonym.relay.attachments import NOTICE
from tests.relay.clients import ERRORS, code_of
from tests.wire import Say

X = "<address>"  # becomes a different e-mail address in each place
SCHEMA = {
    "type": "object",
    "title": X,
    "description": X,
    "properties": {X: {"enum": [X], "const": X, "default": X, "examples": [X], "pattern": X}},
    "$defs": {X: {"type": X, "x-note": X}},
}
ARGUMENTS = json.dumps({X: X, "nested": json.dumps([X]), "phone": 4155552671})
FUTURE = {"type": "future_block", "payload": {X: [X]}, "id": X, "status": X, "signature": X}
FUTURE |= {"value": 4155552671, "detail": "4155552671"}
TEXT = {"type": "text", "text": X}
PLACE = {"type": "approximate", "city": X, "region": X}
COMMON = {"model": "smart", "metadata": {X: X}, "never_heard_of": {X: X}, X: 1}

CHAT = COMMON | {
    "messages": [
        *({"role": role, "content": X, "name": X} for role in ("system", "developer", "function")),
        {"role": "user", "name": X, "content": [TEXT, FUTURE]},
        {
            "role": "assistant",
            "content": [{"type": "refusal", "refusal": X}],
            **dict.fromkeys(["refusal", "reasoning", "reasoning_content"], X),
            "function_call": {"name": X, "arguments": ARGUMENTS},
            "tool_calls": [
                {"id": X, "type": "function", "function": {"name": "f", "arguments": ARGUMENTS}},
                {"id": "c", "type": "custom", "custom": {"name": "g", "input": X}},
            ],
        },
        {"role": "tool", "tool_call_id": X, "content": {"id": X, "phone": 4155552671}},
        {"role": X, "content": ARGUMENTS},
    ],
    "tools": [
        {"type": "function", "function": {"name": X, "description": X, "parameters": SCHEMA}},
        {"type": "custom", "custom": {"description": X, "format": {"grammar": {"definition": X}}}},
    ],
    "functions": [{"name": "f", "description": X, "parameters": SCHEMA}],
    "tool_choice": {"type": "function", "function": {"name": X}},
    "response_format": {
        "type": "text",
        "json_schema": {"name": X, "description": X, "schema": SCHEMA},
    },
    "prediction": {"type": "content", "content": X},
    "web_search_options": {"user_location": {"approximate": PLACE}},
    **dict.fromkeys(["stop", "user", "safety_identifier", "prompt_cache_key"], X),
}
RESPONSES = COMMON | {
    "input": [
        {"role": "user", "content": [{"type": "input_text", "text": X}, FUTURE]},
        {
            "role": "assistant",
            "content": [
                {
                    "type": "output_text",
                    "text": X,
                    "annotations": [{"type": "url_citation", "title": X, "url": X}],
                    "logprobs": [{"token": X, "top_logprobs": [{"token": X}]}],
                }
            ],
        },
        {"type": "function_call", "call_id": "c", "name": "f", "arguments": ARGUMENTS},
        {"type": "function_call_output", "call_id": "c", "output": ARGUMENTS},
        {"type": "custom_tool_call", "input": X},
        {"type": "custom_tool_call_output", "output": [{"type": "input_text", "text": X}]},
        {"type": "reasoning", "summary": [TEXT], "content": [TEXT]},
        {"type": "reasoning", "encrypted_content": X},
        {"type": "local_shell_call", "action": {"command": [X], "env": {X: X}, "user": X}},
        {"type": "shell_call", "action": {"commands": [X], "working_directory": X}},
        {"type": "shell_call_output", "output": [{"stdout": X, "stderr": X}]},
        {"type": "apply_patch_call", "operation": {"path": X, "diff": X}},
        {"type": "computer_call", "action": {"type": "type", "text": X}},
        {"type": "mcp_call", "arguments": ARGUMENTS, "output": X, "error": X},
        {"type": "mcp_approval_response", "reason": X},
        {"type": "mcp_list_tools", "tools": [{"description": X, "input_schema": SCHEMA}]},
        {"type": "file_search_call", "queries": [X], "results": [{"filename": X, "text": X}]},
        {"type": "web_search_call", "action": {"query": X}},
        {"type": "code_interpreter_call", "code": X, "outputs": [{"logs": X}]},
        {"type": "tool_search_call", "arguments": {X: X}},
        {"type": "program", "code": X},
        {"type": "program_output", "result": X},
        {"role": "user", "content": X},
    ],
    "prompt": {"id": "pmpt_1", "variables": {X: X}},
    "text": {"format": {"type": "text", "description": X, "schema": SCHEMA}},
    "tools": [
        {"type": "file_search", "filters": {"key": X, "value": X}},
        {"type": "web_search", "user_location": PLACE},
        {"type": "mcp", "server_description": X},
    ],
    **dict.fromkeys(["instructions", "user", "safety_identifier", "prompt_cache_key"], X),
}
CITED = dict.fromkeys(["cited_text", "document_title", "title", "source", "url"], X)
DOCUMENT = {"type": "document", "title": X, "context": X}
MESSAGES = COMMON | {
    "system": [TEXT],
    "messages": [
        {
            "role": "assistant",
            "content": [
                TEXT | {"citations": [CITED]},
                {"type": "thinking", "thinking": X, "signature": "EqQBCkYIBRgC"},
                {"type": "redacted_thinking", "data": X},
                {
                    "type": "tool_use",
                    "id": "t",
                    "name": "f",
                    "input": json.loads(ARGUMENTS) | {"id": X},
                },
                {"type": "server_tool_use", "input": {"query": X}},
                {
                    "type": "web_search_tool_result",
                    "content": [{"type": "web_search_result", **CITED}],
                },
                {"type": "code_execution_tool_result", "content": {"type": "x", "stdout": X}},
                {"type": "compaction", "content": X},
            ],
        },
        {
            "role": "user",
            "content": [
                DOCUMENT | {"source": {"type": "text", "media_type": "text/plain", "data": X}},
                DOCUMENT | {"source": {"type": "content", "content": [TEXT]}},
                {"type": "search_result", "title": X, "source": X, "content": [TEXT]},
                {"type": "tool_result", "content": ARGUMENTS},
                {"type": "tool_result", "content": [TEXT]},
                FUTURE,
            ],
        },
    ],
    "tools": [{"name": "f", "description": X, "input_schema": SCHEMA, "input_examples": [{X: X}]}],
    "output_config": {"format": {"type": "text", "schema": SCHEMA}},
    "stop_sequences": [X],
    "metadata": {"user_id": X},
}


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("/v1/chat/completions", CHAT),
        ("/openai/deployments/smart/chat/completions?api-version=2024-10-21", CHAT),
        ("/v1/responses", RESPONSES),
        ("/v1/messages", MESSAGES),
        ("/v1/messages/count_tokens?beta=true", MESSAGES),
        ("/v1/embeddings", COMMON | {"input": [X, X], "user": X}),
    ],
)
def test_no_position_leaks(gateway, provider, streamed, path, body):
    numbers = itertools.count()
    text = json.dumps(body | {"stream": streamed and "embeddings" not in path})
    raw = re.sub(X, lambda _: f"odile{next(numbers)}@brankov.org", text)
    provider.script.append(Say("ok"))
    assert gateway.post(path, raw.encode()).status_code == 200
    assert not re.search("odile|brankov|4155552671", provider.everything)
    assert not re.search("odile|brankov", json.dumps([row.findings for row in gateway.routing()]))


def test_settings_ids_and_schemas_go_out_unchanged(open_gateway, provider):
    schema = {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "type": "object",
        "properties": {
            **{name: {"type": "string"} for name in ("city", "cmd", "workdir", "tty", "Glob")},
            "n": {"type": "integer", "maximum": 9007199254740991},
        },
        "required": ["city", "cmd", "workdir"],
    }
    call = {
        "id": "call_4155552671",
        "function": {"name": "get_weather", "arguments": '{ "n":1.10 }'},
    }
    body = {
        "model": "smart",
        "messages": [
            {"role": "assistant", "tool_calls": [call]},
            {"role": "user", "content": "Hi"},
        ],
        "tools": [{"type": "function", "function": {"name": "get_weather", "parameters": schema}}],
        "web_search_options": {"user_location": {"approximate": {"timezone": "Europe/Zurich"}}},
        "seed": 4155552671,
        "logit_bias": {"50256": -100},
    }
    open_gateway(policy={"instruction": False}).post("/v1/chat/completions", body)
    assert provider.last.body == body | {"model": "m"}


TOKEN = "9bFlIkpYt5HfavHYMD5hzcS7hsPRxCcQPDRMQYnrLx571dR+RG/OwqPYEXNhEOV4G8zOppZ2LmEWxunJ"
CALLER = {"type": "code_execution_20250825", "tool_id": "srvtoolu_01WYG3ziw53XMcoyKL4XcZmE"}
SIGNED_CALL = {"id": "c", "extra_content": {"google": {"thought_signature": TOKEN}}}


@pytest.mark.parametrize(
    ("path", "fields"),
    [
        ("messages", {"resumption": {"type": "enabled", "token": TOKEN}}),
        ("messages", {"fallback_credit_token": TOKEN}),
        ("messages", {"fallback_credit_token": {"token": TOKEN, "mode": "strict"}}),
        ("messages", {"diagnostics": {"previous_message_id": TOKEN}}),
        ("messages", {"messages": [{"role": "assistant", "content": [TEXT | {"caller": CALLER}]}]}),
        ("messages", {"tools": [{"display_width_px": 1024, "max_content_tokens": 1024}]}),
        ("messages", {"output_config": {"task_budget": {"type": "tokens", "total": 1024}}}),
        ("responses", {"prompt_cache_options": {"comparison_response_id": TOKEN}}),
        ("responses", {"context_management": [{"compact_threshold": 1024}]}),
        ("chat/completions", {"messages": [{"role": "assistant", "tool_calls": [SIGNED_CALL]}]}),
    ],
)
def test_a_providers_own_tokens_and_sizes_are_left_alone(open_gateway, provider, path, fields):
    values = TOKEN, CALLER["tool_id"], "1024"
    gateway = open_gateway(policy={"deny": [{"value": value, "type": "CODE"} for value in values]})
    turns = {"input" if path == "responses" else "messages": [{"role": "user", "content": "Hi"}]}
    provider.script.append(Say("ok"))
    assert gateway.post(f"/v1/{path}", {"model": "smart"} | turns | fields).status_code == 200
    assert "CODE_" not in provider.last.text


def test_tool_text_is_read_value_by_value(talk, provider):
    provider.script.append(Say(calls=[("find", "{}")]))
    result = (
        '{ "dateOfBirth":"1984-03-02", "tel" : 4155552671,\n"who":"Ren\\u00e9e Tasker", "x":1.10 }'
    )
    talk.answer(talk.say("Look it up"), result)
    masked = '{ "dateOfBirth":"[DATE_OF_BIRTH_1]", "tel" : "[PHONE_NUMBER_1]",\n'
    masked += '"who":"[PERSON_1]", "x":1.10 }'
    assert json.dumps(masked).encode() in provider.last.raw


@pytest.mark.parametrize(
    "result",
    [
        '{"a":"odile@brankov.org","a":"odile2@brankov.org"}',
        '{"n":NaN,"a":"odile@brankov.org"}',
        '{"a":"odile\\u0040brankov.org","b":"cut sh',
    ],
    ids=["duplicate keys", "NaN", "cut short"],
)
def test_damaged_json_is_still_masked(gateway, provider, result):
    reply = gateway.chat(messages=[{"role": "tool", "tool_call_id": "c", "content": result}])
    assert "brankov" not in provider.everything
    assert reply.json()["choices"][0]["message"]["content"] == result


def test_a_tool_named_after_a_secret_stays_usable(open_gateway, provider, dialect, streamed):
    talk = open_gateway(policy={"deny": [{"value": "Nightjar", "type": "CODE"}]}).talk(
        dialect, streamed
    )
    talk.give_tools("nightjar_status")
    provider.script.append(Say(calls=[("CODE_1_status", "{}")]))
    heard = talk.say("How is it going?")
    talk.answer(heard, "fine")
    assert heard.calls[0][1] == "nightjar_status"
    assert (
        "nightjar" not in provider.everything and provider.last.text.count('"CODE_1_status"') == 2
    )


def test_a_schemas_names_stay_identifiers(open_gateway, provider, dialect, streamed):
    gateway = open_gateway(policy={"deny": [{"value": "Nightjar", "type": "CODE"}]})
    talk = gateway.talk(dialect, streamed)
    schema = {
        "properties": {"nightjar_id": {"$ref": "#/$defs/NightjarItem"}},
        "required": ["nightjar_id"],
        "$defs": {"NightjarItem": {"type": "object"}},
    }
    talk.give_tools("find", schema=schema)
    provider.script.append(Say(calls=[("find", '{"CODE_1_id":{"CODE_1":"CODE_1_i"}}')]))
    heard = talk.say("Look it up")
    assert heard.calls[0][2] == {"nightjar_id": {"CODE_1": "CODE_1_i"}}
    if talk.path == "responses":
        assert talk.response.tools[0].parameters == schema
    talk.answer(heard, "fine")
    assert not re.search(r"(?i)nightjar|\[CODE", provider.everything)
    assert provider.last.text.count("CODE_1_id") == 3
    assert provider.last.text.count("CODE_1_BItem") == 2


def test_json_content_gets_its_schemas_names_back(open_gateway, provider, dialect, streamed):
    gateway = open_gateway(policy={"deny": [{"value": "Nightjar", "type": "CODE"}]})
    talk = gateway.talk(dialect, streamed)
    talk.give_tools("find", schema={"properties": {"nightjar_id": {}}})
    provider.script.append(Say('{"CODE_1_id":"x"}'))
    heard = talk.say("Look it up", **talk.json_mode)
    assert heard.text == '{"nightjar_id":"x"}' and heard.deltas in ("", heard.text)


def test_a_user_id_becomes_a_stable_hash_of_its_project(gateway, open_gateway, provider):
    for each in gateway, gateway, open_gateway():
        each.chat(user="wren-42")
    first, second, other = (received.body["user"] for received in provider.received)
    assert first == second != other and re.fullmatch("[0-9a-f]{32}", first)


def test_an_mcp_server_stays_reachable_unless_it_names_someone(gateway, provider):
    token = {"Authorization": "Bearer sk-proj-Zx81mQpL0aTTv93kWb27HcYd45Ne"}
    server = {"type": "mcp", "server_url": "https://mcp.example.com/sse", "headers": token}
    body = {"model": "smart", "input": "Hi", "tools": [server]}
    assert gateway.post("/v1/responses", body).status_code == 200
    assert provider.last.body["tools"] == [server]
    server["server_url"] += "?for=odile@brankov.org"
    error = gateway.post("/v1/responses", body).json()["error"]
    assert (error["code"], error["param"]) == ("unscannable_content", "tools[0].server_url")
    assert len(provider.received) == 1


def attachments(talk):
    return [talk.image, talk.file("Kasimir_Brandt_payslip.pdf", "application/pdf", "JVBERi0xLjQK")]


def test_unreadable_content_is_refused_with_its_path(talk, provider):
    for part in attachments(talk):
        talk.turns.clear()
        with pytest.raises(ERRORS, match=r"\[0\]\.content\[0\] cannot be checked") as error:
            talk.say([part])
        assert (error.value.status_code, code_of(error)) == (422, "unscannable_content")
    assert not provider.received


@pytest.mark.parametrize(("treatment", "kept"), [("notice", False), ("allow", True)])
def test_a_project_may_replace_it_or_let_it_through(
    open_gateway, provider, dialect, treatment, kept
):
    gateway = open_gateway(policy={"unreadable_content": treatment})
    provider.script.append(Say("ok"))
    talk = gateway.talk(dialect)
    talk.say(attachments(talk))
    assert ("JVBERi0xLjQK" in provider.everything, "iVBORw0KGgo" in provider.everything) == (
        kept,
        kept,
    )
    assert ("attachment was removed" in provider.everything) != kept
    assert not re.search("Kasimir|Brandt", provider.everything)
    assert len(gateway.events()[0].details["unscanned"]) == 2 * kept


@pytest.mark.parametrize(
    "message",
    [
        {"role": "user", "content": [{"type": "input_audio", "input_audio": {"data": "AAAA"}}]},
        {"role": "user", "content": [{"type": "file", "file": {"file_id": "file-1"}}]},
        {"role": "user", "content": "Hi", "images": ["iVBORw0KGgo="]},
        {"role": "tool", "content": '{"screenshot":"data:image/png;base64,iVBORw0KGgo="}'},
    ],
)
def test_other_unreadable_forms_are_refused(gateway, provider, message):
    assert gateway.chat(messages=[message]).json()["error"]["code"] == "unscannable_content"
    assert not provider.received


SKILL = {"type": "inline", "source": {"type": "base64", "data": "UEsDBBQAAAAIAA=="}}
VIDEO = {"type": "input_video_reference", "execution": "server", "file_id": "file-1"}


@pytest.mark.parametrize(
    "fields",
    [
        {"tools": [{"type": "shell", "environment": {"skills": [SKILL]}}]},
        {"tools": [{"type": "image_generation", "input_image_mask": {"file_id": "file-1"}}]},
        {"input": [{"role": "user", "content": [VIDEO]}]},
    ],
    ids=["zipped skill", "image mask", "video"],
)
def test_files_outside_the_usual_parts_are_refused(gateway, provider, fields):
    reply = gateway.post("/v1/responses", {"model": "smart", "input": "Hi"} | fields)
    assert reply.status_code == 422 and not provider.received


def test_a_zipped_skill_is_left_out_where_no_notice_can_stand(open_gateway, provider):
    gateway = open_gateway(policy={"unreadable_content": "notice"})
    named = {"type": "skill_reference", "skill_id": "skill_1"}
    tool = {"type": "shell", "environment": {"skills": [SKILL, named, SKILL]}}
    gateway.post("/v1/responses", {"model": "smart", "input": "Hi", "tools": [tool]})
    assert provider.last.body["tools"][0]["environment"]["skills"] == [named]
    assert gateway.routing()[0].details["attachments"] == 2


def test_a_text_file_and_its_name_are_masked(talk, provider):
    provider.script.append(Say("ok"))
    data = base64.b64encode(b"Pay Kasimir Brandt by Friday").decode()
    talk.say([talk.file("Kasimir_Brandt_payslip.txt", "text/plain", data)])
    assert base64.b64encode(b"Pay [PERSON_1").decode()[:16] in provider.everything
    assert data not in provider.everything and not re.search("Kasimir|Brandt", provider.everything)


def test_keys_that_name_someone_are_masked_and_a_programmers_are_not(gateway, provider):
    jargon = dict.fromkeys(["k", "sku", "tz", "lat", "qty", "createdAt", "max_len", "x-api-ver"], 1)
    people = {"Wren Halloway": 1, "ines_varga": 2}
    gateway.chat(messages=[{"role": "tool", "content": json.dumps([jargon, people])}])
    sent_jargon, sent_people = json.loads(provider.last.body["messages"][-1]["content"])
    assert sent_jargon == jargon and not re.search("(?i)wren|halloway|ines|varga", str(sent_people))


def test_a_generic_key_is_read_with_its_parent(gateway, provider):
    record = {"passport": {"number": "X4821399"}, "birth": {"date": "1984-03-03"}}
    gateway.chat(messages=[{"role": "tool", "content": json.dumps(record)}], metadata=record)
    assert not re.search("4821399|1984", provider.everything)


def test_a_notice_takes_the_shape_of_its_list(open_gateway, provider):
    gateway = open_gateway(policy={"unreadable_content": "notice"})
    drawn = {"type": "image_generation_call", "id": "ig_1", "result": "iVBORw0KGgo="}
    logs, plot = {"type": "logs", "logs": "done"}, {"type": "image", "url": "https://a.test/1.png"}
    ran = {"type": "code_interpreter_call", "id": "ci_1", "outputs": [plot, logs]}
    gateway.post("/v1/responses", {"model": "smart", "input": [drawn, ran]})
    assert provider.last.body["input"][-2:] == [
        {"role": "assistant", "content": NOTICE},
        ran | {"outputs": [logs]},
    ]


def test_a_reference_is_read_like_the_name_that_it_points_to(gateway, provider):
    schema = {"properties": {"at": {"$ref": "#/$defs/GeoPoint"}}, "$defs": {"GeoPoint": {}}}
    gateway.chat(tools=[{"type": "function", "function": {"name": "find", "parameters": schema}}])
    assert provider.last.body["tools"][0]["function"]["parameters"] == schema
