"""What the provider gets and what comes back, in every dialect, whole and streamed."""

import json
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from anonymization.engine.finds import Find
from anonymization.engine.placeholders import INSTRUCTION
from tests.engine.stubs import Stub, first_of
from tests.relay.clients import DIALECTS
from tests.wire import Say, last_text

FILLER = "the quick report was read again and then put away " * 300


def sent(provider):
    return last_text(provider.last.body)


def test_text_goes_out_masked_and_comes_back_exactly(talk, provider):
    text = "🧾🧾 Zoë Marchetti-Oduya, ok"
    heard = talk.say(text)
    assert sent(provider) == "🧾🧾 [PERSON_1], ok"
    assert heard.text == text
    assert heard.deltas == (text if talk.streamed else "")


def test_overlapping_finds_become_one_placeholder(talk, provider, detect_with):
    spans = [Find(9, 18, "PHONE_NUMBER", 1.0, "stub"), Find(2, 6, "PERSON", 1.0, "stub")]
    detect_with(Stub(lambda text: spans if text.startswith("pay") else []), alone=False)
    assert talk.say("pay 5555 5555 5555 4444, today").text == "pay 5555 5555 5555 4444, today"
    assert sent(provider) == "pa[CREDIT_CARD_1], today"


def test_a_person_keeps_one_placeholder_and_a_literal_stays_a_literal(talk, provider):
    talk.turns.append({"role": "user", "content": "Tomas Quill owes me"})
    talk.say("Priya Oakhurst paid Tomas Quill")
    assert sent(provider) == "[PERSON_2] paid [PERSON_1]"
    talk.turns.clear()
    text = "[PERSON_1] says that Priya Oakhurst paid Tomas Quill, not [PERSON_2]"
    assert talk.say(text).text == text
    assert sent(provider) == "[PERSON_1] says that [PERSON_2] paid [PERSON_3], not [LITERAL_1]"


def test_one_caller_never_gets_another_callers_value(gateway, provider, dialect, streamed):
    provider.script += [Say("[PERSON_1] and [PERSON_2]")] * 2
    texts = "I am Ansel Duvoir, with Ines Varga", "I am Mirela Stroud"
    with ThreadPoolExecutor() as pool:
        first, second = pool.map(lambda text: gateway.talk(dialect, streamed).say(text).text, texts)
    assert (first, second) == ("Ansel Duvoir and Ines Varga", "Mirela Stroud and [PERSON_2]")


def test_altered_placeholders_restore_and_invented_ones_are_counted(talk, gateway, provider):
    provider.script.append(
        Say(r"[person_1] \[PERSON\_1\] PERSON_1 [PERSON_1]'s [PERSON_12] [PERSON]")
    )
    heard = talk.say("Tomas Quill met Priya Oakhurst")
    assert heard.text == "Tomas Quill " * 3 + "Tomas Quill's [PERSON_12] [PERSON]"
    [row] = gateway.routing()
    assert (row.placeholders_restored, row.placeholders_repaired, row.placeholders_unknown) == (
        4,
        3,
        2,
    )


def test_every_output_field_is_restored_but_a_signed_one(talk, provider):
    call = ("save", '{"k":"[PERSON_1]"}')
    provider.script += [
        Say("Hi [PERSON_1]", [call], "Is it [PERSON_1]?"),
        Say(refusal="No, [PERSON_1]"),
    ]
    heard = talk.say("My tenant is Wren Halloway")
    assert (heard.text, heard.calls[0][1:]) == (
        "Hi Wren Halloway",
        ("save", {"k": "Wren Halloway"}),
    )
    signed = talk.path == "messages"
    assert heard.thinking == ("Is it [PERSON_1]?" if signed else "Is it Wren Halloway?")
    refused = talk.answer(heard, "saved")
    assert (refused.refusal or refused.text) == "No, Wren Halloway"


AWKWARD = {'Dara "Dee" O\'Fallon': "PERSON", "Flat 2\n14\\B Larkmead": "ADDRESS"}


def test_arguments_stay_valid_json_and_calls_stay_apart(talk, provider, detect_with):
    detect_with(first_of(AWKWARD))
    first = r'{"who":"\u005bPERSON_1]","big":9007199254740993}'
    provider.script.append(
        Say(calls=[("a", first), ("b", '{"[ADDRESS_1]":["[ADDRESS_1]"]}')], piece=1)
    )
    person, address = AWKWARD
    heard = talk.say(f"{person} of {address}")
    expected = [{"who": person, "big": 9007199254740993}, {address: [address]}]
    assert [arguments for _, _, arguments in heard.calls] == expected


def test_json_inside_an_argument_stays_valid_json(talk, provider, detect_with):
    detect_with(first_of(AWKWARD))
    written = {"body": '{"who":"[PERSON_1]","at":"[ADDRESS_1]"}', "note": '"[PERSON_1]" asked'}
    provider.script.append(Say(calls=[("post", json.dumps(written))], piece=1))
    person, address = AWKWARD
    [(_, _, arguments)] = talk.say(f"{person} of {address}").calls
    assert json.loads(arguments["body"]) == {"who": person, "at": address}
    assert arguments["note"] == f'"{person}" asked'


def test_json_mode_content_stays_valid_json(talk, provider, detect_with):
    detect_with(first_of(AWKWARD))
    provider.script.append(Say('{"who":"[PERSON_1]","at":"[ADDRESS_1]","n":1.10}', piece=1))
    person, address = AWKWARD
    text = talk.say(f"{person} of {address}", **talk.json_mode).text
    assert json.loads(text) == {"who": person, "at": address, "n": 1.1} and "1.10" in text


def test_numbers_in_a_request_keep_their_spelling(gateway, provider):
    call = b'{"type":"tool_use","id":"t","name":"f","input":{"a":1.10,"b":1e3}}'
    turns = b'[{"role":"assistant","content":[%s]}]' % call
    gateway.post(
        "/v1/messages", b'{"model":"smart","seed":123456789012345678901,"messages":%s}' % turns
    )
    assert call in provider.last.raw and b"123456789012345678901" in provider.last.raw


def test_two_relays_in_a_row_nest_no_placeholder(
    open_gateway, gateway, provider, dialect, streamed
):
    inner = provider.config(base_url=f"{gateway.server}/v1", api_key=gateway.key)
    models = [{"name": "smart", "targets": [{"provider": "cloud", "model": "smart"}]}]
    text = "Ring +44 7700 900417"
    assert open_gateway([inner], models).talk(dialect, streamed).say(text).text == text
    assert sent(provider) == "Ring [PHONE_NUMBER_1]"
    assert provider.last.text.count(INSTRUCTION) == 1


@pytest.mark.parametrize(
    "before",
    [FILLER, ",".join("7" * 600) + " ", "東京は晴れです" * 150 + " "],
    ids=["words", "digits", "unspaced"],
)
def test_a_name_at_the_end_of_a_long_text_is_masked(gateway, provider, dialect, before):
    text = f"{before}signed, Leopold Nkemelu"
    assert gateway.talk(dialect, True).say(text).text == text
    assert sent(provider).endswith("signed, [PERSON_1]")


def test_a_name_is_masked_whole_wherever_a_window_ends(gateway):
    for words in range(80, 280, 3):
        text = f"{'and ' * words}it was signed by Leopold Nkemelu on the day."
        entities = gateway.post("/v1/detect", {"text": text}).json()["entities"]
        assert [text[e["start"] : e["end"]] for e in entities] == ["Leopold Nkemelu"], words


@pytest.mark.parametrize(
    ("text", "gone"),
    [
        ("HALVARD ESPEDAL", "HALVARD ESPEDAL"),
        ("ask yusra al-tamimi", "yusra al tamimi"),
        ("Femke van der Plas", "Femke van der Plas"),
        ("| Name | Role |\n|---|---|\n| Oyelaran Fisk | buyer |", "Oyelaran Fisk"),
        ("14 Larkmead Close, Flat 2", "14 Larkmead Close Flat 2"),
        (
            "Dear Sunniva,\n\nThe keys are ready.\n\nBest,\nTeodor Brandvik",
            "Sunniva Teodor Brandvik",
        ),
        ("noor.\u200bvance@example.net", "noor vance example"),
        ("noor.vance%40example.net", "noor vance example"),
        ("call ＋４４ ７７００ ９００４１７", "４４ ７７００ ９００４１７"),
        ("call +41\u00a079\u00a0123\u00a045\u00a067", "41 79 123 45 67"),
        (r'{"name": "Ren\u00e9e Tasker"}', "Ren u00e9e Tasker"),
        ("Beatrix Olanrewaju lives at 9 Tansy Row", "Beatrix Olanrewaju 9 Tansy Row"),
    ],
)
def test_hard_spellings_are_masked_and_come_back_as_typed(gateway, provider, text, gone):
    for dialect in DIALECTS:
        for streamed in (False, True):
            assert gateway.talk(dialect, streamed).say(text).text == text
            clear = re.sub(r"\[[A-Z_]+_\d+\w*\]", " ", sent(provider))
            assert not set(re.findall(r"\w+", clear)) & set(gone.split())


def test_what_identifies_nobody_stays(open_gateway, provider, dialect, streamed):
    gateway = open_gateway(policy={"allow": ["Ford"]})
    for text, expected in [
        ("Move the Jenkins job to S3 by Friday, build 7712045",) * 2,
        ("Imogen Ashford drives a Ford", "[PERSON_1] drives a Ford"),
    ]:
        gateway.talk(dialect, streamed).say(text)
        assert sent(provider) == expected


def test_stand_ins_restore_in_text_and_arguments(open_gateway, provider, dialect, streamed):
    def reply(body):
        name = last_text(body).removeprefix("My tenant is ")
        return Say(f"Ms {name.split()[1]}.", [("save", json.dumps({"k": f"\n{name}"}))], piece=2)

    provider.script.append(reply)
    gateway = open_gateway(policy={"actions": {"PERSON": "pseudonymize"}})
    heard = gateway.talk(dialect, streamed).say("My tenant is Wren Halloway")
    assert (heard.text, heard.calls[0][2]) == ("Ms Halloway.", {"k": "\nWren Halloway"})
    assert "Halloway" not in provider.everything and "[" not in sent(provider)


@pytest.mark.parametrize("wanted", [True, False])
def test_the_sentence_about_placeholders(open_gateway, provider, dialect, wanted):
    open_gateway(policy={"instruction": wanted}).talk(dialect).say("Hello")
    assert provider.last.text.count(INSTRUCTION) == wanted


def test_parallel_callers_get_what_a_serial_run_gets(gateway, provider, dialect):
    texts = [f"Invoice {n} for Ines Varga goes to clerk{n}@example.org" for n in range(16)]
    with ThreadPoolExecutor(16) as pool:
        assert (
            list(pool.map(lambda text: gateway.talk(dialect, True).say(text).text, texts)) == texts
        )
    parallel = sorted(received.raw for received in provider.received)
    for text in texts:
        gateway.talk(dialect, True).say(text)
    assert sorted(received.raw for received in provider.received[16:]) == parallel
