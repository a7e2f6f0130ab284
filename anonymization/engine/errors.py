"""Why the engine refuses a text. No message quotes the text."""

from collections.abc import Iterable


class EngineError(Exception):
    code: str


class DetectionError(EngineError):
    """A recognizer failed or ran out of time, so nothing is known about the text."""

    code = "detection_unavailable"


class BlockedEntityError(EngineError):
    code = "blocked_entity"

    def __init__(self, types: Iterable[str]) -> None:
        self.types = sorted(set(types))
        super().__init__(f"The policy blocks text that holds {', '.join(self.types)}.")


class ResidualDataError(EngineError):
    code = "residual_personal_data"

    def __init__(self, entity_type: str) -> None:
        super().__init__(f"A value of type {entity_type} was still there after masking.")
