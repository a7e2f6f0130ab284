"""A tenant's members and their roles."""

from django.contrib.auth.models import User
from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError

from audit.actor import Actor
from tenants.access import Permission
from tenants.changes import UNSTORABLE, Saved, changing, record_change, reloaded, validate
from tenants.models import Membership, Role, Tenant


def add_member(
    tenant: Tenant, actor: Actor, username: str, role: str, password: str = ""
) -> Membership:
    """With a password, creates the user too. An existing user's password is never touched."""
    with changing(actor, tenant, Permission.MANAGE):
        membership = Membership(tenant=tenant, role=role)
        validate(membership, ["role"])
        user = User(username=User.normalize_username(username.strip()), is_staff=True)
        validate(user, ["username"])
        membership.user = _created(user, password) if password else _existing(user.username)
        if Membership.objects.filter(user=membership.user).exists():
            raise ValidationError({"username": "This user is a member already."})
        membership.save()
        _record(actor, membership, None, membership.role)
        return membership


def change_role(membership: Membership, actor: Actor, role: str) -> Saved:
    with changing(actor, membership.tenant, Permission.MANAGE):
        old = reloaded(membership)
        membership.role = role
        validate(membership, ["role"])
        if role != Role.OWNER:
            _check_not_last_owner(old)
        membership.save(update_fields=["role"])
        return _record(actor, old, old.role, role)


def remove_member(membership: Membership, actor: Actor) -> None:
    with changing(actor, membership.tenant, Permission.MANAGE):
        membership = reloaded(membership)
        _check_not_last_owner(membership)
        _record(actor, membership, membership.role, None)
        membership.delete()


def _existing(username: str) -> User:
    namesakes = User.objects.filter(username__iexact=username)
    user = namesakes.filter(username=username).first() or namesakes.first()
    if user is None:
        raise ValidationError({"password": "There is no such user yet, so give a first password."})
    return user


def _created(user: User, password: str) -> User:
    # Whoever meant to create a user must not let in a stranger who holds that name.
    if User.objects.filter(username__iexact=user.username).exists():
        raise ValidationError(
            {"username": "This name is taken. To add that user, leave the password empty."}
        )
    if UNSTORABLE.search(password):
        raise ValidationError({"password": "This holds a character that is not text."})
    try:
        validate_password(password, user)
    except ValidationError as error:
        raise ValidationError({"password": error.messages}) from None
    user.set_password(password)
    user.save()
    return user


def _check_not_last_owner(membership: Membership) -> None:
    others = Membership.objects.filter(role=Role.OWNER).exclude(pk=membership.pk)
    if membership.role == Role.OWNER and not others.exists():
        raise ValidationError("This is the tenant's only owner. Make someone else an owner first.")


def _record(actor: Actor, membership: Membership, old: str | None, new: str | None) -> Saved:
    name = membership.user.username
    before, after = ({"user": name, "role": str(role)} if role else None for role in (old, new))
    return record_change(
        actor, "member", membership.pk, before, after, tenant=membership.tenant, name=name
    )
