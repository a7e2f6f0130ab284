import random
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from nervaluate import Evaluator

from anonymization.engine.finds import Find
from anonymization.evaluation.documents import Document, Label
from anonymization.evaluation.figures import figures
from anonymization.evaluation.generated import generated_documents
from anonymization.evaluation.scoring import score
from anonymization.evaluation.tally import ALL, Tally, wilson
from anonymization.evaluation.wording import percent

TEXT = "Dr. Ada B. van Lind of Quillon GmbH wrote on Monday to the court."


def at(value, entity_type, kind=Label, **more):
    start = TEXT.index(value)
    if kind is Find:
        return Find(start, start + len(value), entity_type, 1.0, "test")
    return Label(start, start + len(value), entity_type, **more)


def scored(labels, finds, labelled_types=None):
    finds = [at(value, entity_type, Find) for value, entity_type in finds]
    return score(Document("", "en", TEXT, tuple(labels)), finds, labelled_types)


@pytest.mark.parametrize(
    ("masked", "leaks"),
    [
        ([("Ada B. van Lind", "PERSON")], False),
        ([("Ada", "PERSON"), ("Lind", "LOCATION")], False),
        ([("Ada B. van", "PERSON")], True),
        ([("Ada B. van Lin", "PERSON")], True),
        ([], True),
    ],
)
def test_a_mention_leaks_when_a_telling_word_stays_in_clear(masked, leaks):
    person = at("Dr. Ada B. van Lind", "PERSON")
    result = scored([person], masked)
    assert result.misses == [person] * leaks
    shown = figures(result.tally)
    assert shown.as_json()["leak_rate"] == {"PERSON": float(leaks)}
    assert shown.groups["persons"].count == leaks
    assert shown.clean_documents.count == (not leaks)


def test_what_need_not_be_masked_is_neither_a_leak_nor_over_masking():
    labels = [
        at("court", "ORGANIZATION", must_mask=False),
        at("Monday", "DATE", scored=False),
        at("B.", "PERSON"),
    ]
    assert figures(scored(labels, []).tally).total.leaks is None
    result = scored(labels, [("Monday", "PERSON"), ("court", "ORGANIZATION")])
    assert (figures(result.tally).over_masking.count, result.false_finds) == (0, [])


def test_over_masking_counts_plain_words_under_names_only():
    result = scored(
        [at("Dr. Ada B. van Lind of Quillon GmbH", "PERSON")],
        [("wrote on Mon", "LOCATION"), ("court", "ID_NUMBER")],
    )
    assert figures(result.tally).over_masking[3:] == (3, 6)


def test_precision_counts_only_the_labelled_types():
    finds = [("Ada B. van Lind", "PERSON"), ("Monday", "PERSON"), ("court", "ID_NUMBER")]
    labels = [at("Ada B. van Lind", "PERSON")]
    some = scored(labels, finds, {"PERSON"})
    assert figures(some.tally).total.exact == (0.5, 1.0, pytest.approx(2 / 3))
    assert [find.type for find in some.false_finds] == ["PERSON"]
    assert figures(scored(labels, finds).tally).total.exact.precision == pytest.approx(1 / 3)


def blurred(document, chance):
    """Finds that are right, shifted, split, joined, mistyped, missing or invented."""
    edges = {edge for label in document.labels for edge in label[:2] if chance.random() < 0.85}
    edges |= {chance.randrange(len(document.text)) for _ in range(4)}
    edges = sorted(edges)
    finds = []
    for start, end in pairwise(edges):
        under = [x.type for x in document.labels if x.start < end and start < x.end]
        if chance.random() < (0.9 if under else 0.15):
            name = under[0] if under and chance.random() < 0.85 else "PERSON"
            finds.append(Find(start, end, name, 1.0, "test"))
    return finds


def test_precision_and_recall_agree_with_nervaluate():
    chance, documents, tally = random.Random(1), list(generated_documents(200)), Tally()
    found = [blurred(document, chance) for document in documents]
    for document, finds in zip(documents, found, strict=True):
        tally.update(score(document, finds).tally)
    ours = figures(tally)

    def theirs(lists):
        return [[{"label": s.type, "start": s.start, "end": s.end - 1} for s in x] for x in lists]

    labels = theirs(document.labels for document in documents)
    results = Evaluator(labels, theirs(found), tags=list(ours.types), loader="dict").evaluate()
    pairs = [(ours.total.exact, results["overall"]["strict"])]
    for name, row in ours.types.items():
        pairs.append((row.exact, results["entities"][name]["strict"]))
        pairs.append((row.overlapping, results["entities"][name]["ent_type"]))
    assert 0.2 < ours.total.exact.f1 < ours.total.overlapping.f1 < 0.95
    for accuracy, result in pairs:
        assert accuracy == pytest.approx((result.precision, result.recall, result.f1))


@settings(max_examples=20)
@given(st.lists(st.integers(0, 3), min_size=12, max_size=12))
def test_batches_add_up_to_the_whole_however_they_are_cut(batch_of):
    whole, batches = Tally(), [Tally() for _ in range(4)]
    for document, batch in zip(SAMPLE, batch_of, strict=True):
        part = score(document, document.labels[1:]).tally
        whole.update(part)
        batches[batch].update(part)
    added = Tally()
    for batch in batches:
        added.update(Tally.from_rows(batch.rows()))
    assert figures(added) == figures(whole)


SAMPLE = list(generated_documents(12))


def test_wilson_s_interval():
    assert wilson(81, 263)[1:3] == pytest.approx((0.2553, 0.3662), abs=1e-4)
    assert wilson(0, 20)[1:3] == pytest.approx((0, 0.1611), abs=1e-4)


def test_intervals_hold_when_a_document_s_mentions_leak_together():
    chance, held, naive = random.Random(2), 0, 0
    for _ in range(300):
        tally = Tally()
        for _ in range(60):
            risk = chance.choice([0, 0, 0, 0.6])
            tally.add_trials("en", ALL, sum(chance.random() < risk for _ in range(20)), 20, 20)
        rate = figures(tally).total.leaks
        held += rate.low <= 0.15 <= rate.high
        plain = wilson(rate.count, rate.of)
        naive += plain.low <= 0.15 <= plain.high
    assert naive < 200 and 275 <= held <= 297


def test_one_name_repeated_is_one_trial():
    labels = tuple(Label(start, start + 3, "PERSON") for start in range(0, 400, 4))
    rate = figures(score(Document("", "en", "Ada " * 100, labels), labels).tally).total.leaks
    assert (rate.of, rate.high) == (100, wilson(0, 1).high)


def test_a_rate_is_never_rounded_to_none_or_all():
    shown = [percent(value) for value in (0.0, 0.00001, 0.1234, 0.99999, 1.0, None)]
    assert shown == ["0.0%", "<0.1%", "12.3%", "99.9%", "100.0%", "-"]
