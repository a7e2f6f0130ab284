"""The connection test: asks a provider for its models, which costs nothing and sends no text."""

import asyncio
import time
from dataclasses import dataclass

import aiohttp
import orjson

from audit.actor import Actor
from tenants import outbound
from tenants.access import Permission, require
from tenants.changes import reloaded
from tenants.models import Provider
from tenants.routing import ECHO_URL, Upstream
from tenants.rules import upstream_of

TIMEOUT_SECONDS = 10
MAX_ANSWER_BYTES = 4 * 1024 * 1024


@dataclass(frozen=True)
class ConnectionCheck:
    ok: bool
    message: str  # ours alone: a provider's error may quote the key
    models: tuple[str, ...] = ()


def check_connection(provider: Provider, actor: Actor) -> ConnectionCheck:
    """Tests the provider as it is saved, so an unsaved address never receives the saved key."""
    provider = reloaded(provider)
    require(actor, provider.tenant, Permission.CONFIGURE)
    upstream = upstream_of(provider)
    if upstream.base_url == ECHO_URL:
        return ConnectionCheck(True, "The built-in echo provider needs no connection.")
    if upstream.key_missing:
        return ConnectionCheck(False, f"The server has no variable {provider.api_key_env}.")
    return asyncio.run(_check(upstream))


async def _check(upstream: Upstream) -> ConnectionCheck:
    began = time.monotonic()
    try:
        async with asyncio.timeout(TIMEOUT_SECONDS):
            status, body = await _fetch_models(upstream)
    except (aiohttp.ClientError, TimeoutError) as error:
        return ConnectionCheck(False, _cause(error))
    finally:
        await outbound.close()
    models = _model_names(body) if status == 200 else None
    if models is None:
        return ConnectionCheck(False, _meaning(status))
    milliseconds = round((time.monotonic() - began) * 1000)
    listed = f"{len(models)} model{'' if len(models) == 1 else 's'}"
    return ConnectionCheck(True, f"Connected in {milliseconds} ms. It lists {listed}.", models)


async def _fetch_models(upstream: Upstream) -> tuple[int, bytes]:
    anthropic = upstream.speaks == {"messages"}
    headers = {"anthropic-version": "2023-06-01"} if "messages" in upstream.speaks else {}
    auth = ("x-api-key", "") if anthropic else outbound.BEARER
    async with outbound.request(upstream, "GET", "/models", headers=headers, auth=auth) as answer:
        body = bytearray()
        while len(body) < MAX_ANSWER_BYTES and (chunk := await answer.content.readany()):
            body += chunk
        return answer.status, bytes(body)


def _model_names(body: bytes) -> tuple[str, ...] | None:
    try:
        return tuple(sorted(str(model["id"]) for model in orjson.loads(body)["data"] or ()))
    except (ValueError, LookupError, TypeError):
        return None


def _meaning(status: int) -> str:
    if status in (401, 403):
        return f"The provider refused the key ({status})."
    if 300 <= status < 400:
        return f"The address redirects ({status}), and redirects are not followed."
    if status in (200, 404, 405):
        return (
            f"The server answered ({status}), but with no list of models. "
            "Most base URLs end in /v1."
        )
    return f"The provider answered with status {status}."


def _cause(error: Exception) -> str:
    if isinstance(error, TimeoutError):
        return "The provider did not answer in time."
    if isinstance(error, aiohttp.ClientConnectorCertificateError):
        return "Its certificate is not trusted for this name. A private CA goes in the CA bundle."
    if isinstance(error, aiohttp.ClientSSLError):
        return "The TLS handshake failed. Does the server speak https?"
    if isinstance(error, aiohttp.ClientConnectorDNSError):
        return "The host name does not resolve."
    if isinstance(error, aiohttp.ClientConnectorError):
        private = outbound.PRIVATE_ADDRESS in str(error.os_error)
        return outbound.PRIVATE_ADDRESS if private else "Nothing accepts connections there."
    return "The server did not give a valid HTTP answer."
