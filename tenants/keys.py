"""A project's API keys."""

from datetime import datetime, timedelta

from django.core.exceptions import ValidationError
from django.utils import timezone

from audit.actor import Actor
from audit.record import record
from tenants.access import Permission
from tenants.changes import Outcome, Saved, Values, changing, reloaded, stored, validate, write
from tenants.credentials import PREFIX_LENGTH, check_expiry, issue
from tenants.models import ApiKey, Project

FIELDS = ("name", "expires_at", "requests_per_minute", "tokens_per_minute")


def create_key(
    project: Project,
    actor: Actor,
    *,
    name: str = "",
    expires_at: datetime | None = None,
    requests_per_minute: int | None = None,
    tokens_per_minute: int | None = None,
) -> str:
    """Returns the key itself, which is never available again."""
    with changing(actor, project.tenant, Permission.CONFIGURE):
        key = ApiKey(
            project=reloaded(project),
            name=name,
            expires_at=expires_at,
            requests_per_minute=requests_per_minute,
            tokens_per_minute=tokens_per_minute,
        )
        validate(key, FIELDS)
        check_expiry(key.expires_at)
        secret = issue(key, "alk")
        _record(actor, "created", key, None, _described(key))
        return secret


def key_row(secret: str) -> ApiKey:
    """The row of a key that was just created, within the current scope."""
    return ApiKey.objects.get(prefix=secret[:PREFIX_LENGTH])


def save_key(key: ApiKey, actor: Actor) -> Saved:
    """Changes the name, expiry and limits of a key that still works."""
    with changing(actor, key.project.tenant, Permission.CONFIGURE):
        stored(key, "project")
        old = _active(key)
        validate(key, FIELDS)
        check_expiry(key.expires_at)
        if _described(old) == _described(key):
            return Saved(Outcome.UNCHANGED)
        write(key, FIELDS)
        _record(actor, "updated", key, _described(old), _described(key))
        return Saved(Outcome.UPDATED)


def revoke_key(key: ApiKey, actor: Actor) -> None:
    with changing(actor, key.project.tenant, Permission.CONFIGURE):
        old = reloaded(key)
        key.revoked_at = old.revoked_at or timezone.now()
        if old.revoked_at is None:
            key.save(update_fields=["revoked_at"])
            _record(actor, "revoked", key, {"status": old.status}, {"status": key.status})


def rotate_key(key: ApiKey, actor: Actor, *, overlap: timedelta = timedelta(0)) -> str:
    """A new key with the same name, limits and expiry. The old one works on for `overlap`."""
    with changing(actor, key.project.tenant, Permission.CONFIGURE):
        old = _active(key)
        secret = create_key(old.project, actor, **{name: getattr(old, name) for name in FIELDS})
        if overlap > timedelta(0):
            end = timezone.now() + overlap
            key.expires_at = min(end, old.expires_at or end)
            key.save(update_fields=["expires_at"])
        else:
            revoke_key(key, actor)
        after = {**_described(key), "replaced_by": secret[:PREFIX_LENGTH]}
        _record(actor, "rotated", key, _described(old), after)
        return secret


def _active(key: ApiKey) -> ApiKey:
    key = reloaded(key)
    if key.status != "active":
        raise ValidationError(f"This key is {key.status}. Create a new one.")
    return key


def _described(key: ApiKey) -> Values:
    expiry = key.expires_at.isoformat() if key.expires_at else None
    return {name: getattr(key, name) for name in FIELDS} | {"expires_at": expiry}


def _record(actor: Actor, verb: str, key: ApiKey, before: Values | None, after: Values) -> None:
    record(
        actor,
        f"key.{verb}",
        tenant=key.project.tenant.slug,
        project=key.project.slug,
        resource_type="key",
        resource_id=key.prefix,
        before=None if before is None else dict(before),
        after=dict(after),
        details={"name": str(key)},
    )
