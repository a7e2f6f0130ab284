"""Embeddings, token counts, Azure-style callers, wildcards, the echo model and rate limits."""

import re
import threading
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import ANY

import openai
import pytest

from anonymization import snapshots
from tests.relay.clients import anthropic_client, openai_client
from tests.relay.test_tiers import answering

TURNS = [{"role": "user", "content": "I am Wren Halloway"}]


def test_queries_and_documents_get_the_same_placeholder(gateway, provider):
    embeddings = openai_client(gateway.server, gateway.key).embeddings
    documents = embeddings.create(model="smart", input=["Ask Ines Varga", "Ask Wren Halloway"])
    embeddings.create(model="smart", input="Ask Wren Halloway")
    assert [item.embedding for item in documents.data] == [[0.25, 0.5]] * 2
    assert provider.received[0].body["input"][1] == provider.last.body["input"]
    assert re.fullmatch(r"Ask \[PERSON_\w+\]", provider.last.body["input"])


def test_token_ids_are_refused_with_the_way_out(gateway, provider):
    with pytest.raises(openai.UnprocessableEntityError, match="check_embedding_ctx_length=False"):
        openai_client(gateway.server, gateway.key).embeddings.create(
            model="smart", input=[[40, 716]]
        )
    assert not provider.received


@pytest.mark.parametrize(("spare_model", "status"), [("m", 200), ("other", 502)])
def test_embeddings_fall_back_to_the_same_model_only(open_gateway, provider, spare_model, status):
    provider.script.append(answering(500))
    targets = [{"provider": "cloud", "model": "m"}, {"provider": "spare", "model": spare_model}]
    gateway = open_gateway(
        [provider.config(), provider.config("spare")], [{"name": "smart", "targets": targets}]
    )
    assert gateway.post("/v1/embeddings", {"model": "smart", "input": "a"}).status_code == status


def test_tokens_are_counted_on_the_masked_text_with_the_callers_betas(open_gateway, provider):
    gateway = open_gateway([provider.config(api_key="upstream-key")])
    messages = anthropic_client(gateway.server, gateway.key).beta.messages
    assert messages.count_tokens(model="smart", messages=TURNS, betas=["b-1"]).input_tokens == 11
    headers = {name.lower(): value for name, value in provider.last.headers.items()}
    assert "b-1" in headers["anthropic-beta"] and headers["anthropic-version"]
    assert headers["x-api-key"] == "upstream-key" and "Halloway" not in provider.everything


def test_an_azure_client_reaches_an_azure_provider(open_gateway, provider):
    config = provider.config(
        api_key="azure-key", auth_header="api-key", query={"api-version": "v9"}
    )
    gateway = open_gateway([config])
    client = openai.AzureOpenAI(
        azure_endpoint=gateway.server, api_key=gateway.key, api_version="2024-10-21"
    )
    answer = client.chat.completions.create(model="smart", messages=TURNS)
    assert answer.choices[0].message.content == "I am Wren Halloway"
    assert (provider.last.headers["api-key"], provider.last.query) == (
        "azure-key",
        {"api-version": "v9"},
    )


def test_a_wildcard_passes_on_a_model_name_but_no_free_text(open_gateway, provider):
    gateway = open_gateway(models=[{"name": "claude-*", "targets": [{"provider": "cloud"}]}])
    gateway.chat(model="claude-x-5")
    assert gateway.chat(model="claude-odile@brankov.org").status_code == 404
    assert [received.body["model"] for received in provider.received] == ["claude-x-5"]


def test_both_sdks_list_the_models(gateway):
    for connect in openai_client, anthropic_client:
        assert "smart" in [model.id for model in connect(gateway.server, gateway.key).models.list()]


def test_the_echo_model_needs_no_provider(open_gateway, streamed):
    gateway = open_gateway([{"name": "echo", "base_url": "echo:", "tier": 4}])
    assert gateway.talk(streamed=streamed).say("I am Wren Halloway").text == "I am Wren Halloway"
    assert gateway.routing()[0].placeholders_restored == 1


def test_detect_reports_what_the_relay_would_replace(gateway):
    entities = gateway.post("/v1/detect", {"text": "🧾 Wren Halloway: halloway.pdf"}).json()[
        "entities"
    ]
    assert [(e["start"], e["end"], e["type"]) for e in entities] == [
        (2, 15, "PERSON"),
        (17, 25, ANY),
    ]
    assert [event.action for event in gateway.events()] == ["text.detect"]
    assert gateway.post("/v1/detect", {"text": 5}).status_code == 400


@pytest.mark.parametrize("limit", [{"requests_per_minute": 2}, {"tokens_per_minute": 30}])
def test_rate_limits(open_gateway, provider, limit):
    gateway = open_gateway(**limit)
    *allowed, refused = [gateway.chat() for _ in range(3)]
    assert [reply.status_code for reply in allowed] == [200, 200] and len(provider.received) == 2
    assert (refused.status_code, refused.json()["error"]["code"]) == (429, "rate_limit_exceeded")
    assert 0 < int(refused.headers["retry-after"]) <= 60


def test_a_policy_that_is_slow_to_load_holds_up_no_other_project(open_gateway, monkeypatch):
    slow, other = open_gateway(policy={"allow": ["Ford"]}), open_gateway()
    reading, released = threading.Event(), threading.Event()

    def read_version(version, read=snapshots.read_version):
        if (policy := read(version)).allow:
            reading.set()
            released.wait(20)
        return policy

    monkeypatch.setattr(snapshots, "read_version", read_version)
    with ThreadPoolExecutor(20) as callers:
        waiting = [callers.submit(slow.chat) for _ in range(20)]
        try:
            assert reading.wait(10)
            assert [other.chat().status_code for _ in range(3)] == [200] * 3
            assert not any(call.done() for call in waiting)
        finally:
            released.set()
    assert {call.result().status_code for call in waiting} == {200}
