"""The one interface that every kind of recognizer has."""

import os
from abc import abstractmethod
from collections.abc import Iterable, Sequence

from anonymization.engine.deadline import Deadline
from anonymization.engine.finds import Find

# Presidio's e-mail recognizer would fetch the public suffix list; this is read at import.
os.environ["TLDEXTRACT_PUBLIC_SUFFIX_LIST_URLS"] = ""

from presidio_analyzer import EntityRecognizer, RecognizerResult


class Recognizer(EntityRecognizer):
    """A Presidio recognizer that reads in batches, under a deadline, and fails closed."""

    def __init__(self, name: str, types: Iterable[str], version: str = "1") -> None:
        super().__init__(supported_entities=sorted(types), name=name, version=version)

    @abstractmethod
    def scan(self, texts: Sequence[str], deadline: Deadline) -> list[list[Find]]:
        """The finds in each text, which may overlap. Raises unless all of it was read."""

    def load(self) -> None:
        """Presidio's hook. Models load on first use instead, once for all tenants."""

    def analyze(
        self, text: str, entities: list[str], nlp_artifacts: object = None
    ) -> list[RecognizerResult]:
        return [
            RecognizerResult(find.type, find.start, find.end, find.score)
            for find in self.scan([text], Deadline())[0]
            if find.type in entities
        ]
