"""A policy in a file. The file's entries and recognizers stand beside those added elsewhere."""

import os
from typing import Any

from django.core.exceptions import ValidationError

from allonym.config_file.sections import ConfigError, Section, at, note_keys, section
from anonymization.engine.policy import Policy
from anonymization.models import RecognizerConfig, StoredPolicy
from anonymization.policies import lists, recognizers
from anonymization.policies.checks import parsed
from anonymization.policies.editing import Change, editing
from anonymization.policies.rows import rows_of
from anonymization.policies.versions import SETTINGS, Entry
from audit.actor import Actor
from tenants.changes import Saved

KEYS = tuple(Policy.model_fields)


def apply_policy(policy: StoredPolicy, given: Any, where: str, actor: Actor) -> Saved:
    keys = section(given, where, KEYS).keys() & SETTINGS
    with at(where), editing(policy, actor, confirmed=True) as change:
        wanted = parsed(Policy, _spelt_out(given, where))
        change.set(wanted.model_dump(mode="json", include={*keys, *policy.applied_keys}))
        with at(f"{where}.allow"):
            allowed = [Entry("allow", value) for value in wanted.allow]
            lists.replace(change, "allow", lists.rows_for(policy, allowed), from_file=True)
        with at(f"{where}.deny"):
            denied = [Entry("deny", entry.value, entry.type) for entry in wanted.deny]
            lists.replace(change, "deny", lists.rows_for(policy, denied), from_file=True)
        _replace_recognizers(change, wanted, where)
    note_keys(policy, keys)
    return change.saved


def _spelt_out(given: Section, where: str) -> Section:
    """Without what only a file allows: a bare value to deny, and `key_env`."""
    plain = {key: value for key, value in given.items() if value is not None}
    if isinstance(denied := plain.get("deny"), list):
        plain["deny"] = [entry if isinstance(entry, dict) else {"value": entry} for entry in denied]
    if isinstance(configs := plain.get("recognizers"), list):
        plain["recognizers"] = [_with_key(config, where) for config in configs]
    return plain


def _with_key(config: Any, where: str) -> Any:
    if not (isinstance(config, dict) and "key_env" in config):
        return config
    if not (key := os.environ.get(str(config["key_env"]))):
        raise ConfigError(f"{where}.recognizers: The variable in key_env is not set.")
    return {name: value for name, value in config.items() if name != "key_env"} | {"key": key}


def _replace_recognizers(change: Change, wanted: Policy, where: str) -> None:
    try:
        kept = recognizers.add(change, [*wanted.patterns, *wanted.recognizers], from_file=True)
    except ValidationError:
        # Checked again one by one, only to say which of them it is.
        for key in "patterns", "recognizers":
            for position, config in enumerate(getattr(wanted, key)):
                with at(f"{where}.{key}[{position}]"):
                    recognizers.check_recognizer(recognizers.tidied(config), change.actor)
        raise
    rows = rows_of(RecognizerConfig, change.base).filter(from_file=True)
    change.removed += rows.exclude(digest__in=kept)
