"""What a project's policy finds in a text, and what a model's provider would get."""

from typing import Any, NamedTuple

from allonym.console.policies.settings_form import ACTION_NAMES
from anonymization.engine.actions import Action
from anonymization.engine.deadline import Deadline
from anonymization.engine.engine import Engine
from anonymization.engine.errors import EngineError
from anonymization.engine.finds import DENY_LIST, Find
from anonymization.engine.passages import Passage
from anonymization.engine.policy import Policy
from anonymization.outlook import Fate, ModelOutlook

TONES = {"masked": "good", "verbatim": "warn", "refused": "bad"}


class Verdict(NamedTuple):
    fate: Fate
    why: str


def scan(
    engine: Engine, model: ModelOutlook | None, text: str, deadline: Deadline
) -> dict[str, Any]:
    """In the shape that playground.js shows. With no model, what masking would give."""
    [finds] = engine.find([Passage(text)], deadline)
    verdict = _verdict(model, {engine.policy.action(find.type) for find in finds})
    try:
        engine.refuse_blocked([finds])
        sent = _masked(engine, text, deadline) if verdict.fate == "masked" else {"text": text}
    except EngineError as error:
        verdict = Verdict("refused", str(error))
    return {
        "finds": [_described(find, engine.policy) for find in finds],
        "sent": None if verdict.fate == "refused" else sent,
        "verdict": {
            "word": verdict.fate.capitalize(),
            "tone": TONES[verdict.fate],
            "why": verdict.why,
        },
    }


def _verdict(model: ModelOutlook | None, actions: set[Action]) -> Verdict:
    if model is None:
        return Verdict("masked", "No model is chosen. This is what masking makes of the text.")
    dialect = "chat" if "chat" in model.speaks else "messages"
    admitted = [each for each in model.targets if each.fate != "refused"]
    tried = [each for each in admitted if dialect in each.target.provider.speaks]
    if not tried:
        why = "No provider of this model takes a chat." if admitted else model.why
        return Verdict("refused", why)
    if Action.LOCAL_ONLY in actions:
        tried = [each for each in tried if each.target.provider.tier == 1]
        if not tried:
            return Verdict("refused", "The text holds a value that may go to tier 1 alone.")
    return Verdict(tried[0].fate, tried[0].why)


def _masked(engine: Engine, text: str, deadline: Deadline) -> dict[str, Any]:
    masked = engine.mask([Passage(text)], deadline)
    spans: list[dict[str, Any]] = []
    shift = 0
    for find, replacement in masked.replacements[0]:
        start = find.start + shift
        spans.append({"start": start, "end": start + len(replacement), "type": find.type})
        shift += len(replacement) - (find.end - find.start)
    return {"text": masked.texts[0], "spans": [span | {"label": ""} for span in spans]}


def _described(find: Find, policy: Policy) -> dict[str, Any]:
    action = policy.action(find.type)
    return find._asdict() | {
        "action": ACTION_NAMES[action],
        "meaning": action.meaning,
        "replaced": action.replaces,
        "listed": find.recognizer == DENY_LIST,
    }
