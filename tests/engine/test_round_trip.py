import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from anonymization.engine.document import Document
from anonymization.engine.engine import Engine
from anonymization.engine.finds import Find
from anonymization.engine.normalizing import fold, folded, normalize
from anonymization.engine.policy import Policy
from anonymization.engine.restorer import Form, Restorer, restore
from tests.engine.stubs import Stub, engine_with, first_of, mask

LONG = "Unit 7 of the " + "very " * 50 + "long road"
VALUES = {
    "Wren Halloway": "PERSON",
    "Wren\nHalloway": "PERSON",
    "Zoë Marchetti-Oduya": "PERSON",
    'Dara "Dee" O\'Fallon': "PERSON",
    "Tom Halloway": "PERSON",
    "odile.brankov@example.org": "EMAIL_ADDRESS",
    "Flat 2\n14\\B Larkmead": "ADDRESS",
    LONG: "ADDRESS",
}
AWKWARD = [
    *("[PERSON_1]", "[PERSON_2]", "[PERSON_1_B]", "[person_1]", "\\[PERSON\\_1\\]", "PERSON_1"),
    *("[PERSON 1]", "[LITERAL_1]", "[ADDRESS_1]", "[PERSON", "_1]", "_B]", "[", "]", "\\", "`"),
    *("HALLOWAY", "halloway_lease.pdf", "Halloways", "🧾", "👩‍👩‍👧", "\u200b", "e\u0301", "ﬁ", "ß"),
    *(" ", " ", "\n", "\r\n", "%40", "\\u00e9", "&amp;", "東京", '"', "{", "1"),
]
TEXTS = st.lists(st.sampled_from([*VALUES, *AWKWARD]) | st.text(max_size=4), max_size=14).map(
    "".join
)
SIZES = st.lists(st.integers(1, 9), min_size=1, max_size=8)


def streamed(mapping, text, sizes, form=Form.PROSE):
    restorer, pieces, position = Restorer(mapping, form), [], 0
    while position < len(text):
        size = sizes[len(pieces) % len(sizes)]
        pieces.append(restorer.feed(text[position : position + size]))
        position += size
    return [*pieces, restorer.finish()]


@pytest.mark.parametrize(
    "policy",
    [
        {},
        {"placeholder_style": "salted"},
        {"placeholder_style": "keyed"},
        {"fuzzy_linking": True},
        {"actions": dict.fromkeys(VALUES.values(), "pseudonymize")},
    ],
    ids=["numbered", "salted", "keyed", "fuzzy", "stand-ins"],
)
@settings(max_examples=150)
@given(texts=st.lists(TEXTS, min_size=1, max_size=2), sizes=SIZES)
def test_any_text_in_any_chunks_comes_back(policy, texts, sizes):
    masked = mask(engine_with(first_of(VALUES), **policy), *texts)
    for text, sent in zip(texts, masked.texts, strict=True):
        assert restore(masked.mapping, sent).text == text
        assert "".join(streamed(masked.mapping, sent, sizes)) == text


@settings(max_examples=150)
@given(text=TEXTS, spans=st.lists(st.tuples(st.integers(0, 60), st.integers(1, 12))), sizes=SIZES)
def test_any_overlapping_finds_come_back(text, spans, sizes):
    def find(seen):
        return [Find(s, s + n, "PERSON", 0.9, "stub") for s, n in spans if s + n <= len(seen)]

    masked = mask(engine_with(Stub(find)), text)
    assert "".join(streamed(masked.mapping, masked.texts[0], sizes)) == text


@settings(max_examples=60)
@given(text=TEXTS, sizes=SIZES)
def test_the_real_recognizers_keep_the_round_trip(text, sizes):
    masked = mask(Engine(Policy(), b"secret"), text)
    assert "".join(streamed(masked.mapping, masked.texts[0], sizes)) == text


@settings(max_examples=200)
@given(answer=TEXTS, sizes=SIZES, form=st.sampled_from(Form))
def test_chunks_never_change_what_an_answer_restores_to(answer, sizes, form):
    mapping = mask(engine_with(first_of(VALUES)), "Wren Halloway, Halloway, Tom Quill").mapping
    assert "".join(streamed(mapping, answer, sizes, form)) == restore(mapping, answer, form).text


JSON = st.recursive(
    TEXTS | st.integers() | st.none(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXTS, inner, max_size=3),
    max_leaves=5,
)


@settings(max_examples=100)
@given(value=st.lists(JSON, max_size=2), ascii_only=st.booleans(), sizes=SIZES)
def test_json_in_a_string_stays_json_and_comes_back(value, ascii_only, sizes):
    holder, document = [json.dumps(value, ensure_ascii=ascii_only)], Document()
    original = holder[0]
    document.add_value(holder, 0)
    masked = engine_with(first_of(VALUES)).mask(document.passages)
    document.write(masked)
    assert "odile.brankov" not in json.dumps(json.loads(holder[0]))
    assert "".join(streamed(masked.mapping, holder[0], sizes, Form.ARGUMENTS)) == original


@settings(max_examples=100)
@given(
    value=st.sampled_from(list(VALUES)),
    layers=st.lists(st.booleans(), min_size=1, max_size=4),
    whole=st.booleans(),
    form=st.sampled_from(Form),
    sizes=SIZES,
)
def test_a_value_comes_back_as_typed_from_any_depth_of_json(value, layers, whole, form, sizes):
    """Inner JSON that is cut short is masked as text, escapes and all."""
    original = json.dumps([1, {"who": value}], ensure_ascii=layers[0])
    original = original if whole else original[:-2]
    for ascii_only in (*layers[1:], False):
        original = json.dumps({"first": '"', "body": original}, ensure_ascii=ascii_only)
    holder, document = [original], Document()
    document.add_value(holder, 0)
    seen = value if whole else normalize(json.dumps(value)[1:-1]).text
    masked = engine_with(first_of({seen: "PERSON"})).mask(document.passages)
    document.write(masked)
    assert "[PERSON_1]" in holder[0]
    assert "".join(streamed(masked.mapping, holder[0], sizes, form)) == original


@given(st.text("aZ9.,'@ -_%&;\\n", max_size=8))
def test_a_value_is_folded_like_the_text_that_it_is_looked_for_in(value):
    assert folded(value) == fold(normalize(value).text).text.strip()
