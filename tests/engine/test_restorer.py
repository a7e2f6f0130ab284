import pytest

from anonymization.engine.mapping import Entry, Mapping
from anonymization.engine.restorer import Form, Restorer, restore
from tests.engine.stubs import mask, people

MAPPING = Mapping(
    [Entry("[PERSON_1]", "Wren", "PERSON"), Entry("[PERSON_2]", 'Dara "Dee"', "PERSON")]
)


@pytest.mark.parametrize(
    ("answer", "restored", "repaired", "unknown"),
    [
        ("[PERSON_1]'s", "Wren's", 0, 0),
        ("[person_1]", "Wren", 1, 0),
        ("[Person 1]", "Wren", 1, 0),
        (r"\[PERSON\_1\]", "Wren", 1, 0),
        ("to PERSON_1.", "to Wren.", 1, 0),
        ("[PERSON_1, PERSON_2]", '[Wren, Dara "Dee"]', 2, 0),
        ("`x` then PERSON_1", "`x` then Wren", 1, 0),
        ("```\nx = '[PERSON_1]'\n```", "```\nx = 'Wren'\n```", 0, 0),
    ],
)
def test_unambiguous_forms_restore(answer, restored, repaired, unknown):
    result = restore(MAPPING, answer)
    assert (result.text, result.repaired, len(result.unknown)) == (restored, repaired, unknown)


@pytest.mark.parametrize(
    ("answer", "unknown"),
    [
        ("[PERSON_12]", 1),
        ("[PERSON]", 1),
        ("[PERSON_1_C]", 1),
        (r"\[PERSON\_1\_C\]", 1),
        ("person_1", 0),
        ("MY_PERSON_1 PERSON_1x", 0),
        ("`PERSON_1`", 0),
        ("```\na `b`\n\nPERSON_1\n```", 0),
        ("items[index_1] [person]", 0),
        ("cut at [PERSON_1", 0),
    ],
)
def test_the_rest_is_never_guessed(answer, unknown):
    result = restore(MAPPING, answer)
    assert (result.text, len(result.unknown)) == (answer, unknown)


def test_a_form_that_the_input_held_stays():
    mapping = mask(people("Wren Halloway"), "Wren Halloway wrote PERSON_1 = [person_1]").mapping
    answer = "PERSON_1 = [person_1] by [Person_1]"
    assert restore(mapping, answer).text == "PERSON_1 = [person_1] by Wren Halloway"


def test_arguments_are_escaped_and_keep_their_variables():
    answer = r'{"a":"\u005bPERSON_2]","b":"PERSON_1","c":"caf\u00e9\n[PERSON_1]","d":1.10}'
    restored = r'{"a":"Dara \"Dee\"","b":"PERSON_1","c":"caf\u00e9\nWren","d":1.10}'
    assert restore(MAPPING, answer, Form.ARGUMENTS).text == restored


@pytest.mark.parametrize(
    ("chunk", "released"),
    [
        ("Hi [PER", "Hi "),
        ("Hi [PERSON_1", "Hi "),
        ("Hi [PERSON_3", "Hi [PERSON_3"),
        ("see [the", "see [the"),
        ("Hi Paul", "Hi Paul"),
        ("Hi PERS", "Hi "),
        ("Hi [PERSON_1]", "Hi Wren"),
    ],
)
def test_only_what_can_become_a_placeholder_is_held(chunk, released):
    assert Restorer(MAPPING).feed(chunk) == released
