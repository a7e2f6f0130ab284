"""Walking a config file, so that each error names its place."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from django.core.exceptions import ValidationError

from anonymization.policies.checks import unknown_key
from tenants.changes import Saved
from tenants.models.base import Configured

Section = Mapping[str, Any]
Report = list[tuple[str, Saved]]  # what each named thing came to

_TEXT = str, "text, in quotes if need be"
_KINDS = {
    "BooleanField": (bool, "true or false"),
    "PositiveIntegerField": (int, "a whole number"),
    "PositiveSmallIntegerField": (int, "a whole number"),
    "CharField": _TEXT,
    "TextField": _TEXT,
}


class ConfigError(Exception):
    """Names the place in the file and the cause. Nothing has changed."""


def section(value: Any, where: str, known: Collection[str]) -> Section:
    if not isinstance(value, dict):
        example = next(iter(known))
        raise ConfigError(f"{where}: This must be a mapping, with keys such as {example}.")
    for key in value:
        if key not in known:
            raise ConfigError(f"{where}: '{key}': {unknown_key(str(key), known)}")
    return value


def items(
    parent: Section, prefix: str, key: str, known: Collection[str], named_by: str = ""
) -> Iterator[tuple[str, Section]]:
    """Each section of a list, with its place."""
    listed, seen = [] if parent.get(key) is None else parent[key], set()
    if not isinstance(listed, list):
        raise ConfigError(f"{prefix}{key}: This must be a list.")
    for position, item in enumerate(listed):
        where = f"{prefix}{key}[{position}]"
        section(item, where, known)
        if named_by:
            if not (isinstance(name := item.get(named_by), str) and name.isprintable()):
                raise ConfigError(f"{where}: It needs a {named_by}, as text.")
            if name in seen:
                raise ConfigError(f"{where}: The {named_by} '{name}' is there twice.")
            seen.add(name)
        yield where, item


def fill(instance: Configured, given: Section, fields: Collection[str]) -> None:
    for name in fields:
        field: Any = instance._meta.get_field(name)
        if (value := given.get(name)) is not None:
            # Django would take `true` for tier 1, and a list for a name.
            kind, described = _KINDS.get(field.get_internal_type(), (type(value), ""))
            if type(value) is not kind:
                raise ValidationError({name: f"This must be {described}."})
            setattr(instance, name, value)
        elif name in given or name in instance.applied_keys:
            setattr(instance, name, field.get_default())


def note_keys(instance: Configured, keys: Collection[str]) -> None:
    """Remembers what the file has set, for when it stops doing so."""
    type(instance)._base_manager.filter(pk=instance.pk).update(applied_keys=sorted(keys))


@contextmanager
def at(where: str) -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        lines = (
            f"{where}.{name}".removesuffix(".__all__") + f": {message}"
            for name, faults in error.update_error_dict({}).items()
            for fault in faults
            for message in fault.messages
        )
        raise ConfigError("\n".join(lines)) from None
