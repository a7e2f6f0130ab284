"""Parts that only look like the dialect's, and requests of a shape that no SDK sends."""

import json
import re

import pytest
from aiohttp import web

from tests.wire import Say

NAMED = "My tenant is Wren Halloway, phone +44 7700 900417"


def test_the_dialects_field_names_exempt_nothing_in_a_tools_data(gateway, provider):
    record = {"type": "account", "id": "CH9300762011623852957", "signature": "Halloway"}
    record |= {"summary": "wren.halloway", "headers": {"From": "Wren Halloway"}}
    provider.script.append(Say("ok"))
    gateway.chat(
        messages=[{"role": "user", "content": NAMED}, {"role": "tool", "content": [record]}]
    )
    assert not re.search("(?i)halloway|CH93", provider.last.text)


@pytest.mark.parametrize("value", ["Wren Halloway", "Halloway", "+44 7700 900417"])
def test_a_person_in_an_mcp_header_is_refused(gateway, provider, value):
    server = {"type": "mcp", "headers": {"X-For": value}}
    reply = gateway.post("/v1/responses", {"model": "smart", "input": NAMED, "tools": [server]})
    assert reply.status_code == 422 and not provider.received


def test_search_domains_stay_usable_and_a_namespace_is_restored(gateway, provider):
    search = {"type": "web_search", "allowed_domains": ["nytimes.com", "bger.ch"]}
    tools = [search, {"type": "namespace", "name": "mcp__halloway__"}]

    async def calling(request):
        name = (await request.json())["tools"][1]["name"]
        return web.json_response({"output": [{"type": "function_call", "namespace": name}]})

    provider.script.append(calling)
    reply = gateway.post("/v1/responses", {"model": "smart", "input": NAMED, "tools": tools})
    assert reply.json()["output"][0]["namespace"] == "mcp__halloway__"
    assert provider.last.body["tools"][0] == search and "halloway" not in provider.last.text


SOURCE = {"type": "document", "source": {"type": "text", "data": "[]"}}


@pytest.mark.parametrize(
    ("turn", "status"),
    [
        ({"role": "assistant", "content": "x", "annotations": 1}, 200),
        ({"role": "assistant", "thinking": "odile@brankov.org", "signature": "x"}, 200),
        ({"role": "tool", "content": [SOURCE]}, 200),
        ({"role": "user", "content": ["hi", 5]}, 200),
        ({"content": [{"type": "document", "data": "x", "source": {"type": "base64"}}]}, 422),
        ({"content": [{"no": "type"}, {"type": "image_url", "image_url": {"url": "u"}}]}, 422),
        ({"content": [{"type": "file", "file": {"filename": "a.eml", "file_data": "aGk="}}]}, 422),
    ],
    ids=json.dumps,
)
def test_no_shape_is_an_internal_error(open_gateway, turn, status):
    gateway = open_gateway([{"name": "echo", "base_url": "echo:", "tier": 4}])
    assert gateway.chat(messages=[turn]).status_code == status
