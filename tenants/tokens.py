"""Personal tokens, which open the management API with their user's roles."""

from datetime import datetime

from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.utils import timezone

from audit.actor import Actor
from audit.record import record
from tenants.access import UserActor, is_platform_admin
from tenants.changes import validate
from tenants.credentials import check_expiry, find_active, issue, note_use
from tenants.models import PersonalToken


@transaction.atomic
def create_token(
    actor: Actor, *, name: str = "", expires_at: datetime | None = None, user: User | None = None
) -> str:
    """Returns the token itself, which is never available again. It is the actor's by default."""
    owner = user or (actor.user if isinstance(actor, UserActor) else None)
    # Not even a platform administrator may act under someone else's name.
    if owner is None or not (_is_own(actor, owner) or _is_command(actor)):
        raise PermissionDenied("A personal token can be created only by its own user.")
    token = PersonalToken(user=owner, name=name, expires_at=expires_at)
    validate(token, ["name", "expires_at"])
    check_expiry(token.expires_at)
    secret = issue(token, "alt")
    _record(actor, "token.created", token)
    return secret


@transaction.atomic
def revoke_token(token: PersonalToken, actor: Actor) -> None:
    if not (_is_own(actor, token.user) or is_platform_admin(actor)):
        raise PermissionDenied("This token is someone else's.")
    now = timezone.now()
    if PersonalToken.objects.filter(pk=token.pk, revoked_at=None).update(revoked_at=now):
        token.revoked_at = now
        _record(actor, "token.revoked", token)


def active_token(secret: str) -> PersonalToken | None:
    tokens = PersonalToken.objects.filter(user__is_active=True).select_related("user")
    token = find_active(tokens, secret)
    if token:
        note_use(PersonalToken, token.prefix)
    return token


def _is_own(actor: Actor, user: User) -> bool:
    return isinstance(actor, UserActor) and actor.user.pk == user.pk


def _is_command(actor: Actor) -> bool:
    return is_platform_admin(actor) and not isinstance(actor, UserActor)


def _record(actor: Actor, action: str, token: PersonalToken) -> None:
    expiry = token.expires_at.isoformat() if token.expires_at else None
    record(
        actor,
        action,
        tenant="",
        resource_type="token",
        resource_id=token.prefix,
        after={"user": token.user.username, "expires_at": expiry, "status": token.status},
        details={"name": str(token)},
    )
