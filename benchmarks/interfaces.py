"""The median time of each interface, on a small and on a large input."""

import re
from collections.abc import Awaitable, Callable
from statistics import median
from time import perf_counter

import aiohttp
import orjson
import uvloop

from benchmarks.rig import installation
from benchmarks.rig.client import CHAT, Client, Endpoint, Reply, chat_request
from benchmarks.rig.load import median_ms
from benchmarks.rig.prompts import Prompts
from benchmarks.rig.report import figure, hardware, heading, row

SIZES = ((400, 40), (80_000, 3))  # characters, and calls

Send = Callable[[Client, str], Awaitable[Reply]]


def posting(path: str, document: Callable[[str], object]) -> Send:
    return lambda client, text: client.post(path, document(text))


def tool_heavy(text: str) -> object:
    """An agent's history: twelve tools, and a call and a JSON result for every 400 characters."""
    properties = {
        "query": {"type": "string", "description": "What to look for"},
        "limit": {"type": "integer", "minimum": 1},
    }
    parameters = {"type": "object", "properties": properties, "required": ["query"]}
    functions = [
        {"name": f"search_{n}", "description": f"Searches archive {n}.", "parameters": parameters}
        for n in range(12)
    ]
    messages: list[object] = []
    for start in range(0, len(text), 400):
        query, *notes = re.findall(r".{1,80}", text[start : start + 400], re.DOTALL)
        arguments = orjson.dumps({"query": query, "limit": 4}).decode()
        call = {"id": f"call_{start}", "type": "function"}
        call |= {"function": {"name": "search_1", "arguments": arguments}}
        rows = [{"id": 10_000 + start + n, "note": note} for n, note in enumerate(notes)]
        messages += [
            {"role": "assistant", "content": None, "tool_calls": [call]},
            {"role": "tool", "tool_call_id": call["id"], "content": orjson.dumps(rows).decode()},
        ]
    tools = [{"type": "function", "function": function} for function in functions]
    return {"model": "instant", "tools": tools, "messages": messages}


async def deanonymize(client: Client, text: str) -> Reply:
    masked = (await client.post("/v1/anonymize", {"text": text})).require_success().json()
    return await client.post("/v1/deanonymize", {name: masked[name] for name in ("text", "ticket")})


def responses(text: str, **fields: object) -> object:
    return {"model": "instant", "input": text, **fields}


def messages(text: str, **fields: object) -> object:
    return chat_request(text, max_tokens=200, **fields)


INTERFACES: list[tuple[str, str, Send]] = [
    ("Chat", "en", posting(CHAT, chat_request)),
    ("Chat, streamed", "en", posting(CHAT, lambda text: chat_request(text, stream=True))),
    ("Chat, German", "de", posting(CHAT, chat_request)),
    ("Chat, tool-heavy JSON", "en", posting(CHAT, tool_heavy)),
    ("Messages", "en", posting("/v1/messages", messages)),
    ("Messages, streamed", "en", posting("/v1/messages", lambda t: messages(t, stream=True))),
    ("Responses", "en", posting("/v1/responses", responses)),
    ("Responses, streamed", "en", posting("/v1/responses", lambda t: responses(t, stream=True))),
    ("Embeddings", "en", posting("/v1/embeddings", responses)),
    ("/v1/detect", "en", posting("/v1/detect", lambda text: {"text": text})),
    ("/v1/anonymize", "en", posting("/v1/anonymize", lambda text: {"text": text})),
    ("/v1/deanonymize", "en", deanonymize),
]


async def websocket_ms(endpoint: Endpoint, prompts: Prompts, size: int, calls: int) -> float:
    times = []
    headers = {"authorization": f"Bearer {endpoint.key}"}
    async with (
        aiohttp.ClientSession(f"http://127.0.0.1:{endpoint.port}") as session,
        session.ws_connect("/ws/v1/chat", headers=headers) as socket,
    ):
        for number in range(calls):
            started = perf_counter()
            request = chat_request(prompts.take(size), stream=True)
            await socket.send_json({"type": "request", "id": str(number), "body": request})
            while '"type":"done"' not in (frame := await socket.receive_str(timeout=60)):
                if '"type":"error"' in frame:
                    raise RuntimeError(frame)
            times.append(perf_counter() - started)
    return 1000 * median(times)


async def time_interfaces(endpoint: Endpoint) -> None:
    prompts = {language: Prompts(language) for language in ("en", "de")}
    heading("Interface", *(f"{size:,} characters" for size, _ in SIZES))
    for name, language, send in INTERFACES:
        times = []
        for size, calls in SIZES:
            texts = iter([prompts[language].take(size) for _ in range(calls)])
            times.append(await median_ms(endpoint, lambda c, s=send, t=texts: s(c, next(t)), calls))
        row(name, *(figure(time, " ms") for time in times))
    times = [await websocket_ms(endpoint, prompts["en"], size, calls) for size, calls in SIZES]
    row("WebSocket, streamed", *(figure(time, " ms") for time in times))


def main() -> None:
    with installation.serving() as (_, _, endpoint):
        uvloop.run(time_interfaces(endpoint))
    print(f"\n{hardware()}")


if __name__ == "__main__":
    main()
