"""The bundled tagger as a recognizer."""

from collections.abc import Sequence

from anonymization.engine.deadline import Deadline
from anonymization.engine.errors import DetectionError
from anonymization.engine.finds import TAGGER, Find
from anonymization.engine.recognizers.base import Recognizer
from anonymization.engine.tagger import ModelUnavailable, load_tagger


class TaggerRecognizer(Recognizer):
    def __init__(self, types: frozenset[str]) -> None:
        super().__init__(TAGGER, types)

    def scan(self, texts: Sequence[str], deadline: Deadline) -> list[list[Find]]:
        try:
            tagger = load_tagger()
        except ModelUnavailable as error:  # its message says what to do, and quotes no text
            raise DetectionError(str(error)) from None
        wanted = self.supported_entities
        return [
            [Find(*tag, TAGGER) for tag in tags if tag.type in wanted]
            for tags in tagger.tag(texts, deadline.check)
        ]
