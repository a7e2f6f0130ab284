"""What every write function shares: the role check, the transaction and the audit row.

A write function takes a model instance with the caller's changes set on it. It raises
PermissionDenied, or ValidationError keyed by field, and then nothing has changed.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from enum import StrEnum
from typing import Any, NamedTuple, TypeVar

from django.core.exceptions import ValidationError
from django.db import models, transaction
from django_scopes import scope

from audit.actor import Actor
from audit.record import record
from tenants import revisions
from tenants.access import Permission, require
from tenants.models import Tenant
from tenants.tiers import TIERS

M = TypeVar("M", bound=models.Model)
Values = Mapping[str, Any]

# PostgreSQL stores no NUL, and half a surrogate pair has no encoding.
UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


class Outcome(StrEnum):
    CREATED = "created"
    UPDATED = "updated"
    UNCHANGED = "unchanged"
    DELETED = "deleted"


class Saved(NamedTuple):
    outcome: Outcome
    risks: Sequence[str] = ()


class RiskyChangeError(ValidationError):
    """The change is valid, but weakens protection. Repeat the call with `confirmed=True`."""

    def __init__(self, risks: Sequence[str]) -> None:
        self.risks = list(risks)
        super().__init__([ValidationError(risk, code="confirmation_required") for risk in risks])


def require_confirmation(risks: Sequence[str], confirmed: bool) -> None:
    if risks and not confirmed:
        raise RiskyChangeError(risks)


def tier_name(tier: int) -> str:
    return f"tier {tier} ({TIERS[tier]})"


@contextmanager
def changing(actor: Actor, tenant: Tenant | None, permission: Permission) -> Iterator[None]:
    """One change, in the tenant's scope. With no tenant, a change to what all tenants share."""
    require(actor, tenant, permission)
    with transaction.atomic(), scope(tenant=tenant):
        revisions.advance()
        yield


def reloaded(instance: M) -> M:
    """The row as it stands in the database."""
    row = type(instance)._base_manager.filter(pk=instance.pk).first()
    if row is None:
        raise ValidationError(f"This {instance._meta.verbose_name} no longer exists.")
    return row


def stored(instance: M, *fixed: str) -> M | None:
    """The row before this change, if there is one. The `fixed` fields must still match it."""
    if instance.pk is None:
        return None
    row = reloaded(instance)
    for name in fixed:
        if getattr(row, name) != getattr(instance, name):
            raise ValidationError({name: "This cannot be changed."})
    return row


def validate(instance: models.Model, fields: Sequence[str]) -> None:
    """Checks these fields by the model's own rules."""
    for name in fields:
        value = getattr(instance, name)
        if isinstance(value, str) and UNSTORABLE.search(value):
            raise ValidationError({name: "This holds a character that is not text."})
    instance.clean_fields(exclude={f.name for f in instance._meta.fields} - set(fields))


def chosen(field: str, values: object, choices: Sequence[str]) -> list[str]:
    """A list of choices in their own order, without repeats."""
    if not isinstance(values, list | tuple) or any(value not in choices for value in values):
        raise ValidationError({field: f"Give a list out of: {', '.join(choices)}."})
    return [choice for choice in choices if choice in values]


def values_of(instance: models.Model | None, fields: Sequence[str]) -> Values | None:
    return None if instance is None else {name: getattr(instance, name) for name in fields}


def write(instance: models.Model, fields: Sequence[str]) -> None:
    """Leaves other columns alone, so that a stale instance cannot undo a revocation."""
    instance.save(update_fields=None if instance.pk is None else fields)


def record_change(
    actor: Actor,
    resource_type: str,
    resource_id: object,
    before: Values | None,
    after: Values | None,
    *,
    tenant: Tenant | None,
    project: str = "",
    name: str,
    risks: Sequence[str] = (),
) -> Saved:
    """Writes the row `TYPE.created`, `.updated` or `.deleted`, unless nothing differs."""
    if before == after:
        return Saved(Outcome.UNCHANGED)
    if before is None or after is None:
        outcome = Outcome.CREATED if before is None else Outcome.DELETED
    else:
        outcome = Outcome.UPDATED
        changed = [key for key in after if before.get(key) != after[key]]
        before, after = {k: before.get(k) for k in changed}, {k: after[k] for k in changed}
    record(
        actor,
        f"{resource_type}.{outcome}",
        tenant=tenant.slug if tenant else "",
        project=project,
        resource_type=resource_type,
        resource_id=str(resource_id),
        before=None if before is None else dict(before),
        after=None if after is None else dict(after),
        details={"name": name, "risks": list(risks)} if risks else {"name": name},
    )
    return Saved(outcome, risks)
