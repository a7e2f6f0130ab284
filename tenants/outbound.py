"""The one way in which a call reaches a provider."""

import asyncio
import errno
import socket
import ssl
from collections.abc import Mapping
from contextlib import AbstractAsyncContextManager
from functools import lru_cache

import aiohttp
from yarl import URL

from tenants.addresses import is_private
from tenants.routing import Upstream

CONNECT_SECONDS = 10
BEARER = ("Authorization", "Bearer ")
PRIVATE_ADDRESS = "The address is private, and only a platform administrator may give such a one."

_sessions: dict[asyncio.AbstractEventLoop, dict[tuple[int, bool, str], aiohttp.ClientSession]] = {}


def _public_socket(address: aiohttp.AddrInfoType) -> socket.socket:
    """Judges the very address that is dialled, so a name cannot resolve elsewhere in between."""
    family, kind, protocol, _, (host, *_) = address
    if is_private(str(host)):
        raise PermissionError(errno.EACCES, PRIVATE_ADDRESS)
    return socket.socket(family, kind, protocol)


@lru_cache(maxsize=64)
def trusting(ca_bundle: str) -> ssl.SSLContext:
    return ssl.create_default_context(cadata=ca_bundle)


def session_for(upstream: Upstream) -> aiohttp.ClientSession:
    """Kept per event loop. A connection opened under other rules is never reused."""
    sessions = _sessions.setdefault(asyncio.get_running_loop(), {})
    key = upstream.id, upstream.private_address_allowed, upstream.ca_bundle
    if key not in sessions:
        connector = aiohttp.TCPConnector(
            limit=0,
            ssl=trusting(upstream.ca_bundle) if upstream.ca_bundle else True,
            socket_factory=None if upstream.private_address_allowed else _public_socket,
        )
        sessions[key] = aiohttp.ClientSession(
            connector=connector,
            cookie_jar=aiohttp.DummyCookieJar(),
            headers={"User-Agent": "allonym"},
        )
    return sessions[key]


@lru_cache(maxsize=1024)
def _url(base_url: str, path: str, query: tuple[tuple[str, str], ...]) -> URL:
    return URL(base_url + path).update_query(query)


def _credential(upstream: Upstream, default: tuple[str, str]) -> dict[str, str]:
    if not upstream.api_key:
        return {}
    if not upstream.auth_header:
        header, prefix = default
    elif upstream.auth_header.lower() == "authorization":
        header, prefix = BEARER
    else:
        header, prefix = upstream.auth_header, ""
    return {header: prefix + upstream.api_key}


def request(
    upstream: Upstream,
    method: str,
    path: str,
    *,
    headers: Mapping[str, str] | None = None,
    data: bytes | None = None,
    auth: tuple[str, str] = BEARER,
) -> AbstractAsyncContextManager[aiohttp.ClientResponse]:
    """`path` may carry a query. `auth` is the dialect's own header and prefix for the key.

    Raises aiohttp.ClientError, whose text may hold the URL's query, or TimeoutError.
    A redirect is returned, not followed.
    """
    return session_for(upstream).request(
        method,
        _url(upstream.base_url, path, upstream.query),
        headers={**(headers or {}), **_credential(upstream, auth)},
        data=data,
        allow_redirects=False,
        timeout=aiohttp.ClientTimeout(
            connect=min(CONNECT_SECONDS, upstream.timeout_seconds),
            sock_read=upstream.timeout_seconds,
        ),
    )


async def close() -> None:
    """Closes the running loop's connections."""
    for session in _sessions.pop(asyncio.get_running_loop(), {}).values():
        await session.close()
