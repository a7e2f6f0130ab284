"""One answer, written in each dialect, whole and as events."""

import json
import uuid
from dataclasses import dataclass, field
from itertools import zip_longest


@dataclass
class Say:
    text: str = ""
    calls: list = field(default_factory=list)  # (name, arguments as JSON text)
    thinking: str = ""
    refusal: str = ""
    piece: int = 3  # characters in a delta
    id: str = field(default_factory=lambda: uuid.uuid4().hex)

    def cut(self, text):
        return [text[i : i + self.piece] for i in range(0, len(text), self.piece)]


def last_text(body):
    turns = body.get("messages") or body["input"]
    last = turns if isinstance(turns, str) else turns[-1].get("content", turns[-1].get("output"))
    while not isinstance(last, str):
        last = last[-1].get("text", last[-1].get("content", "")) if last else ""
    return last


def echo(body):
    text = last_text(body)
    return Say(text, piece=max(3, len(text) // 2000))


def sse(data, named=False):
    name = f"event: {data['type']}\n" if named else ""
    return f"{name}data: {json.dumps(data, ensure_ascii=False)}\n\n".encode()


def chat_chunk(delta=None, finish_reason=None, index=0, **more):
    choices = [{"index": index, "delta": delta or {}, "finish_reason": finish_reason}]
    head = {"id": "chatcmpl-1", "object": "chat.completion.chunk", "created": 1, "model": "m"}
    return sse(head | {"choices": choices} | more)


def chat(say, body):
    texts = {"reasoning_content": say.thinking, "content": say.text, "refusal": say.refusal}
    message = {"role": "assistant", "content": None} | {k: v for k, v in texts.items() if v}
    events = [chat_chunk({"role": "assistant"})]
    events += [chat_chunk({key: piece}) for key, text in texts.items() for piece in say.cut(text)]
    fragments = []
    for index, (name, arguments) in enumerate(say.calls):
        call = {"id": f"call_{say.id}{index}", "type": "function"}
        message.setdefault("tool_calls", []).append(
            call | {"function": {"name": name, "arguments": arguments}}
        )
        opening = call | {"index": index, "function": {"name": name, "arguments": ""}}
        events.append(chat_chunk({"tool_calls": [opening]}))
        fragments.append(
            [{"index": index, "function": {"arguments": p}} for p in say.cut(arguments)]
        )
    events += [chat_chunk({"tool_calls": [f]}) for row in zip_longest(*fragments) for f in row if f]
    finish = "tool_calls" if say.calls else "stop"
    usage = {"prompt_tokens": 11, "completion_tokens": 7, "total_tokens": 18}
    events.append(chat_chunk(finish_reason=finish))
    if body.get("stream_options", {}).get("include_usage"):
        events.append(chat_chunk(choices=[], usage=usage))
    choices = [{"index": 0, "message": message, "finish_reason": finish}]
    whole = {"id": "chatcmpl-1", "object": "chat.completion", "created": 1, "model": body["model"]}
    return whole | {"choices": choices, "usage": usage}, [*events, b"data: [DONE]\n\n"]


def messages(say, body):
    blocks = []
    if say.thinking:
        deltas = [{"type": "thinking_delta", "thinking": p} for p in say.cut(say.thinking)]
        deltas.append({"type": "signature_delta", "signature": f"Eq{say.id}=="})
        block = {"type": "thinking", "thinking": say.thinking, "signature": f"Eq{say.id}=="}
        blocks.append((block, {"thinking": "", "signature": ""}, deltas))
    if text := say.text or say.refusal:
        deltas = [{"type": "text_delta", "text": p} for p in say.cut(text)]
        blocks.append(({"type": "text", "text": text}, {"text": ""}, deltas))
    for index, (name, arguments) in enumerate(say.calls):
        block = {"type": "tool_use", "id": f"toolu_{say.id}{index}", "name": name}
        deltas = [{"type": "input_json_delta", "partial_json": p} for p in say.cut(arguments)]
        blocks.append((block | {"input": json.loads(arguments)}, {"input": {}}, deltas))
    stop = {"stop_reason": "tool_use" if say.calls else "end_turn", "stop_sequence": None}
    head = {"id": "msg_1", "type": "message", "role": "assistant", "model": body["model"]}
    opening = head | {"content": [], "usage": {"input_tokens": 11, "output_tokens": 1}}
    events = [{"type": "message_start", "message": opening}, {"type": "ping"}]
    for index, (block, empty, deltas) in enumerate(blocks):
        events.append(
            {"type": "content_block_start", "index": index, "content_block": block | empty}
        )
        events += [{"type": "content_block_delta", "index": index, "delta": d} for d in deltas]
        events.append({"type": "content_block_stop", "index": index})
    events.append({"type": "message_delta", "delta": stop, "usage": {"output_tokens": 7}})
    events.append({"type": "message_stop"})
    usage = {"input_tokens": 11, "output_tokens": 7}
    whole = head | stop | {"content": [block for block, _, _ in blocks], "usage": usage}
    return whole, [sse(event, named=True) for event in events]


def _streamed(say, stem, key, text, **at):
    deltas = [{"type": f"response.{stem}.delta", "delta": p, **at} for p in say.cut(text)]
    return [*deltas, {"type": f"response.{stem}.done", key: text, **at}]


def _part(say, wrapper, stem, key, part, **at):
    return [
        {"type": f"response.{wrapper}.added", "part": part | {key: ""}, **at},
        *_streamed(say, stem, key, part[key], **at),
        {"type": f"response.{wrapper}.done", "part": part, **at},
    ]


def responses(say, body):
    items = []
    if say.thinking:
        part = {"type": "summary_text", "text": say.thinking}
        item = {"type": "reasoning", "summary": [part], "encrypted_content": f"gAAAAAB{say.id}="}
        stems = "reasoning_summary_part", "reasoning_summary_text"
        items.append((item, {"summary": []}, _part(say, *stems, "text", part, summary_index=0)))
    if say.text or say.refusal:
        part = {"type": "output_text", "text": say.text, "annotations": []}
        part = {"type": "refusal", "refusal": say.refusal} if say.refusal else part
        item = {"type": "message", "role": "assistant", "status": "completed", "content": [part]}
        key = "refusal" if say.refusal else "text"
        inner = _part(say, "content_part", part["type"], key, part, content_index=0)
        items.append((item, {"content": []}, inner))
    for index, (name, arguments) in enumerate(say.calls):
        item = {"type": "function_call", "call_id": f"call_{say.id}{index}", "name": name}
        inner = _streamed(say, "function_call_arguments", "arguments", arguments)
        items.append((item | {"arguments": arguments}, {"arguments": ""}, inner))
    echoed = {key: body.get(key) for key in ("model", "instructions", "metadata", "user")}
    head = {"id": f"resp_{say.id}", "object": "response", "created_at": 1, **echoed}
    head |= {"tools": body.get("tools", []), "output": [], "status": "in_progress"}
    events = [{"type": "response.created", "response": head}]
    for index, (item, empty, inner) in enumerate(items):
        item["id"], at = f"item_{say.id}{index}", {"output_index": index}
        events.append({"type": "response.output_item.added", "item": item | empty, **at})
        events += [event | at | {"item_id": item["id"]} for event in inner]
        events.append({"type": "response.output_item.done", "item": item, **at})
    usage = {"input_tokens": 11, "output_tokens": 7, "total_tokens": 18}
    whole = head | {"output": [item for item, _, _ in items], "status": "completed", "usage": usage}
    events.append({"type": "response.completed", "response": whole})
    return whole, [sse(e | {"sequence_number": n}, named=True) for n, e in enumerate(events)]


def embeddings(body):
    count = 1 if isinstance(body["input"], str) else len(body["input"])
    data = [{"object": "embedding", "index": i, "embedding": [0.25, 0.5]} for i in range(count)]
    usage = {"prompt_tokens": 11, "total_tokens": 11}
    return {"object": "list", "model": body["model"], "data": data, "usage": usage}


DIALECTS = {"chat/completions": chat, "messages": messages, "responses": responses}
PLAIN = {"embeddings": embeddings, "messages/count_tokens": lambda body: {"input_tokens": 11}}
