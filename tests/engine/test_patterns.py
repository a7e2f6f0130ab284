"""An operator's own patterns."""

import pytest

from anonymization.engine.deadline import Deadline
from anonymization.engine.errors import DetectionError
from anonymization.engine.finds import Find
from anonymization.engine.policy import Pattern
from anonymization.engine.recognizers import patterns
from anonymization.engine.recognizers.patterns import check_pattern, pattern_recognizer

SLOW, HOSTILE = r"(a|aa)+$", "a" * 60 + "!"


def pattern(regex, **fields):
    return Pattern(type="CLIENT_CODE", regex=regex, **fields)


@pytest.fixture
def little_time(monkeypatch):
    monkeypatch.setattr(patterns, "BASE_SECONDS", 0.05)


def test_finds_are_at_exact_offsets_and_a_value_group_narrows_them():
    recognizer = pattern_recognizer(pattern(r"client (?P<value>K\d+)", score=0.7))
    assert recognizer.scan(["🧾 client K12", "K12"], Deadline()) == [
        [Find(9, 12, "CLIENT_CODE", 0.7, "pattern:CLIENT_CODE")],
        [],
    ]


def test_a_pattern_that_runs_out_of_time_refuses_and_quotes_nothing(little_time):
    with pytest.raises(DetectionError, match=r"^The pattern for CLIENT_CODE ran out of time\.$"):
        pattern_recognizer(pattern(SLOW)).scan([HOSTILE], Deadline())


def test_the_time_limit_covers_all_texts_together(little_time):
    with pytest.raises(DetectionError):
        pattern_recognizer(pattern(SLOW)).scan(["a" * 20 + "!"] * 300, Deadline())


@pytest.mark.parametrize(
    ("unsound", "cause"),
    [
        (pattern(r"K(\d"), "not valid: missing \\) at position 4"),
        (pattern(r"\d*"), "empty text"),
        (pattern(r"K\d", examples=("K1", "L2")), "nothing in example 2"),
        (pattern(r"K\d", near_misses=("OK1",)), "near miss 1"),
        (pattern(SLOW, examples=(HOSTILE,)), "too long"),
        (pattern(r"((a{999}){999}){999}"), "too large"),
        (pattern(r"((a{999})(?#\)){999}){999}"), "too large"),
        (pattern("(?x)((a{999}) #)\n {999}) {999}"), "too large"),
        (pattern("(" * 900 + "a" + ")" * 900), "nested too deeply"),
    ],
)
def test_an_unsound_pattern_is_refused_with_its_cause(unsound, cause, little_time):
    with pytest.raises(ValueError, match=cause):
        check_pattern(unsound)


@pytest.mark.parametrize(
    "regex",
    [
        r"(?<![\d/])20\d{2}/\d{3,6}(?![\d/])",
        r"(?x) \d{4} / \d{3}  # a matter",
        r"(\d{1,999}/){1,999}",
    ],
)
def test_a_sound_pattern_is_accepted_and_finds_its_example(regex):
    sound = pattern(regex, examples=("re ２０２６/042",), near_misses=("2026",))
    check_pattern(sound)
    assert pattern_recognizer(sound).scan(["re 2026/042"], Deadline())[0]


def test_examples_are_read_with_their_escapes_decoded_as_requests_are():
    check_pattern(pattern(r"ref=\d+", examples=["ref%3D123"]))
    with pytest.raises(ValueError, match="nothing in example 1"):
        check_pattern(pattern(r"ref%3D\d+", examples=["ref%3D123"]))
