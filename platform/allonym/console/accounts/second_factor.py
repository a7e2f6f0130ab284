"""Time-based one-time codes (RFC 6238), with the secret encrypted at rest."""

import hmac
import secrets
import time

from cryptography.hazmat.primitives.hashes import SHA1
from cryptography.hazmat.primitives.twofactor.totp import TOTP
from django.conf import settings
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone

from allonym.models import SecondFactor
from audit.record import record
from keystore.cipher import decrypt, encrypt, keyed_hash
from tenants.access import Permission, UserActor, require

PURPOSE = "second_factor"
STEP_SECONDS = 30
RECOVERY_CODES = 8
WRONG = "That code is wrong, or has been used. Try the next one that your app shows."


def generator(secret: bytes) -> TOTP:
    return TOTP(secret, 6, SHA1(), STEP_SECONDS)


def has_second_factor(user: User) -> bool:
    return SecondFactor.objects.filter(user=user).exists()


def turn_on(actor: UserActor, secret: bytes, code: str) -> list[str]:
    """Returns the recovery codes, which are not kept."""
    step = _step_of(secret, _bare(code))
    if step is None:
        raise ValidationError({"code": WRONG})
    codes = ["-".join(secrets.token_hex(2) for _ in range(3)) for _ in range(RECOVERY_CODES)]
    fields = {
        "encrypted_secret": encrypt(PURPOSE, secret, bound_to=str(actor.user.pk).encode()),
        "recovery_digests": [_digest(_bare(code)) for code in codes],
        "last_step": step,
    }
    with transaction.atomic():
        if not SecondFactor.objects.get_or_create(fields, user=actor.user)[1]:
            raise ValidationError("Two-step login is on already.")
        record_for_user(actor, "user.second_factor_on", actor.user)
    return codes


@transaction.atomic
def turn_off(user: User, actor: UserActor) -> None:
    if user != actor.user:
        require(actor, None, Permission.PLATFORM)
    if SecondFactor.objects.filter(user=user).delete()[0]:
        record_for_user(actor, "user.second_factor_off", user)


def check_code(user: User, code: str) -> None:
    """Wrong codes are counted per user, since whoever gets this far has the password."""
    with transaction.atomic():
        factor = SecondFactor.objects.select_for_update().get(user=user)
        if factor.failed_at and factor.failed_at < timezone.now() - settings.AXES_COOLOFF_TIME:
            factor.failures = 0
        if factor.failures >= settings.AXES_FAILURE_LIMIT:
            raise ValidationError({"code": "Too many wrong codes. Try again in 15 minutes."})
        accepted = _use(factor, _bare(code))
        factor.failures = 0 if accepted else factor.failures + 1
        factor.failed_at = None if accepted else timezone.now()
        factor.save()
    if not accepted:
        raise ValidationError({"code": WRONG})


def record_for_user(actor: UserActor, action: str, user: User) -> None:
    """An account belongs to no tenant, so its rows are the platform's."""
    details = {"username": user.username}
    record(
        actor, action, tenant="", resource_type="user", resource_id=str(user.pk), details=details
    )


def _use(factor: SecondFactor, code: str) -> bool:
    secret = decrypt(PURPOSE, bytes(factor.encrypted_secret), bound_to=str(factor.user_id).encode())
    step = _step_of(secret, code)
    if step is not None and step > factor.last_step:
        factor.last_step = step
        return True
    if _digest(code) in factor.recovery_digests:
        factor.recovery_digests.remove(_digest(code))
        return True
    return False


def _step_of(secret: bytes, code: str) -> int | None:
    """One step either way allows for a phone's clock."""
    now = int(time.time()) // STEP_SECONDS
    for step in (now, now - 1, now + 1):
        expected = generator(secret).generate(step * STEP_SECONDS)
        if hmac.compare_digest(expected, code.encode()):
            return step
    return None


def _bare(code: str) -> str:
    return "".join(code.split()).replace("-", "").lower()


def _digest(code: str) -> str:
    return keyed_hash("recovery_code", code.encode()).hex()
