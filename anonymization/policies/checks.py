"""What makes a policy invalid, and what makes a change to it risky."""

import difflib
from collections.abc import Collection, Iterator
from typing import Any, TypeVar

import pydantic
from django.core.exceptions import ValidationError

from anonymization.engine.actions import Action
from anonymization.engine.entity_types import BUILT_IN
from anonymization.engine.policy import DenyEntry, Gliner, Pattern, Policy, RemoteAnalyzer
from tenants.changes import tier_name

M = TypeVar("M", bound=pydantic.BaseModel)

_NESTED = {key for m in (DenyEntry, Pattern, Gliner, RemoteAnalyzer) for key in m.model_fields}
_HELD_BACK = (Action.BLOCK, Action.LOCAL_ONLY)
_USUAL_THRESHOLDS = 0.7  # above this, whole rules stop counting


def parsed(model: type[M], data: Any, *, naming_unknown_keys: bool = True) -> M:
    """Raises a ValidationError, keyed by the path of each fault, that quotes no value."""
    try:
        return model.model_validate(data)
    except pydantic.ValidationError as error:
        faults: dict[str, Any] = {}
        for fault in error.errors(include_input=False):
            where = "".join(f"[{p}]" if isinstance(p, int) else f".{p}" for p in fault["loc"])
            unknown = fault["type"] == "extra_forbidden"
            if unknown and not naming_unknown_keys:  # a caller's key may itself be personal data
                where = "An unknown key"
            cause = fault["msg"]
            if unknown:
                nested = len(fault["loc"]) > 1 and model is Policy
                cause = unknown_key(
                    str(fault["loc"][-1]), _NESTED if nested else model.model_fields
                )
            elif fault["type"] == "string_pattern_mismatch" and "[A-Z][A-Z0-9]" in cause:
                cause = "A type's name has capitals, digits and underscores, as in CLIENT_CODE."
            faults.setdefault(where.lstrip(".") or "__all__", cause)
        raise ValidationError(faults) from None


def unknown_key(key: str, known: Collection[str]) -> str:
    return f"There is no such key.{_suggestion(key, known)}"


def _suggestion(word: str, known: Collection[str]) -> str:
    near = difflib.get_close_matches(word, list(known), n=1)
    return f" Did you mean {near[0]}?" if near else ""


def check_types(policy: Policy, listed: Collection[str], spared: Collection[str] = ()) -> None:
    """`spared` are types that were named before, and whose last entry may since have gone."""
    known = {*BUILT_IN, *policy.own_types, *listed}
    remote = any(isinstance(config, RemoteAnalyzer) for config in policy.recognizers)
    for key in "types", "thresholds", "actions":
        for name in getattr(policy, key):
            if not (name in known or name in spared or remote):
                cause = f"No recognizer, pattern or list has the type {name}."
                raise ValidationError({key: cause + _suggestion(name, known)})
    if not (remote or detected(policy, listed)):
        raise ValidationError({"types": "This policy would detect nothing at all."})


def check_scores(policy: Policy) -> None:
    for pattern in policy.patterns:
        if pattern.score < (threshold := policy.threshold(pattern.type)):
            raise ValidationError(
                f"A pattern for {pattern.type} scores {pattern.score:g}, below that type's "
                f"threshold of {threshold:g}, so it would never find anything."
            )


def detected(policy: Policy, listed: Collection[str]) -> set[str]:
    own = {name for name in (*policy.own_types, *listed) if policy.uses_own(name)}
    return own | (policy.built_in_types & BUILT_IN.keys())


def risks(old: Policy, new: Policy, listed: Collection[str]) -> Iterator[str]:
    for tier in sorted(set(old.apply_at_tiers) - set(new.apply_at_tiers) - {1}):
        yield f"Text, names and identifiers included, will go verbatim to {tier_name(tier)}."
    if new.unreadable_content == "allow" != old.unreadable_content:
        yield "Images, audio and files will leave unread, with whatever they show."
    lost = (_replaced(old, listed) - _replaced(new, listed)) & _still_named(new, listed)
    if dropped := sorted(lost | (old.built_in_types - new.built_in_types) & _replaced(old, listed)):
        yield f"Values of these types will leave in clear: {', '.join(dropped)}."
    kept = sorted(_replaced(old, listed) & _replaced(new, listed))
    if freed := [
        n for n in kept if old.action(n) in _HELD_BACK and new.action(n) not in _HELD_BACK
    ]:
        yield f"Requests that hold these types may then leave tier 1: {', '.join(freed)}."
    if raised := [n for n in kept if new.threshold(n) > max(old.threshold(n), _USUAL_THRESHOLDS)]:
        yield f"Only the surest finds of these types will be masked: {', '.join(raised)}."


def _replaced(policy: Policy, listed: Collection[str]) -> set[str]:
    return {name for name in detected(policy, listed) if policy.action(name).replaces}


def _still_named(policy: Policy, listed: Collection[str]) -> set[str]:
    """Removing a pattern or an entry says plainly enough what it does."""
    return {*BUILT_IN, *policy.own_types, *listed}
