"""Long texts are read in windows and batches, which bound memory and change no result."""

import json
import tracemalloc
from unittest import mock

from hypothesis import given
from hypothesis import strategies as st

from anonymization.engine import detector, matching
from anonymization.engine.document import Document
from anonymization.engine.matching import Matcher
from tests.engine.stubs import mask, people

VALUES = "wren halloway", "halloway", "strasse", "s", "se wren"
PIECES = "Wren", "Halloway", "Straße", "ß", "é", "x", " ", "  ", "\n" * 20, "_"


def peak_of(work):
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join), st.integers(1, 20))
def test_a_windows_edge_may_fall_anywhere(text, window):
    matcher = Matcher({value: value for value in VALUES})
    whole = list(matcher.matches(text))
    with mock.patch.object(matching, "_WINDOW", window):
        assert list(matcher.matches(text)) == whole


def test_matching_takes_less_than_a_copy_of_the_text():
    matcher, text = (
        Matcher({"halloway": None}),
        "🧾 The lease  ends on Friday, as we agreed. " * 20_000,
    )
    assert peak_of(lambda: list(matcher.matches(text))) < 2 * len(text)


def test_a_value_is_carried_from_one_batch_to_the_others(monkeypatch):
    monkeypatch.setattr(detector, "_BATCH", 2)
    masked = mask(people("Wren Halloway"), "Halloway", "a", "b", "a", "c", "Wren Halloway")
    assert masked.texts == ["[PERSON_1]", "a", "b", "a", "c", "[PERSON_1_B]"]


def test_a_small_json_value_takes_a_few_hundred_bytes():
    engine, document = people("Wren Halloway"), Document()
    rows = json.dumps([{"id": 10_000 + n, "note": f"Row {n}"} for n in range(2000)])
    mask(engine, "Wren Halloway")

    def work():
        document.add_value([rows], 0, "output")
        document.write(engine.mask(document.passages))

    assert peak_of(work) < 600 * len(document.passages)
    assert document.paths[5] == "output(json #5)"
