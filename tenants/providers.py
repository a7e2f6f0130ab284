"""Creating, changing and deleting providers."""

import hashlib
import os
import re
import ssl
from collections.abc import Sequence

from django.core.exceptions import ValidationError
from yarl import URL

from audit.actor import Actor
from keystore.cipher import decrypt, encrypt
from tenants.access import Permission, is_platform_admin
from tenants.addresses import is_private_host
from tenants.changes import (
    UNSTORABLE,
    Saved,
    Values,
    changing,
    chosen,
    record_change,
    reloaded,
    require_confirmation,
    stored,
    tier_name,
    validate,
    write,
)
from tenants.models import Provider, RouteTarget
from tenants.outbound import PRIVATE_ADDRESS, trusting
from tenants.routing import ECHO_URL
from tenants.tiers import DIALECTS, LOCATIONS

# Together these decide who receives a call and its credential.
ADDRESS = ("base_url", "auth_header", "query", "ca_bundle")
TERMS = ("legal_entity", "country", "retention_terms")
FIELDS = ("name", "tier", "location", "speaks", "api_key_env", "timeout_seconds", *ADDRESS, *TERMS)

PURPOSE = "provider-credentials"
FRAMING_HEADERS = {"host", "content-length", "content-type", "transfer-encoding", "connection"}
DIALECT_PATH = re.compile(r"/(chat/completions|responses|embeddings|messages)\Z")


def save_provider(
    provider: Provider, actor: Actor, *, api_key: str | None = None, confirmed: bool = False
) -> Saved:
    """`api_key`: None keeps the stored key, and the empty text removes it."""
    with changing(actor, provider.tenant, Permission.CONFIGURE):
        old = stored(provider, "tenant")
        _check(provider)
        moved = old is None or any(getattr(old, f) != getattr(provider, f) for f in ADDRESS)
        if is_platform_admin(actor):
            vouched = moved or provider.tier == 1
        else:
            _check_limits(old, provider, moved=moved, keeps_key=api_key is None)
            vouched = False
        kept = bool(old and old.private_address_allowed and not moved)
        provider.private_address_allowed = vouched or kept
        provider.encrypted_api_key = _encrypted_key(old, provider, api_key)
        risks = _risks(old, provider) if old else []
        require_confirmation(risks, confirmed)
        write(provider, (*FIELDS, "encrypted_api_key", "private_address_allowed"))
        before, after = _described(old, old) if old else None, _described(provider, old)
        return record_change(
            actor,
            "provider",
            provider.pk,
            before,
            after,
            tenant=provider.tenant,
            name=provider.name,
            risks=risks,
        )


def delete_provider(provider: Provider, actor: Actor) -> None:
    with changing(actor, provider.tenant, Permission.CONFIGURE):
        old = reloaded(provider)
        names = RouteTarget.objects.filter(provider=old).values_list("route__name", flat=True)
        if names:
            routes = ", ".join(sorted(set(names)))
            raise ValidationError(f"Take this provider out of these model routes first: {routes}.")
        before = _described(old, old)
        record_change(actor, "provider", old.pk, before, None, tenant=old.tenant, name=old.name)
        old.delete()


def credential_of(provider: Provider) -> str:
    """Empty if it has none, or if its variable is not set in this process."""
    if provider.api_key_env:
        return os.environ.get(provider.api_key_env, "").strip()
    return _stored_key(provider)


def _stored_key(provider: Provider) -> str:
    if not provider.encrypted_api_key:
        return ""
    return decrypt(PURPOSE, bytes(provider.encrypted_api_key), bound_to=_owner(provider)).decode()


def _owner(provider: Provider) -> bytes:
    return f"tenant:{provider.tenant_id}".encode()


def _encrypted_key(old: Provider | None, new: Provider, api_key: str | None) -> bytes:
    api_key = api_key and api_key.strip()
    if api_key and new.api_key_env:
        raise ValidationError({"api_key": "Give a key or an environment variable, not both."})
    if api_key and not re.fullmatch(r"[ -~]{1,8000}", api_key):
        raise ValidationError({"api_key": "A key is one line of plain ASCII characters."})
    if new.api_key_env or api_key == "":
        return b""
    if old and (api_key is None or api_key == _stored_key(old)):
        return bytes(old.encrypted_api_key)
    return encrypt(PURPOSE, api_key.encode(), bound_to=_owner(new)) if api_key else b""


def _check(provider: Provider) -> None:
    validate(provider, [name for name in FIELDS if name not in ("speaks", "query")])
    namesakes = Provider.objects.filter(tenant=provider.tenant, name=provider.name)
    if namesakes.exclude(pk=provider.pk).exists():
        raise ValidationError({"name": "There is already a provider with this name."})
    provider.base_url = checked_url("base_url", provider.base_url, or_exactly=ECHO_URL)
    if ending := DIALECT_PATH.search(provider.base_url):
        raise ValidationError({"base_url": f"Leave off {ending[0]}: it is appended to each call."})
    provider.speaks = chosen("speaks", provider.speaks, DIALECTS)
    if not provider.speaks:
        raise ValidationError({"speaks": f"Choose at least one of: {', '.join(DIALECTS)}."})
    provider.location = provider.location or ("local" if provider.tier == 1 else "global")
    if (provider.location == "local") != (provider.tier == 1):
        raise ValidationError({"location": "Tier 1 is always local, and no other tier is."})
    if provider.auth_header.lower() in FRAMING_HEADERS:
        raise ValidationError({"auth_header": "This header cannot carry a key."})
    provider.query = _checked_query(provider.query or {})
    provider.ca_bundle = _checked_ca_bundle(provider.ca_bundle)


def checked_url(field: str, text: str, *, or_exactly: str | None = None) -> str:
    """A plain http or https address, without its final slash."""
    text = text.strip()
    if text == or_exactly:
        return text
    try:
        url = URL(text)
        valid = url.scheme in ("http", "https") and url.host and not re.search(r"[\s\\]", text)
    except ValueError:
        valid = False
    if not valid or not text.isprintable():
        raise ValidationError({field: "Give an address that begins with https:// or http://."})
    if url.user is not None or url.password is not None:
        raise ValidationError({field: "Keep credentials out of the address."})
    if "?" in text or "#" in text:
        raise ValidationError({field: "Keep ? and # out of the address."})
    return text.rstrip("/")


def _checked_query(query: object) -> dict[str, str]:
    if isinstance(query, dict) and len(query) <= 20:
        texts = [*query, *query.values()]
        if all(isinstance(t, str) and len(t) <= 2000 and not UNSTORABLE.search(t) for t in texts):
            return dict(sorted(query.items()))
    raise ValidationError({"query": 'Give up to 20 names with texts, as in {"api-version": "1"}.'})


def _checked_ca_bundle(text: str) -> str:
    """Only the certificates: bundles come with comments, and now and then with a private key."""
    if not text.strip():
        return ""
    found = re.findall(r"-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----", text)
    bundle = "\n".join(found).replace("\r\n", "\n")
    try:
        if bundle and trusting(bundle):
            return bundle
    except (ssl.SSLError, TypeError):
        pass
    raise ValidationError({"ca_bundle": "Give the certificates themselves, as PEM text."})


def _check_limits(old: Provider | None, new: Provider, *, moved: bool, keeps_key: bool) -> None:
    """What a platform administrator vouched for holds only for the address that they saw."""
    errors = {}
    if new.tier == 1 and (moved or not old or old.tier != 1):
        errors["tier"] = "Only a platform administrator may declare an address to be tier 1."
    if new.api_key_env and (moved or not old or old.api_key_env != new.api_key_env):
        errors["api_key_env"] = (
            "Only a platform administrator may name an environment variable for an address."
        )
    if moved and new.base_url != ECHO_URL and is_private_host(URL(new.base_url).raw_host or ""):
        errors["base_url"] = PRIVATE_ADDRESS
    if moved and old and old.has_api_key and keeps_key:
        errors["api_key"] = "The address has changed, so enter the key again, or remove it."
    if errors:
        raise ValidationError(errors)


def _risks(old: Provider, new: Provider) -> Sequence[str]:
    risks = []
    if new.tier < old.tier:
        risks.append(
            f"Text that is held to {tier_name(new.tier)} may then go to {new.name}, verbatim "
            "where a project is privileged or does not mask at that tier."
        )
    elif new.tier == 1 and new.base_url != old.base_url:
        risks.append("Unmasked and privileged text will go to the new address.")
    if new.tier != 1 and LOCATIONS.index(new.location) < LOCATIONS.index(old.location):
        risks.append(f"Text that is held to '{new.location}' may then go to {new.name}.")
    return risks


def _fingerprint(text: str) -> str:
    return f"sha256:{hashlib.sha256(text.encode()).hexdigest()[:16]}" if text else ""


def _described(provider: Provider, old: Provider | None) -> Values:
    """For the audit row. Some providers take their key in the query, so its values stay out."""

    def secret(now: object, was: object) -> str:
        return "none" if not now else "replaced" if was and was != now else "set"

    old_key, old_query = (bytes(old.encrypted_api_key), old.query) if old else (b"", {})
    return {name: getattr(provider, name) for name in FIELDS} | {
        "api_key": secret(bytes(provider.encrypted_api_key), old_key),
        "query": {name: secret(v, old_query.get(name)) for name, v in provider.query.items()},
        "ca_bundle": _fingerprint(provider.ca_bundle),
        "private_address_allowed": provider.private_address_allowed,
    }
