"""Calling a provider."""

import re
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from typing import NamedTuple

import orjson

from allonym.relay import echo
from allonym.relay.dialects.base import Dialect
from tenants import outbound
from tenants.routing import ECHO_URL, Upstream

LARGEST_ANSWER = 256 << 20

_FEATURE_LIST = re.compile(r"[\w.=, -]+", re.ASCII)
_PASSED_BACK = "retry-after", "retry-after-ms", "x-should-retry"


class Response(NamedTuple):
    status: int
    content_type: str
    headers: dict[str, str]  # those that the caller gets too
    chunks: AsyncIterator[bytes]

    async def read(self) -> bytes:
        body = bytearray()
        async for chunk in self.chunks:
            body += chunk
            if len(body) > LARGEST_ANSWER:
                raise ValueError("The answer is too large.")
        return bytes(body)


@asynccontextmanager
async def post(
    provider: Upstream, dialect: Dialect, body: bytes, caller_headers: Mapping[str, str]
) -> AsyncIterator[Response]:
    """Of the caller's headers, only those that switch on a provider's features go along."""
    if provider.base_url == ECHO_URL:
        request = orjson.loads(body)
        kind = "text/event-stream" if request.get("stream") else "application/json"
        yield Response(200, kind, {}, echo.answer(request))
        return
    headers = {"content-type": "application/json"}
    for name, default in dialect.feature_headers.items():
        if _FEATURE_LIST.fullmatch(value := caller_headers.get(name, default)):
            headers[name] = value
    async with outbound.request(
        provider, "POST", dialect.path, headers=headers, data=body, auth=dialect.auth
    ) as response:
        passed = {name: response.headers[name] for name in _PASSED_BACK if name in response.headers}
        content_type = response.headers.get("content-type", "")
        yield Response(response.status, content_type, passed, response.content.iter_any())
