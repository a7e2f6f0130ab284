from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import pytest

from anonymization.engine.deadline import Deadline
from anonymization.engine.errors import DetectionError
from anonymization.engine.policy import Gliner
from anonymization.engine.recognizers.gliner import GlinerRecognizer, shared_model

pytestmark = pytest.mark.filterwarnings("error:.*truncated")

LABELS = {"person": "PERSON", "project": "CODE_NAME"}
NAME = "Leopold Nkemelu"


@pytest.fixture(scope="module")
def recognizer(model_folder):
    return GlinerRecognizer(Gliner(model=model_folder, labels=LABELS))


def found(recognizer, *texts):
    return [
        [(text[find.start : find.end], find.type) for find in finds]
        for text, finds in zip(texts, recognizer.scan(texts, Deadline()), strict=True)
    ]


def test_labels_become_types_at_exact_offsets(recognizer):
    (finds,) = recognizer.scan(
        ["🧾🧾 the lease,  signed by Wren\nHalloway on Nightjar"], Deadline()
    )
    assert [find[:3] for find in finds] == [(25, 38, "PERSON"), (42, 50, "CODE_NAME")]
    assert all(0.5 <= find.score <= 1 and find.recognizer == "gliner" for find in finds)


def test_a_batch_keeps_its_texts_apart(recognizer):
    texts = ["", f"sent to {NAME}", " \n", "the lease " * 100, "Nightjar"]
    assert found(recognizer, *texts) == [
        [],
        [(NAME, "PERSON")],
        [],
        [],
        [("Nightjar", "CODE_NAME")],
    ]


@pytest.mark.parametrize(
    "before",
    [
        "the lease " * 1500,
        "7," * 600,
        "文" * 3000,
        "xqxqxqxq " * 300,  # few words, many tokens
        "xq" * 2000 + " ",
        "by \x00 \ufffd \u200b " * 40,  # words without a token
    ],
    ids=["words", "digits", "unspaced", "subwords", "one word", "dropped"],
)
def test_nothing_is_truncated(recognizer, before):
    assert (NAME, "PERSON") in found(recognizer, before + NAME)[0]


def test_a_name_is_whole_at_every_chunk_edge(recognizer):
    texts = ["the " * count + NAME + " signed" * 60 for count in range(100)]
    assert all(finds.count((NAME, "PERSON")) == 1 for finds in found(recognizer, *texts))


def test_chunks_start_at_a_word_and_overlap(model_folder):
    text = "unsigned leases " * 200
    chunks = list(shared_model(model_folder, "", Deadline()).chunks(text, list(LABELS)))
    assert {word.text for chunk in chunks for word in chunk} == {"unsigned", "leases"}
    assert (chunks[0][0].start, chunks[-1][-1].end) == (0, len(text) - 1)
    assert all(b[0].start < a[-1].start for a, b in pairwise(chunks))


def test_the_threshold_applies(model_folder):
    strict = GlinerRecognizer(Gliner(model=model_folder, labels=LABELS, threshold=1))
    assert found(strict, NAME) == [[]]


def test_one_copy_serves_every_caller_at_once(recognizer, model_folder):
    assert shared_model(model_folder, "", Deadline()) is shared_model(model_folder, "", Deadline())
    texts = ["the " * count + NAME for count in range(0, 160, 10)]
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda text: found(recognizer, text)[0], texts))
    assert together == found(recognizer, *texts)


def test_a_folder_without_a_model_refuses(tmp_path):
    broken = GlinerRecognizer(Gliner(model=str(tmp_path), labels=LABELS))
    with pytest.raises(DetectionError, match="could not be loaded"):
        broken.scan([NAME], Deadline())


def test_labels_that_crowd_out_the_text_refuse(model_folder):
    labels = {f"label {letter}": "PERSON" for letter in "abcdefghijklmnop"}
    with pytest.raises(DetectionError, match="no room"):
        GlinerRecognizer(Gliner(model=model_folder, labels=labels)).scan([NAME], Deadline())


def test_a_passed_deadline_refuses(recognizer):
    with pytest.raises(DetectionError, match="out of time"):
        recognizer.scan([NAME], Deadline(0))
