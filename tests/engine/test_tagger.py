import base64
import random

import pytest

from anonymization.engine.tagger import load_tagger
from anonymization.engine.tagger.windows import BLOCK_CHARACTERS

FILLER = "The quarterly figures were discussed at length and nobody objected. "


def found(text):
    (tags,) = load_tagger().tag([text])
    return [(text[tag.start : tag.end], tag.type) for tag in tags if tag.score >= 0.4]


def persons(text):
    return [name for name, kind in found(text) if kind == "PERSON"]


def test_self_test_passes():
    load_tagger().self_test()


def test_is_loaded_once():
    assert load_tagger() is load_tagger()


@pytest.mark.parametrize(
    "text",
    [
        "Last year Ilse Brandvold quit her job at Norvatek and moved to Winterthur.",
        "Letztes Jahr hat Ilse Brandvold bei Norvatek gekündigt und ist nach Winterthur gezogen.",
        "L'an dernier, Ilse Brandvold a quitté la société Norvatek pour s'installer à Winterthur.",
        "Ieri Ilse Brandvold ha lasciato la ditta Norvatek e si è trasferita a Winterthur.",
    ],
)
def test_finds_each_type_in_each_language(text):
    assert found(text) == [
        ("Ilse Brandvold", "PERSON"),
        ("Norvatek", "ORGANIZATION"),
        ("Winterthur", "LOCATION"),
    ]


@pytest.mark.parametrize("sentence", ["We moved to {}.", "Migrating to {} was hard"])
def test_the_word_and_not_its_sentence_tells_a_town_from_a_tool(sentence):
    assert [name for name, _ in found(sentence.format("Bergamo"))] == ["Bergamo"]
    assert found(sentence.format("PostgreSQL")) == []


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("can you remind tobias wrenfield about the rent", ["tobias wrenfield"]),
        ("PATIENT: OKONKWO ADAEZE", ["OKONKWO ADAEZE"]),
        ("last_name: Vukašinović", ["Vukašinović"]),
        ("Julia has cancer; tell Jordan and Chad.", ["Julia", "Jordan", "Chad"]),
        ("Sehr geehrte Frau Dr. Zurbriggen, danke.", ["Zurbriggen"]),
        ("That is Wren Halloway's lease.", ["Wren Halloway"]),
        ("Attendees:\nAnna Keller\nMarco Bellini", ["Anna Keller", "Marco Bellini"]),
        ("Present: Anna Keller, Marco Bellini", ["Anna Keller", "Marco Bellini"]),
        ("Yesterday I showed Anna Keller Marco Bellini's draft.", ["Anna Keller", "Marco Bellini"]),
        ("Why is Rebecca so impulsive?", ["Rebecca"]),
        ("Can you loop in Tom on this?", ["Tom"]),
        ("😀😀 thanks Fiona McAllister!", ["Fiona McAllister"]),
        ("a lone surrogate \ud83d from Fiona Abara", ["Fiona Abara"]),
    ],
)
def test_person_spans(text, names):
    assert persons(text) == names


@pytest.mark.parametrize(
    "text",
    [
        "How do I connect Django to PostgreSQL behind Nginx?",
        "Was ist der Unterschied zwischen Miete und Pacht?",
        "def parse_header(line):\n    key, _, value = line.partition(':')\n    return key.lower()",
        "2026-03-01 12:00:07 ERROR [worker-3] Connection refused, retrying in 5 s",
        '{"type": "object", "required": ["unit"], "additionalProperties": false}',
        "[PERSON_1] wrote to [PERSON_2_B] about [ORGANIZATION_1].",
        "",
        " \n\t ",
        "1234567890",
    ],
)
def test_leaves_text_without_names_alone(text):
    assert found(text) == []


def test_a_name_is_found_wherever_windows_and_blocks_are_cut():
    sentence = "Then Ilse Brandvold signed it. "
    for shift in range(-24, 6, 6):
        text = (FILLER * 116).rjust(BLOCK_CHARACTERS + shift) + sentence + FILLER
        assert persons(text) == ["Ilse Brandvold"]
    text = "".join(sentence + "Yes. " * (turn % 7) for turn in range(150))
    assert persons(text) == ["Ilse Brandvold"] * 150


@pytest.mark.parametrize(
    "noise",
    [
        "7" * 20_000,
        "a" * 9_000,
        " " * 50_000,
        "\n" * 9_000,
        "́" * 2_000,
        "今日は天気がいいですね" * 60,
        "🙂" * 600,
        base64.b64encode(random.Random(1).randbytes(900)).decode(),
    ],
    ids=["digits", "letters", "spaces", "lines", "accents", "cjk", "emoji", "base64"],
)
def test_reads_on_past_anything(noise):
    assert persons(f"{noise}\nPlease call Ilse Brandvold today.")[-1] == "Ilse Brandvold"


def test_a_text_gets_the_same_tags_alone_and_among_others():
    rng = random.Random(2)
    words = ["Anna", "Keller", "will", "meet", "Roche", "in", "Bath", "may", "Rose", "bill", ","]
    texts = [" ".join(rng.choices(words, k=rng.randint(1, 9))) for _ in range(120)]
    tagger = load_tagger()
    assert tagger.tag(texts + texts[:5]) == [tagger.tag([text])[0] for text in texts + texts[:5]]


def test_tags_are_ordered_whole_words_in_any_text():
    rng = random.Random(3)
    parts = ["Anna", "Keller", "McKay", "zürich", "AG", "92", "é", "'s", "-", "_", ".", ", ", "@"]
    parts += [" ", " ", " ", "\n", "\n\n", "\r\n", "\t", "\x1c", "\x85", "\0", "🙂", "ß", "ǅ", "²"]
    texts = ["".join(rng.choices(parts, k=rng.randint(1, 14))) for _ in range(300)]
    seen = 0
    for text, tags in zip(texts, load_tagger().tag(texts), strict=True):
        position = 0
        for start, end, _, score in tags:
            assert position <= start < end <= len(text)
            assert 0.1 <= score <= 1
            assert text[start:end] == text[start:end].strip()
            assert "\n\n" not in text[start:end]
            assert not text[start - 1 : start].isalnum() and not text[end : end + 1].isalnum()
            position = end
            seen += 1
    assert seen > 100
