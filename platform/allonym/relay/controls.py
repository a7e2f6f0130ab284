"""The fields of a request that speak to the relay. None of them reaches a provider."""

from dataclasses import dataclass
from typing import Any

from allonym.relay.body import Json
from allonym.relay.errors import invalid
from tenants.tiers import TIERS, Floor

_PREFIX = "lq_ai_"
_SKIP = "skip_anonymization"
_FLOORS = "minimum_inference_tier", "project_minimum_inference_tier"
_CONTROLS = {"anonymize", "privileged", _SKIP, *_FLOORS}
_WORK_NOT_DONE = "skills", "skill_inputs", "inline_skills"


@dataclass(frozen=True, slots=True)
class Controls:
    floors: tuple[Floor, ...] = ()
    privileged: bool = False
    opted_out: bool = False
    skipped: frozenset[int] = frozenset()  # positions of the messages that are to stay as they are

    @property
    def loosened(self) -> list[str]:
        return ["opt_out"] * self.opted_out + ["opt_out_message"] * bool(self.skipped)


def take_controls(body: Json, turns: str) -> Controls:
    """Reads the control fields and removes them. Of two spellings, the stricter one counts."""
    fields = _take(body)
    for name in _WORK_NOT_DONE:
        if any(fields.get(name, ())):
            raise invalid(f"'{_PREFIX}{name}' asks for skills, which this relay does not run.")
    if _SKIP in fields:
        raise invalid(f"'{_SKIP}' belongs on a message. For a whole request use 'anonymize'.")
    privileged = any(_flags(fields, "privileged"))
    floors = [Floor(1, "privileged_request")] * privileged
    for name in _FLOORS:
        for tier in fields.get(name, ()):
            if type(tier) is not int or tier not in TIERS:
                raise invalid(f"'{name}' must be a whole number from 1 to 5.")
            floors.append(Floor(tier, "request"))
    messages = body[turns] if isinstance(body.get(turns), list) else []
    skipped = frozenset(position for position, turn in enumerate(messages) if _skipped(turn))
    anonymize = _flags(fields, "anonymize")
    return Controls(tuple(floors), privileged, bool(anonymize) and not any(anonymize), skipped)


def _skipped(turn: Any) -> bool:
    if not isinstance(turn, dict) or not (fields := _take(turn)):
        return False
    if misplaced := sorted(fields.keys() & _CONTROLS - {_SKIP}):
        raise invalid(f"'{misplaced[0]}' belongs on the request, not on a message.")
    flags = _flags(fields, _SKIP)
    return bool(flags) and all(flags)


def _take(holder: Json) -> dict[str, list[Any]]:
    fields: dict[str, list[Any]] = {}
    for key in [key for key in holder if key in _CONTROLS or key.startswith(_PREFIX)]:
        if (value := holder.pop(key)) is not None:
            fields.setdefault(key.removeprefix(_PREFIX), []).append(value)
    return fields


def _flags(fields: dict[str, list[Any]], name: str) -> list[bool]:
    flags = fields.get(name, [])
    if not all(isinstance(flag, bool) for flag in flags):
        raise invalid(f"'{name}' must be true or false.")
    return flags
