"""Recognizers that find just what a test tells them to, for testing what comes after detection."""

from anonymization.engine.engine import Engine
from anonymization.engine.finds import Find
from anonymization.engine.passages import Passage
from anonymization.engine.policy import Policy
from anonymization.engine.recognizers.base import Recognizer


class Stub(Recognizer):
    def __init__(self, find):
        super().__init__("stub", ["PERSON"])
        self.find, self.seen = find, []

    def scan(self, texts, deadline):
        self.seen += texts
        return [list(self.find(text)) for text in texts]


def first_of(values, score=0.9):
    """Finds the first place where each value stands. `values` maps it to its type."""
    return Stub(
        lambda text: [
            Find(text.index(value), text.index(value) + len(value), kind, score, "stub")
            for value, kind in values.items()
            if value in text
        ]
    )


def engine_with(recognizer, cache=None, secret=b"secret", **policy):
    engine = Engine(Policy(**policy), secret, cache)
    engine.detector.recognizers = [], [recognizer], []
    return engine


def people(*names, **policy):
    return engine_with(first_of(dict.fromkeys(names, "PERSON")), **policy)


def mask(engine, *texts, **options):
    return engine.mask([Passage(text) for text in texts], **options)
