"""Logins, logouts and failed logins, in the platform's trail and in each of the user's tenants'."""

from collections.abc import Mapping
from typing import Any

from django.contrib.auth import signals
from django.contrib.auth.models import User
from django.db import transaction
from django.dispatch import receiver
from django.http import HttpRequest

from allonym.logs import request_id
from audit import writer
from audit.actor import Actor
from audit.record import record
from tenants.changes import UNSTORABLE
from tenants.models import Tenant


@receiver(signals.user_logged_in)
def logged_in(request: HttpRequest, user: User, **_: Any) -> None:
    _record("auth.login", request, user)


@receiver(signals.user_logged_out)
def logged_out(request: HttpRequest, user: User | None, **_: Any) -> None:
    if user:
        _record("auth.logout", request, user)


@receiver(signals.user_login_failed)
def login_failed(request: HttpRequest | None, credentials: Mapping[str, Any], **_: Any) -> None:
    """A name that is nobody's is not stored: it may be a password in the wrong field."""
    name = str(credentials.get("username", ""))
    user = None if UNSTORABLE.search(name) else User.objects.filter(username=name).first()
    writer.failed_login(_actor(request, user), _tenants(user) if user else ())


@transaction.atomic
def _record(action: str, request: HttpRequest, user: User) -> None:
    actor = _actor(request, user)
    for tenant in "", *_tenants(user):
        record(actor, action, tenant=tenant)


def _tenants(user: User) -> list[str]:
    return list(Tenant.objects.filter(memberships__user=user).values_list("slug", flat=True))


def _actor(request: HttpRequest | None, user: User | None) -> Actor:
    sent = request.META if request else {}
    name = f"user:{user.username}" if user else "unknown"
    return Actor(name, sent.get("REMOTE_ADDR"), sent.get("HTTP_USER_AGENT", ""), request_id.get())
