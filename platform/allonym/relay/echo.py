"""The built-in model, which answers a chat with the last message that it was sent."""

import re
import time
from collections.abc import AsyncIterator

import orjson

from allonym.relay.body import Json
from allonym.relay.sse import Event


async def answer(request: Json) -> AsyncIterator[bytes]:
    content = request["messages"][-1].get("content") or ""
    parts = content if isinstance(content, list) else [content]
    content = "".join(str(p.get("text", "") if isinstance(p, dict) else p) for p in parts)
    words = re.findall(r"\s*\S+|\s+", content)
    head = {"id": "chatcmpl-echo", "created": int(time.time()), "model": request["model"]}
    if not request.get("stream"):
        message = {"role": "assistant", "content": content}
        choice = {"index": 0, "message": message, "finish_reason": "stop"}
        count = len(words)
        usage = {"prompt_tokens": count, "completion_tokens": count, "total_tokens": 2 * count}
        yield orjson.dumps(
            head | {"object": "chat.completion", "choices": [choice], "usage": usage}
        )
        return

    def chunk(delta: Json, finish_reason: str | None = None) -> bytes:
        choices = [{"index": 0, "delta": delta, "finish_reason": finish_reason}]
        data = head | {"object": "chat.completion.chunk", "choices": choices}
        return Event(orjson.dumps(data)).encode()

    yield chunk({"role": "assistant", "content": ""})
    for start in range(0, len(words), 50):
        yield b"".join(chunk({"content": word}) for word in words[start : start + 50])
    yield chunk({}, "stop") + Event(b"[DONE]").encode()
