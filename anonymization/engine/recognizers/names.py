"""The bundled tagger as a recognizer."""

from collections.abc import Sequence

from anonymization.engine.deadline import Deadline
from anonymization.engine.finds import TAGGER, Find
from anonymization.engine.recognizers.base import Recognizer
from anonymization.engine.tagger import load_tagger


class TaggerRecognizer(Recognizer):
    def __init__(self, types: frozenset[str]) -> None:
        super().__init__(TAGGER, types)

    def scan(self, texts: Sequence[str], deadline: Deadline) -> list[list[Find]]:
        wanted = self.supported_entities
        return [
            [Find(*tag, TAGGER) for tag in tags if tag.type in wanted]
            for tags in load_tagger().tag(texts, deadline.check)
        ]
