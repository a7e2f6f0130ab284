import json
from concurrent.futures import Future

import pytest
from django.db.backends.utils import CursorWrapper
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from audit import writer
from tests.engine.stubs import Stub
from tests.text_api.calling import answer_of, refusal

MAIL = "odile.brankov@example.org"
CARD = "5555 5555 5555 4444"


def round_trip(api, value):
    answer = answer_of(api.anonymize(value))
    assert api.restored(answer["text"], ticket=answer["ticket"]) == value
    return answer


def test_a_text_gets_placeholders_entities_and_a_ticket(api):
    response = api.anonymize(f"🧾 Wren Halloway wrote from {MAIL}")
    answer = answer_of(response)
    assert answer["text"] == "🧾 [PERSON_1] wrote from [EMAIL_ADDRESS_1]"
    assert [(e["start"], e["end"], e["type"], e["placeholder"]) for e in answer["entities"]] == [
        (2, 15, "PERSON", "[PERSON_1]"),
        (27, 52, "EMAIL_ADDRESS", "[EMAIL_ADDRESS_1]"),
    ]
    assert "Halloway" not in response.text
    assert response.headers["x-allonym-anonymized"] == "true"
    assert response.headers["cache-control"] == "no-store"
    reply = r"Dear [person_1], I wrote to \[EMAIL\_ADDRESS\_1\]."
    assert api.restored(reply, ticket=answer["ticket"]) == f"Dear Wren Halloway, I wrote to {MAIL}."


def test_texts_in_a_list_share_their_placeholders(api):
    answer = round_trip(api, ["Tomas Quill owes me", "", "Priya Oakhurst paid Tomas Quill"])
    assert answer["text"] == ["[PERSON_1] owes me", "", "[PERSON_2] paid [PERSON_1]"]
    assert [entity["path"] for entity in answer["entities"]] == ["text[0]", "text[2]", "text[2]"]


def test_json_is_masked_in_values_keys_and_inner_json(api):
    inner = json.dumps({"to": MAIL})
    answer = round_trip(api, {MAIL: [{"arguments": inner, "paid": True, "note": None}]})
    masked = {"arguments": '{"to": "[EMAIL_ADDRESS_1]"}', "paid": True, "note": None}
    assert answer["text"] == {"[EMAIL_ADDRESS_1]": [masked]}
    assert "odile" not in json.dumps(answer)


def test_numbers_keep_their_spelling(api):
    value = b"[1.10,9007199254740993,123456789012345678901234567890.5]"
    assert value in api.post("/v1/anonymize", b'{"text":%s}' % value).content


@pytest.mark.parametrize("action", ["tokenize", "pseudonymize"])
def test_a_masked_number_comes_back_as_a_number(open_api, action):
    api, card = open_api(actions={"CREDIT_CARD": action}), 5555555555554444
    value = {"card": card, "note": f"Charge {card}", "log": json.dumps({"cards": [card]})}
    answer = round_trip(api, value)
    assert str(card) not in json.dumps(answer)
    placeholder = answer["text"]["card"]
    assert api.restored(placeholder, ticket=answer["ticket"]) == str(card)
    assert api.restored({placeholder: 1}, ticket=answer["ticket"]) == {str(card): 1}
    round_trip(api, {"card": str(card)})


def test_a_value_with_quotes_stays_valid_inside_inner_json(open_api):
    name = 'Dara "Dee" O\'Fallon'
    api = open_api(deny=[{"value": name, "type": "PERSON"}])
    ticket = answer_of(api.anonymize(name))["ticket"]
    restored = api.restored({"arguments": '{"k": "[PERSON_1]"}'}, ticket=ticket)
    assert json.loads(restored["arguments"]) == {"k": name}


PIECES = [
    MAIL,
    "Wren Halloway",
    "HALLOWAY",
    "[PERSON_1]",
    "PERSON_1",
    "[person_2]",
    " ",
    "\r\n",
    '"',
]
TEXTS = st.lists(st.sampled_from(PIECES) | st.text("aé🧾\\{[_", max_size=3), max_size=6).map(
    "".join
)
VALUES = st.recursive(
    TEXTS | st.booleans() | st.integers(0, 999) | st.just(4012888888881881),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXTS, inner, max_size=3),
    max_leaves=5,
)


@settings(max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(value=VALUES)
def test_any_value_comes_back_exactly(api, value):
    round_trip(api, value if isinstance(value, str) else {"value": value})


@pytest.mark.parametrize(
    ("treatment", "expected"),
    [("keep", f"{MAIL} [PERSON_7]"), ("drop", f"{MAIL} "), ("refuse", None)],
)
def test_unknown_placeholders_follow_the_policy(open_api, treatment, expected):
    api = open_api(unknown_placeholders=treatment)
    ticket = round_trip(api, f"{MAIL} [PERSON_3]")["ticket"]  # the input's own is not unknown
    response = api.deanonymize("[EMAIL_ADDRESS_1] [PERSON_7]", ticket=ticket)
    if expected is None:
        assert refusal(response) == (422, "unknown_placeholder")
    else:
        assert answer_of(response) == {"text": expected}
        assert response.headers["x-allonym-unknown-placeholders"] == "1"
    assert api.routing()[-1].placeholders_unknown == 1


def test_an_irreversible_action_leaves_nothing_to_restore(open_api):
    api = open_api(actions={"EMAIL_ADDRESS": "redact", "CREDIT_CARD": "warn"})
    response = api.anonymize(f"{MAIL} {CARD}")
    assert response.headers["x-allonym-warnings"] == "CREDIT_CARD"
    answer = answer_of(response)
    assert api.restored(answer["text"], ticket=answer["ticket"]) == f"[REDACTED] {CARD}"


@pytest.mark.parametrize("action", ["block", "local_only"])
def test_what_may_not_leave_is_refused_even_if_dropped_or_added(open_api, action):
    api = open_api({"allow_opt_out": True}, actions={"CREDIT_CARD": action})
    span = {"start": 0, "end": len(CARD)}
    for response in (
        api.anonymize(CARD),
        api.anonymize(CARD, corrections={"drop": [span]}),
        api.anonymize("x" * 20, corrections={"add": [span | {"type": "CREDIT_CARD"}]}),
    ):
        assert refusal(response) == (422, "blocked_entity")
        assert response.json()["error"]["details"] == {"types": ["CREDIT_CARD"]}
    assert api.masked(MAIL) == "[EMAIL_ADDRESS_1]"


def test_a_privileged_project_gets_no_second_version_of_its_text(open_api):
    assert refusal(open_api({"privileged": True}).anonymize(MAIL)) == (403, "privileged_project")


def test_a_reviewer_adds_a_span_and_its_repeats(open_api):
    api = open_api(preset="code")
    texts = ["the zorvex file", "see zorvex"]
    corrections = {"add": [{"path": "text[0]", "start": 4, "end": 10}]}
    answer = answer_of(api.anonymize(texts, corrections=corrections))
    assert answer["text"] == ["the [CONFIDENTIAL_1] file", "see [CONFIDENTIAL_1]"]
    assert api.restored(answer["text"], ticket=answer["ticket"]) == texts


def test_dropping_a_find_needs_the_projects_consent_and_is_audited(api, open_api):
    text = f"Wren Halloway, {MAIL}"
    corrections = {"drop": answer_of(api.anonymize(text))["entities"][1:]}
    assert refusal(api.anonymize(text, corrections=corrections)) == (403, "opt_out_not_allowed")
    loose = open_api({"allow_opt_out": True})
    assert loose.masked(text, corrections=corrections) == f"[PERSON_1], {MAIL}"
    assert loose.events()[-1].details["loosened"] == ["corrections"]


def test_a_correction_that_would_not_mask_is_refused(open_api):
    api = open_api(actions={"IBAN": "observe"})
    types = [{"type": name} for name in ("LITERAL", "RESERVED", "IBAN", "WREN_HALLOWAY")]
    for change in (*types, {"end": 99}, {"end": 0}, {"start": -1}, {"path": "text[0]"}):
        added = {"start": 0, "end": len(MAIL)} | change
        response = api.anonymize(MAIL, corrections={"add": [added]})
        assert refusal(response) == (400, "invalid_request")
        assert "HALLOWAY" not in response.text


def test_both_audit_rows_are_there_and_hold_no_value(api):
    masked = api.anonymize({MAIL: "Wren Halloway"})
    restored = api.deanonymize("[PERSON_1]", ticket=masked.json()["ticket"])
    events, routing = api.events(), api.routing()
    assert [event.action for event in events] == ["text.anonymize", "text.deanonymize"]
    ids = [response.headers["x-request-id"] for response in (masked, restored)]
    assert [row.request_id for row in events] == [row.request_id for row in routing] == ids
    assert routing[0].entity_counts == {"EMAIL_ADDRESS": 1, "PERSON": 1}
    assert (routing[0].anonymization_applied, routing[1].placeholders_restored) == (True, 1)
    rows = str([vars(row) for row in events + routing])
    assert "Halloway" not in rows and "odile" not in rows and "ticket1" not in rows


def test_no_answer_goes_out_without_its_audit_rows(api, monkeypatch):
    ticket = answer_of(api.anonymize(MAIL))["ticket"]
    failed = Future()
    failed.set_exception(writer.AuditUnavailableError())
    monkeypatch.setattr(writer, "submit", lambda *rows: failed)
    for response in (
        api.anonymize(MAIL),
        api.deanonymize("[EMAIL_ADDRESS_1]", ticket=ticket),
        api.post("/analyze", {"text": MAIL}),
    ):
        assert refusal(response) == (503, "audit_unavailable")


def test_a_failing_recognizer_refuses_without_quoting(open_api, detect_with):
    def fail(text):
        raise RuntimeError(text)

    detect_with(Stub(fail))
    response = open_api().anonymize(MAIL)
    assert refusal(response) == (503, "detection_unavailable")
    assert "odile" not in response.text


def test_a_call_reads_no_configuration(api, monkeypatch):
    round_trip(api, MAIL)
    queries, execute = [], CursorWrapper.execute
    monkeypatch.setattr(
        CursorWrapper,
        "execute",
        lambda self, sql, *a: queries.append(sql) or execute(self, sql, *a),
    )
    round_trip(api, MAIL)
    assert [sql for sql in queries if "anonymization_" in sql or "tenants_project" in sql] == []
