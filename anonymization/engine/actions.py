"""What can happen to a find."""

from enum import StrEnum


class Action(StrEnum):
    """Strictest first: where finds overlap, the earlier action wins."""

    replaces: bool
    reversible: bool
    meaning: str

    BLOCK = "block", True, False, "the request is refused"
    LOCAL_ONLY = "local_only", True, True, "the request may go to tier 1 alone"
    REDACT = "redact", True, False, "replaced by [REDACTED]"
    MASK = "mask", True, False, "replaced by asterisks; a long number keeps its last four digits"
    TOKENIZE = "tokenize", True, True, "replaced by a placeholder"
    PSEUDONYMIZE = "pseudonymize", True, True, "replaced by a realistic stand-in"
    WARN = "warn", False, True, "sent as it is, recorded, and reported to the caller"
    OBSERVE = "observe", False, True, "sent as it is, and recorded"

    def __new__(
        cls, value: str, replaces: bool = True, reversible: bool = True, meaning: str = ""
    ) -> "Action":
        action = str.__new__(cls, value)
        action._value_ = value
        action.replaces, action.reversible, action.meaning = replaces, reversible, meaning
        return action


STRICTNESS = {action: -position for position, action in enumerate(Action)}
