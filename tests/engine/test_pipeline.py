import re

import pytest

from anonymization.engine.cache import LocalCache
from anonymization.engine.deadline import Deadline
from anonymization.engine.errors import BlockedEntityError, DetectionError, ResidualDataError
from anonymization.engine.finds import Find
from anonymization.engine.mapping import Entry, Mapping
from anonymization.engine.passages import Passage
from anonymization.engine.recognizers.names import TaggerRecognizer
from anonymization.engine.restorer import restore
from anonymization.engine.tagger.files import model_folder
from tests.engine.stubs import Stub, engine_with, first_of, mask, people


@pytest.mark.parametrize(
    ("names", "text", "sent"),
    [
        (["Wren Halloway"], "Wren Halloway, WREN HALLOWAY", "[PERSON_1], [PERSON_1_B]"),
        (
            ["Wren Halloway"],
            "Wren Halloway: halloway_lease.pdf",
            "[PERSON_1]: [PERSON_1_B]_lease.pdf",
        ),
        (["Wren Halloway"], "Wren Halloway, Halloways Haus", "[PERSON_1], [PERSON_1_B] Haus"),
        (["Wren Halloway"], "Halloway met Wren Halloway", "[PERSON_1] met [PERSON_1_B]"),
        (
            ["Wren Halloway", "W. Halloway"],
            "Wren Halloway, W. Halloway",
            "[PERSON_1], [PERSON_1_B]",
        ),
        (["Wren Halloway", "T. Halloway"], "Wren Halloway, T. Halloway", "[PERSON_1], [PERSON_2]"),
        (
            ["Wren Halloway", "Tom Halloway"],
            "Wren Halloway, Halloway, Tom Halloway",
            "[PERSON_1], [PERSON_2], [PERSON_3]",
        ),
        (["Will Okoro"], "Will Okoro will go", "[PERSON_1] will go"),
        (["Anna Ford"], "Anna Ford of Ashford, Annapolis", "[PERSON_1] of Ashford, Annapolis"),
        (["Anna Halloway"], "Anna Halloway AnnaHalloway", "[PERSON_1] [PERSON_1_B]"),
        (["Wren Green"], "Wren Green: wrengreen.org", "[PERSON_1]: [PERSON_1_B].org"),
        (["Wren Halloway"], "Wren Halloway: /srv/whalloway", "[PERSON_1]: /srv/[PERSON_2]"),
        (["Ines Höfliger"], "Ines Höfliger: hoefliger.pdf", "[PERSON_1]: [PERSON_2].pdf"),
        (["Mark Land"], "Mark Land saw a landmark", "[PERSON_1] saw a landmark"),
        (["Wren Halloway"], r"Wren Halloway: a\nhalloway", r"[PERSON_1]: a\n[PERSON_1_B]"),
        (["Ines Varga"], "[PERSON_1] is not Ines Varga", "[PERSON_1] is not [PERSON_2]"),
        (["Ines Varga"], "Ines Varga is not [PERSON_1]", "[PERSON_1] is not [LITERAL_1]"),
        (["[PERSON_1] Varga"], "Ask [PERSON_1] Varga", "Ask [PERSON_1] [PERSON_2]"),
    ],
)
def test_repeats_spellings_and_literals(names, text, sent):
    masked = mask(people(*names), text)
    assert masked.texts == [sent]
    assert restore(masked.mapping, sent).text == text


def test_a_later_turn_does_not_change_the_links_of_an_earlier_one():
    engine, first = people("Wren Halloway", "Tom Halloway"), "Wren Halloway, or Halloway"
    assert mask(engine, first, "Tom Halloway").texts[0] == mask(engine, first).texts[0]


@pytest.mark.parametrize(("fuzzy", "second"), [(False, "[PERSON_2]"), (True, "[PERSON_1_B]")])
def test_typos_are_linked_on_request(fuzzy, second):
    engine = people("Wren Halloway", "Wren Hallowya", fuzzy_linking=fuzzy)
    assert mask(engine, "Wren Halloway", "Wren Hallowya").texts == ["[PERSON_1]", second]


@pytest.mark.parametrize(
    "typed",
    [
        "noor.\u200bvance@example.net",
        "noor.vance%40example.net",
        "noor.vance&#64;example.net",
        "noor.vance\\u0040example.net",
        "ｎｏｏｒ.vance＠example.net",
        "noor.van\u00adce@example.net",
    ],
)
def test_other_spellings_are_found_and_come_back_as_typed(typed):
    engine = engine_with(first_of({"noor.vance@example.net": "EMAIL_ADDRESS"}))
    masked = mask(engine, f"🧾 ﬁx {typed}!")
    assert masked.texts == ["🧾 ﬁx [EMAIL_ADDRESS_1]!"]
    assert restore(masked.mapping, "[EMAIL_ADDRESS_1]").text == typed


@pytest.mark.parametrize(
    ("entry", "text", "sent"),
    [
        ("Nightjar", "NIGHTJAR, nightjars, nightjar-api", "[X_1], nightjars, [X_1_B]-api"),
        ("Meier, Anna", "Anna Meier; anna\nmeier", "[X_1]; [X_1_B]"),
        ("Anna Meier", "Meier, Anna", "[X_1]"),
        ("Strauß Müller", "STRAUSS  MULLER", "[X_1]"),
        ("Ford", "Ashford", "Ashford"),
        ("Acme", r"down\nacme\tacme", r"down\n[X_1]\t[X_1]"),
        ("Nightjar", "APINightjar NIGHTJARApi NIGHTJARS", "API[X_1] [X_1_B]Api NIGHTJARS"),
        ("O'Neil", "O‘Neil, O`Neil", "[X_1], [X_1_B]"),
        ("東京電力", "私は東京電力です", "私は[X_1]です"),
        ("Jörg Müller", "Mueller, Joerg", "[X_1]"),
        ("Joerg Mueller", "Jörg Müller", "[X_1]"),
        ("Łukasz Søby", "Lukasz Soby or Lukasz Soeby", "[X_1] or [X_2]"),
        ("Michael", "Michal", "Michal"),
    ],
)
def test_the_deny_list_matches_whole_values_in_any_case(entry, text, sent):
    assert mask(people(deny=[{"value": entry, "type": "X"}]), text).texts == [sent]


def test_deny_beats_allow_and_allow_excuses_no_longer_name():
    engine = people("Henry Ford", "FORD", "Jay", allow=["Ford", "Jay"], deny=[{"value": "Jay"}])
    sent = mask(engine, "Henry Ford drives a FORD to Jay").texts
    assert sent == ["[PERSON_1] drives a FORD to [CONFIDENTIAL_1]"]


@pytest.mark.parametrize(
    ("action", "sent"),
    [
        ("tokenize", "pay [CREDIT_CARD_1]"),
        ("local_only", "pay [CREDIT_CARD_1]"),
        ("redact", "pay [REDACTED]"),
        ("mask", "pay **** **** **** 4444"),
        ("warn", "pay 5555 5555 5555 4444"),
        ("observe", "pay 5555 5555 5555 4444"),
    ],
)
def test_actions(action, sent):
    engine = engine_with(
        first_of({"5555 5555 5555 4444": "CREDIT_CARD"}), actions={"CREDIT_CARD": action}
    )
    masked = mask(engine, "pay 5555 5555 5555 4444")
    assert masked.texts == [sent]
    assert [find[:3] for find in masked.finds[0]] == [(4, 23, "CREDIT_CARD")]


def test_a_blocked_value_inside_a_longer_find_still_blocks():
    stub = first_of({"ref 4444 x": "ID_NUMBER", "4444": "CREDIT_CARD"})
    with pytest.raises(BlockedEntityError, match="CREDIT_CARD"):
        mask(engine_with(stub, actions={"CREDIT_CARD": "block"}), "ref 4444 x")


def test_an_observed_find_does_not_hide_one_that_it_overlaps():
    stub = first_of({"Varga Holdings": "ORGANIZATION", "Varga": "PERSON"})
    engine = engine_with(stub, actions={"ORGANIZATION": "observe"})
    assert mask(engine, "Varga Holdings").texts == ["[PERSON_1] Holdings"]


def test_a_stand_in_is_realistic_stable_and_restores_by_its_surname():
    engine = people("Wren Halloway", actions={"PERSON": "pseudonymize"})
    masked = mask(engine, "Wren Halloway", "Halloway")
    given, surname = masked.texts[0].split()
    assert given.istitle() and masked.texts[1] == surname
    assert mask(engine, "Wren Halloway").texts[0] == masked.texts[0]
    assert restore(masked.mapping, f"Ms {surname}'s").text == "Ms Halloway's"
    assert surname not in mask(engine, "Wren Halloway", f"the {surname} file").texts[0]


def test_keyed_placeholders_hold_across_requests_of_one_project_only():
    def sent(*texts, **options):
        return mask(people("Ines Varga", "Tom Quill", **options), *texts).texts[-1]

    keyed = sent("Ines Varga", placeholder_style="keyed")
    assert re.fullmatch(r"\[PERSON_\d\w{9}\]", keyed)
    assert sent("Tom Quill", "Ines Varga", placeholder_style="keyed") == keyed
    assert sent("Ines Varga", placeholder_style="keyed", secret=b"other") != keyed
    assert len({sent("Ines Varga", placeholder_style="salted") for _ in range(2)}) == 2


def test_a_kept_mapping_matches_its_values_without_the_detector():
    first = mask(people("Wren Halloway"), "Wren Halloway", mapping=Mapping(numbers_above=4))
    later = mask(people(), "Wren Halloway, halloway", mapping=Mapping(first.mapping.entries))
    assert later.texts == ["[PERSON_5], [PERSON_5_B]"]


def test_only_new_text_is_scanned_and_the_cache_holds_no_value():
    cache, stub = LocalCache(), first_of({"Wren Halloway": "PERSON"})
    engine = engine_with(stub, cache)
    mask(engine, "I am Wren Halloway")
    assert mask(engine, "I am Wren Halloway", "Halloway").texts[1] == "[PERSON_1_B]"
    assert stub.seen == ["I am Wren Halloway", "Halloway"]
    assert "Halloway" not in repr(dict(cache._items))
    mask(engine_with(stub, cache, allow=["x"]), "Halloway")
    assert len(stub.seen) == 3, "another policy does not share the results"


def test_corrections_add_and_drop_spans():
    passage = Passage("Ines Varga, Qx", added=(Find(12, 14, "X", 1, "review"),), dropped=((0, 10),))
    assert people("Ines Varga").mask([passage]).texts == ["Ines Varga, [X_1]"]


def test_a_guard_refuses_what_it_still_finds():
    guard = {"kind": "presidio", "url": "http://127.0.0.1", "guard": True}
    engine = people(recognizers=[guard])
    found = first_of({"Ines Varga": "PERSON"})
    engine.detector.recognizers = [], [found], [first_of({"PERSON_1": "PERSON", "Okoro": "PERSON"})]
    assert mask(engine, "Ines Varga").texts == ["[PERSON_1]"]
    for name in "Okoro", "Oko\u200bro", "%4Fkoro":
        with pytest.raises(ResidualDataError):
            mask(engine, f"Ines Varga and {name}")
    assert mask(engine, "Ask [PERSON_1]").texts == ["Ask [PERSON_1]"]
    ruled_out = Passage("Ines Varga &amp; Okoro", dropped=((17, 22),))
    assert engine.mask([ruled_out]).texts == ["[PERSON_1] &amp; Okoro"]


def quoting(text):
    raise RuntimeError(text)


@pytest.mark.parametrize(
    "find", [quoting, lambda text: [Find(3, 999, "PERSON", 1, "stub")], lambda text: ["rubbish"]]
)
def test_a_failing_recognizer_refuses_without_quoting(find):
    with pytest.raises(DetectionError) as raised:
        mask(engine_with(Stub(find)), "Ines Varga")
    assert "Varga" not in str(raised.value) and raised.value.__cause__ is None


def test_detection_stops_at_its_deadline():
    with pytest.raises(DetectionError):
        people().detect("text", Deadline(0))


def test_switching_a_built_in_type_off_keeps_its_deny_entries():
    deny = [{"value": "Halloway", "type": "PERSON"}, {"value": "Nightjar", "type": "CODE"}]
    engine = people(deny=deny, types={"PERSON": False, "CODE": False})
    assert mask(engine, "Halloway, Nightjar").texts == ["[PERSON_1], Nightjar"]


@pytest.mark.parametrize("name", ["LITERAL", "RESERVED"])
def test_no_type_name_is_special(name):
    masked = mask(people(deny=[{"value": "Nightjar", "type": name}]), "Nightjar")
    assert masked.texts == [f"[{name}_1]"]
    assert restore(masked.mapping, masked.texts[0]).text == "Nightjar"


def test_a_kept_value_keeps_its_stricter_action_when_it_is_found_as_another_type():
    kept = Mapping([Entry("[CODE_1]", "Nightjar", "CODE")])
    masked = mask(people("Nightjar", actions={"CODE": "local_only"}), "Nightjar", mapping=kept)
    assert [find.type for find in masked.finds[0]] == ["CODE"]


@pytest.mark.parametrize("text", ["LIKE '%{}%'", 'like("%{}")', "%{}%"])
@pytest.mark.parametrize("value", ["4111111111111111", "536-22-8745", "23 Larkmead Close"])
def test_a_wildcard_before_a_number_is_no_escape(text, value):
    engine = engine_with(first_of({value: "X"}))
    assert mask(engine, text.format(value)).texts == [text.format("[X_1]")]


def test_a_quoted_number_may_still_begin_with_an_escape():
    engine = engine_with(first_of({"(415) 555": "X"}))
    assert mask(engine, "'%28415%29%20555'").texts == ["'[X_1]'"]


def test_a_found_number_also_counts_without_its_separators():
    first = mask(engine_with(first_of({"4471 2290-18": "X"})), "4471 2290-18", "4471229018.pdf")
    assert first.texts == ["[X_1]", "[X_1_B].pdf"]
    later = mask(people(), "4471229018", mapping=Mapping(first.mapping.entries[:1]))
    assert later.texts == ["[X_1_B]"]


@pytest.mark.parametrize("order", [1, -1])
def test_a_deny_entry_is_not_hidden_by_a_laxer_one_for_the_same_name(order):
    deny = [{"value": "Anna Meier", "type": "VIP"}, {"value": "Meier, Anna", "type": "X"}][::order]
    with pytest.raises(BlockedEntityError):
        mask(people(deny=deny, actions={"VIP": "block"}), "Anna Meier")
    for lax in {"actions": {"X": "observe"}}, {"types": {"X": False}}:
        assert mask(people(deny=deny, **lax), "Anna Meier").texts == ["[VIP_1]"]


@pytest.mark.parametrize("name", ["Meier, Anna", "Anna Maria Meier", "Anna Meier, Jr"])
def test_the_parts_of_a_stand_in_restore_to_the_right_parts(name):
    masked = mask(people(name, actions={"PERSON": "pseudonymize"}), name)
    parts = [restore(masked.mapping, part).text for part in masked.texts[0].split()]
    assert parts == ["Anna", "Meier"]


def test_a_masked_secret_keeps_neither_punctuation_nor_digits():
    secret = "p@$$w0rd!123456789012"
    engine = engine_with(first_of({secret: "SECRET"}), actions={"SECRET": "mask"})
    assert mask(engine, secret).texts == ["*" * len(secret)]


def test_a_missing_model_is_reported_with_its_remedy(tmp_path, monkeypatch):
    monkeypatch.setenv("ALLONYM_MODEL_DIR", str(tmp_path))
    monkeypatch.setattr("anonymization.engine.recognizers.names.load_tagger", model_folder)
    with pytest.raises(DetectionError, match="Fill it with"):
        engine_with(TaggerRecognizer(frozenset(["PERSON"]))).detect("Ines Varga")
