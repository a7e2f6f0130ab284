"""Accounts from the command line: the first administrator, and the way back in."""

import secrets

from axes.utils import reset
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import transaction

from allonym.models import SecondFactor
from audit.actor import Actor
from audit.record import record


@transaction.atomic
def create_administrator(name: str, actor: Actor) -> str:
    """Returns the password, which is never available again."""
    if User.objects.filter(username__iexact=name).exists():
        raise ValidationError("This name is taken. `allonym admin reset` gives it a new password.")
    user = User(username=name, is_staff=True, is_superuser=True)
    user.full_clean(exclude=["password"])
    return _give_password(user, actor, "user.administrator_created")


@transaction.atomic
def reset_account(name: str, actor: Actor) -> str:
    """Returns a new password. Ends the user's sessions, two-step login and any lock-out."""
    user = User.objects.filter(username=name).first()
    if user is None:
        raise ValidationError("There is no such user.")
    SecondFactor.objects.filter(user=user).delete()
    reset(username=name)
    return _give_password(user, actor, "user.reset")


def _give_password(user: User, actor: Actor, action: str) -> str:
    password = secrets.token_hex(12)
    user.set_password(password)
    user.save()
    details = {"name": user.username}
    record(actor, action, tenant="", resource_type="user", resource_id=user.pk, details=details)
    return password
