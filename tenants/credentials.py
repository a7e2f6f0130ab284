"""Making, finding and noting the use of API keys and personal tokens."""

import hmac
import logging
import re
import secrets
import string
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from typing import TypeVar

from django.core.exceptions import ValidationError
from django.db import Error, connection
from django.db.models import QuerySet
from django.utils import timezone

from keystore.cipher import keyed_hash
from tenants.models.base import Credential

C = TypeVar("C", bound=Credential)

PREFIX_LENGTH = 12
SHAPE = re.compile(r"al[kt]_[a-z0-9]{8}[A-Za-z0-9]{40}")
USE_PRECISION_SECONDS = 60

logger = logging.getLogger(__name__)
_noted: dict[str, float] = {}
_background = ThreadPoolExecutor(1, "last-use")


def _random(alphabet: str, length: int) -> str:
    return "".join(secrets.choice(alphabet) for _ in range(length))


def _digest(secret: str) -> str:
    return keyed_hash("credentials", secret.encode()).hex()


def issue(credential: Credential, kind: str) -> str:
    """Saves a new credential and returns its secret, which is never available again."""
    credential.prefix = f"{kind}_{_random(string.ascii_lowercase + string.digits, 8)}"
    secret = credential.prefix + _random(string.ascii_letters + string.digits, 40)
    credential.digest = _digest(secret)
    credential.save()
    return secret


def check_expiry(expires_at: datetime | None) -> None:
    if expires_at and expires_at <= timezone.now():
        raise ValidationError({"expires_at": "This lies in the past."})


def find_active(candidates: QuerySet[C], secret: str) -> C | None:
    found = SHAPE.fullmatch(secret) and candidates.filter(prefix=secret[:PREFIX_LENGTH]).first()
    if found and hmac.compare_digest(found.digest, _digest(secret)) and found.status == "active":
        return found
    return None


def note_use(model: type[Credential], prefix: str) -> None:
    """Never blocks: at most one write a minute, on another thread."""
    now = time.monotonic()
    if now - _noted.get(prefix, float("-inf")) >= USE_PRECISION_SECONDS:
        _noted[prefix] = now
        _background.submit(_store_use, model, prefix, timezone.now())


def _store_use(model: type[Credential], prefix: str, when: datetime) -> None:
    try:
        model._base_manager.filter(prefix=prefix).update(last_used_at=when)
    except Error as error:
        logger.warning("The last use of %s was not stored: %s", prefix, type(error).__name__)
    finally:
        connection.close()
