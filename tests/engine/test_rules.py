"""Every built-in rule, against its own examples and near misses, at exact offsets."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from anonymization.engine.deadline import Deadline
from anonymization.engine.entity_types import BUILT_IN
from anonymization.engine.errors import DetectionError
from anonymization.engine.recognizers.built_in import built_in_recognizers
from anonymization.engine.recognizers.rules import RULES


def scan(*texts, types=frozenset(BUILT_IN), deadline=None):
    (recognizer,) = built_in_recognizers(frozenset(types))
    return recognizer.scan(texts, deadline or Deadline())


def plain(example):
    return re.sub("[⟦⟧]", "", example)


def marked(text, entity_type):
    """The text with ⟦ and ⟧ round the union of the finds of that type."""
    spans = []
    for find in sorted(scan(text, types={entity_type})[0]):
        if spans and find.start < spans[-1][1]:
            spans[-1][1] = max(spans[-1][1], find.end)
        else:
            spans.append([find.start, find.end])
    for start, end in reversed(spans):
        text = f"{text[:start]}⟦{text[start:end]}⟧{text[end:]}"
    return text


@pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule.name)
def test_a_rule_does_what_its_examples_say(rule):
    assert rule.examples
    assert rule.near_misses
    samples = [*rule.examples, *rule.near_misses]
    assert [marked(plain(sample), rule.type) for sample in samples] == samples
    for finds in scan(*map(plain, rule.examples)):
        assert all(find.score >= 0.4 for find in finds)
    assert any(
        find.recognizer == rule.name for finds in scan(*map(plain, rule.examples)) for find in finds
    )


@pytest.mark.parametrize(
    "before",
    ["🧾🧾 ok\n\n", "word " * 3000 + "\n\n", "漢字" * 300 + "\n\n"],
    ids=["emoji", "long", "cjk"],
)
def test_what_stands_far_before_changes_nothing(before):
    examples = [(rule.type, example) for rule in RULES for example in rule.examples[:1]]
    for entity_type, example in examples:
        assert marked(before + plain(example), entity_type) == before + example


def test_every_built_in_type_has_a_rule_and_names_are_unique():
    assert {rule.type for rule in RULES} == set(BUILT_IN)
    assert len({rule.name for rule in RULES}) == len(RULES)


def test_only_the_types_asked_for_are_found():
    text = "ines@example.org, +44 7700 900417"
    assert [find.type for find in scan(text, types={"PHONE_NUMBER"})[0]] == ["PHONE_NUMBER"]
    assert built_in_recognizers(frozenset({"CLIENT_CODE"})) == []


def test_a_failed_checksum_lowers_the_score():
    (right,), (wrong,) = scan("756.9217.0769.85", "756.9217.0769.84")
    assert right.score > wrong.score >= 0.4


def test_a_label_does_not_reach_into_the_next_text():
    assert scan("Passport no.", "48213977") == [[], []]


def test_numbers_are_found_between_cjk_and_with_typographic_dashes():
    assert marked("电话+44 7700 900417请", "PHONE_NUMBER") == "电话⟦+44 7700 900417⟧请"
    assert marked("536\u201390\u20134399", "US_SSN") == "⟦536\u201390\u20134399⟧"


@pytest.mark.parametrize("delimiter", [",", ";", "\t", " | ", "   "])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_column_is_read_under_its_label_however_the_table_is_saved(delimiter, line_end):
    rows = [["Staff list"], [], ["Joined", "DATE OF BIRTH", "Team"]]
    rows += [["2020-04-01", "⟦1984-03-02⟧", "A"], [], ['"a, b"', '"⟦02.03.1985⟧"', "B"]]
    table = line_end.join(delimiter.join(row) for row in rows)
    assert marked(plain(table), "DATE_OF_BIRTH") == table


@pytest.mark.parametrize(
    "listing",
    [
        "Customer numbers ⟦48213⟧, ⟦48977⟧ and ⟦50112⟧, 3 in all",
        "Kundennummern:\n- ⟦K-48213⟧\n- ⟦K-48977⟧\n- 250000 EUR",
        "patient_id\r\n⟦48213⟧\r\n⟦48977⟧\r\n",
        '{"passportNumbers": ["⟦X1234567⟧", "⟦Y7654321⟧"], "size": 1234567}',
    ],
)
def test_a_label_covers_the_whole_list_after_it(listing):
    assert marked(plain(listing), "ID_NUMBER") == listing


@pytest.mark.parametrize(
    "table",
    [
        "<table><tr><th>Joined</th><th><b>Date of birth</b></th></tr>\n"
        '<tr><td>2020-04-01</td><td class="d">⟦1984-03-02⟧</td></tr></table>'
        "<table><tr><td>a</td><td>2020-04-01</td></tr></table>",
        "INSERT INTO t (`note`, birth_date, joined) VALUES ('it''s, ok', '⟦1984-03-02⟧', NOW()),\n"
        "(NULL, '⟦1985-03-02⟧', '2020-04-01');",
    ],
    ids=["html", "sql"],
)
def test_a_column_is_read_in_markup(table):
    assert marked(plain(table), "DATE_OF_BIRTH") == table


def test_running_out_of_time_is_an_error():
    with pytest.raises(DetectionError):
        scan("ines@example.org", deadline=Deadline(0))


PIECES = sorted(
    {piece for rule in RULES for text in rule.examples for piece in plain(text).split()}
)


@settings(max_examples=300, deadline=None, derandomize=True)
@given(
    st.lists(st.sampled_from(PIECES) | st.sampled_from(" \n,|:") | st.text(max_size=3), max_size=30)
)
def test_any_text_gives_finds_inside_it(pieces):
    texts = ["".join(pieces), " ".join(pieces)]
    for text, finds in zip(texts, scan(*texts), strict=True):
        assert all(0 <= find.start < find.end <= len(text) for find in finds)
        assert [finds] == scan(text)
