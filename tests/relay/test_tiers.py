"""Floors, privilege, opt-outs and fallbacks, and what the trail says of each."""

import asyncio

import pytest
from aiohttp import web

from audit import writer
from tests.relay.clients import ERRORS, code_of
from tests.wire import last_text

NAMED = "I am Wren Halloway"


def answering(status, body=None, **headers):
    async def handler(request):
        return web.json_response(body, status=status, headers=headers)

    return handler


@pytest.fixture
def local(new_provider):
    return new_provider()


@pytest.fixture
def both(open_gateway, local, provider):
    """The models `local` (tier 1), `cloud` (tier 4), and `smart`, which tries the cloud first."""
    targets = {name: {"provider": name, "model": "m"} for name in ("cloud", "local")}
    models = [{"name": name, "targets": [target]} for name, target in targets.items()]
    models.append({"name": "smart", "targets": list(targets.values())})
    return lambda **fields: open_gateway(
        [local.config("local", 1), provider.config()], models, **fields
    )


def test_a_privileged_project_reaches_tier_1_verbatim_and_nothing_else(
    both, local, provider, dialect
):
    gateway = both(privileged=True)
    gateway.talk(dialect, model="local").say(NAMED)
    with pytest.raises(ERRORS) as error:
        gateway.talk(dialect, model="cloud").say(NAMED)
    assert (error.value.status_code, code_of(error)) == (403, "tier_below_minimum")
    details = error.value.response.json()["error"]["details"]
    assert details == {"required_tier": 1, "resolved_tier": 4, "source": "project"}
    assert last_text(local.last.body) == NAMED and not provider.received
    basis = f"project:{gateway.made.project.slug}"
    assert [
        (e.action, e.privilege_marked, e.privilege_basis, e.routed_inference_tier)
        for e in gateway.events()
    ] == [
        ("inference.attempt", True, basis, 1),
        ("inference.refused", True, basis, 4),
    ]
    assert [
        (r.anonymization_applied, r.skip_reason, r.refused, r.refusal_reason)
        for r in gateway.routing()
    ] == [
        (False, "privileged", False, ""),
        (False, "", True, "tier_below_minimum"),
    ]
    listed = gateway.http.get("/v1/models", headers={"x-api-key": gateway.key}).json()["data"]
    assert {"local", "smart"} == {model["id"] for model in listed} & {"local", "smart", "cloud"}


def test_a_local_model_that_fails_over_to_the_cloud_sends_masked_text(
    open_gateway, local, provider, dialect, streamed
):
    local.script.append(answering(500))
    gateway = open_gateway([local.config("local", 1), provider.config()])
    assert gateway.talk(dialect, streamed).say(NAMED).text == NAMED
    assert (last_text(local.last.body), last_text(provider.last.body)) == (NAMED, "I am [PERSON_1]")
    rows = gateway.routing()
    assert [
        (r.attempt, r.routed_inference_tier, r.anonymization_applied, r.outcome) for r in rows
    ] == [
        (1, 1, False, "provider_unavailable"),
        (2, 4, True, "completed"),
    ]
    assert {row.request_id for row in rows + gateway.events()} == {rows[0].request_id}


@pytest.mark.parametrize(
    "control",
    [
        {"privileged": True},
        {"lq_ai_privileged": True, "privileged": False},
        {"minimum_inference_tier": 1},
        {"lq_ai_project_minimum_inference_tier": 3},
    ],
)
def test_a_request_can_ask_for_a_stricter_floor(both, local, provider, control):
    gateway = both()
    assert gateway.chat(lq_ai_chat_id="c1", **control).headers["x-allonym-tier"] == "1"
    assert gateway.chat(model="cloud", **control).json()["error"]["code"] == "tier_below_minimum"
    assert set(local.last.body) == {"model", "messages"} and not provider.received


def test_a_request_cannot_ask_for_a_weaker_floor(both):
    assert (
        both(minimum_inference_tier=1).chat(model="cloud", minimum_inference_tier=5).status_code
        == 403
    )


def test_a_location_that_the_project_does_not_allow_is_refused(both):
    reply = both(allowed_locations=["local", "eu"]).chat(model="cloud")
    assert (reply.status_code, reply.json()["error"]["code"]) == (403, "location_not_allowed")


SKIPPED = [
    {"role": "system", "content": "Ask Ines Varga", "lq_ai_skip_anonymization": True},
    {"role": "user", "content": NAMED},
]


@pytest.mark.parametrize("loosening", [{"anonymize": False}, {"messages": SKIPPED}])
def test_loosening_is_refused_unless_the_project_allows_it(gateway, provider, loosening):
    reply = gateway.chat(**loosening)
    assert (reply.status_code, reply.json()["error"]["code"]) == (403, "opt_out_not_allowed")
    assert not provider.received


def test_each_allowed_loosening_is_in_the_audit_row(both, provider):
    gateway = both(allow_opt_out=True)
    assert gateway.chat(NAMED, anonymize=False).headers["x-allonym-anonymized"] == "false"
    assert NAMED in provider.last.text
    gateway.chat(messages=SKIPPED)
    assert "Ines Varga" in provider.last.text and "Halloway" not in provider.last.text
    assert "anonymiz" not in provider.everything
    assert [e.details["loosened"] for e in gateway.events()] == [["opt_out"], ["opt_out_message"]]


def test_local_only_and_block_hold_even_when_the_caller_opts_out(both, local, provider):
    gateway = both(
        allow_opt_out=True, policy={"actions": {"IBAN": "local_only", "CREDIT_CARD": "block"}}
    )
    iban = "Pay CH93 0076 2011 6238 5295 7"
    assert gateway.chat(iban, anonymize=False).headers["x-allonym-tier"] == "1"
    assert gateway.chat(iban, model="cloud").json()["error"]["details"]["source"] == "local_only"
    blocked = gateway.chat("pay 5555 5555 5555 4444", anonymize=False)
    assert (blocked.status_code, blocked.json()["error"]["code"]) == (422, "blocked_entity")
    assert gateway.routing()[-1].entity_counts == {"CREDIT_CARD": 1}
    assert len(local.received) == 1 and not provider.received


def test_a_warning_names_the_type(open_gateway, provider):
    reply = open_gateway(policy={"actions": {"PERSON": "warn"}}).chat(NAMED)
    assert reply.headers["x-allonym-warnings"] == "PERSON" and NAMED in provider.last.text


def test_both_rows_tell_who_called_and_what_was_found(open_gateway, provider):
    gateway = open_gateway(end_user_header="X-User", reference_header="X-Matter")
    body = {"model": "smart", "messages": [{"role": "user", "content": NAMED}]}
    reply = gateway.post(
        "/v1/chat/completions", body, x_user="u7", x_matter="m9", x_request_id="mine"
    )
    [event], [row] = gateway.events(), gateway.routing()
    assert event.request_id == row.request_id == reply.headers["x-request-id"] != "mine"
    assert (event.end_user, event.reference, event.caller_request_id) == ("u7", "m9", "mine")
    assert (row.requested_model, row.routed_model, row.entity_counts) == (
        "smart",
        "m",
        {"PERSON": 1},
    )
    [finding] = row.findings
    assert [finding[k] for k in ("path", "offset", "length", "action")] == [
        "messages[0].content",
        5,
        13,
        "tokenize",
    ]
    assert [reply.headers[f"x-allonym-{k}"] for k in ("tier", "provider", "anonymized")] == [
        "4",
        "cloud",
        "true",
    ]
    assert not {"x-user", "x-matter", "x-request-id"} & {
        name.lower() for name in provider.last.headers
    }
    assert gateway.key not in provider.everything


def test_the_audit_row_is_committed_before_the_provider_is_called(gateway, provider, monkeypatch):
    submit, seen = writer.submit, []

    def watched(*rows):
        future = submit(*rows)
        future.add_done_callback(lambda _: seen.append(len(provider.received)))
        return future

    monkeypatch.setattr(writer, "submit", watched)
    gateway.chat()
    assert seen[0] == 0 and len(provider.received) == 1


@pytest.mark.parametrize("status", [429, 500, 529, "empty", "slow"])
def test_the_next_target_is_tried_before_the_first_byte(open_gateway, local, provider, status):
    async def misbehaving(request):
        await asyncio.sleep(30 if status == "slow" else 0)
        return web.Response(content_type="text/event-stream")

    local.script.append(answering(status) if isinstance(status, int) else misbehaving)
    gateway = open_gateway([local.config("first", timeout_seconds=1), provider.config()])
    assert gateway.chat(stream=True).headers["x-allonym-provider"] == "cloud"


@pytest.mark.parametrize(("status", "passed_on"), [(400, 400), (429, 429), (503, 502)])
def test_the_providers_own_error_is_passed_on_restored(talk, provider, status, passed_on):
    body = {"error": {"message": "Not for [PERSON_1]"}}
    provider.script.append(answering(status, body, **{"Retry-After": "7"}))
    with pytest.raises(ERRORS, match="Not for Wren Halloway") as error:
        talk.say(NAMED)
    assert (error.value.status_code, error.value.response.headers["retry-after"]) == (
        passed_on,
        "7",
    )


@pytest.mark.parametrize("status", [401, 307])
def test_a_wrong_credential_or_address_is_the_operators_fault(gateway, provider, local, status):
    provider.script.append(answering(status, {"error": "bad key sk-abc"}, location=local.url))
    reply = gateway.chat()
    assert (reply.status_code, reply.headers["x-should-retry"]) == (502, "false")
    assert "sk-abc" not in reply.text and not local.received


def test_a_provider_whose_key_is_not_set_is_not_called(open_gateway, local, provider):
    keyless = local.config("first", api_key_env="NOT_SET_ANYWHERE")
    reply = open_gateway([keyless]).chat()
    assert (reply.status_code, reply.headers["x-should-retry"]) == (502, "false")
    assert "is not set" in reply.text
    assert open_gateway([keyless, provider.config()]).chat().status_code == 200
    assert not local.received


def test_saying_privileged_is_no_way_around_masking_at_tier_1(both, local):
    both(policy={"apply_at_tiers": [1, 2, 3, 4, 5]}).chat(NAMED, privileged=True)
    assert last_text(local.last.body) == "I am [PERSON_1]"
