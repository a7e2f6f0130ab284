"""Opt-in: REAL_MODEL_URL and REAL_MODEL name an OpenAI-compatible server on loopback."""

import os

import aiohttp
import pytest
from aiohttp import web

pytestmark = pytest.mark.skipif(not os.environ.get("REAL_MODEL_URL"), reason="needs REAL_MODEL_URL")


async def forward(request):
    """Passes the call on, so that what the model was sent is on record."""
    url = f"{os.environ['REAL_MODEL_URL']}/{request.match_info['path']}"
    async with aiohttp.request("POST", url, json=await request.json()) as answer:
        headers = {"content-type": answer.headers["content-type"]}
        response = web.StreamResponse(status=answer.status, headers=headers)
        await response.prepare(request)
        async for chunk in answer.content.iter_any():
            await response.write(chunk)
    return response


def test_a_real_model_writes_a_placeholder_and_the_caller_reads_the_name(
    open_gateway, provider, streamed
):
    provider.script.append(forward)
    target = {"provider": "cloud", "model": os.environ["REAL_MODEL"]}
    gateway = open_gateway(models=[{"name": "smart", "targets": [target]}])
    talk = gateway.talk(streamed=streamed)
    for name in "Tomas Quill", "Ines Varga":
        talk.turns.append({"role": "user", "content": f"Greet {name}"})
        talk.turns.append({"role": "assistant", "content": f"Hello {name}!"})
    heard = talk.say("Greet Wren Halloway", temperature=0, max_tokens=40)
    assert "Wren Halloway" in heard.text and "Halloway" not in provider.everything
    assert gateway.routing()[0].placeholders_restored >= 1
