"""One conversation, held through each official SDK, whole and through its stream helper."""

import json
from dataclasses import dataclass, field
from functools import cache

import anthropic
import openai

ERRORS = openai.APIError, anthropic.APIError


@dataclass
class Heard:
    text: str = ""
    thinking: str = ""
    refusal: str = ""
    calls: list = field(default_factory=list)  # (id, name, arguments)
    deltas: str = ""


@cache
def _sdk(library, server):
    if library == "openai":
        return openai.OpenAI(base_url=f"{server}/v1", api_key="-", max_retries=0)
    return anthropic.Anthropic(base_url=server, api_key="-", max_retries=0)


def openai_client(server, key):
    return _sdk("openai", server).with_options(api_key=key)


def anthropic_client(server, key):
    return _sdk("anthropic", server).with_options(api_key=key)


class Conversation:
    def __init__(self, server, key, streamed, model="smart"):
        self.client = self.connect(server, key)
        self.streamed, self.turns, self.options = streamed, [], {"model": model}

    def say(self, text, /, **options):
        self.turns.append({"role": "user", "content": text})
        return self.send(**options)

    def answer(self, heard, result, **options):
        self.turns += [self.result(call_id, result) for call_id, _, _ in heard.calls]
        return self.send(**options)

    def give_tools(self, *names, description="", schema=None):
        schema = schema or {"type": "object", "properties": {"k": {"type": "string"}}}
        self.options["tools"] = [self.tool(name, description, schema) for name in names]


class Chat(Conversation):
    path, turns_key = "chat/completions", "messages"
    connect = staticmethod(openai_client)
    json_mode = {"response_format": {"type": "json_object"}}
    image = {"type": "image_url", "image_url": {"url": "data:image/png;base64,iVBORw0KGgo="}}

    def tool(self, name, description, schema):
        function = {"name": name, "description": description, "parameters": schema}
        return {"type": "function", "function": function}

    def result(self, call_id, text):
        return {"role": "tool", "tool_call_id": call_id, "content": text}

    def file(self, name, media_type, data):
        return {
            "type": "file",
            "file": {"filename": name, "file_data": f"data:{media_type};base64,{data}"},
        }

    def send(self, **options):
        options, deltas = self.options | {"messages": self.turns} | options, ""
        if self.streamed:
            with self.client.chat.completions.stream(**options) as stream:
                deltas = "".join(event.delta for event in stream if event.type == "content.delta")
                message = stream.get_final_completion().choices[0].message
        else:
            message = self.client.chat.completions.create(**options).choices[0].message
        turn = message.to_dict(exclude_none=True)
        for call in turn.get("tool_calls", ()):
            call.pop("index", None)
        self.turns.append(turn)
        calls = [
            (c.id, c.function.name, json.loads(c.function.arguments))
            for c in message.tool_calls or ()
        ]
        thinking = turn.get("reasoning_content", "")
        return Heard(message.content or "", thinking, message.refusal or "", calls, deltas)


class Responses(Conversation):
    path, turns_key = "responses", "input"
    connect = staticmethod(openai_client)
    json_mode = {"text": {"format": {"type": "json_object"}}}
    image = {"type": "input_image", "image_url": "data:image/png;base64,iVBORw0KGgo="}

    def tool(self, name, description, schema):
        return {"type": "function", "name": name, "description": description, "parameters": schema}

    def result(self, call_id, text):
        return {"type": "function_call_output", "call_id": call_id, "output": text}

    def file(self, name, media_type, data):
        return {
            "type": "input_file",
            "filename": name,
            "file_data": f"data:{media_type};base64,{data}",
        }

    def send(self, **options):
        options, heard = self.options | {"input": self.turns} | options, Heard()
        if self.streamed:
            with self.client.responses.stream(**options) as stream:
                events = list(stream)
                self.response = stream.get_final_response()
            assert [event.sequence_number for event in events] == list(range(len(events)))
            heard.deltas = "".join(
                e.delta for e in events if e.type == "response.output_text.delta"
            )
        else:
            self.response = self.client.responses.create(**options)
        heard.text = self.response.output_text
        for item in self.response.output:
            self.turns.append(item.to_dict(exclude_none=True, warnings=False))
            if item.type == "function_call":
                heard.calls.append((item.call_id, item.name, json.loads(item.arguments)))
            elif item.type == "reasoning":
                heard.thinking = item.summary[0].text
            elif item.content[0].type == "refusal":
                heard.refusal = item.content[0].refusal
        return heard


class Messages(Conversation):
    path, turns_key = "messages", "messages"
    connect = staticmethod(anthropic_client)
    json_mode = {"output_config": {"format": {"type": "json_schema", "schema": {"type": "object"}}}}
    image = {
        "type": "image",
        "source": {"type": "base64", "media_type": "image/png", "data": "iVBORw0KGgo="},
    }

    def tool(self, name, description, schema):
        return {"name": name, "description": description, "input_schema": schema}

    def result(self, call_id, text):
        return {
            "role": "user",
            "content": [{"type": "tool_result", "tool_use_id": call_id, "content": text}],
        }

    def file(self, name, media_type, data):
        source = {"type": "base64", "media_type": media_type, "data": data}
        return {"type": "document", "title": name, "source": source}

    def send(self, **options):
        options = self.options | {"messages": self.turns, "max_tokens": 100} | options
        heard = Heard()
        if self.streamed:
            with self.client.messages.stream(**options) as stream:
                heard.deltas = "".join(stream.text_stream)
                message = stream.get_final_message()
        else:
            message = self.client.messages.create(**options)
        blocks = [block.to_dict(exclude_none=True, warnings=False) for block in message.content]
        self.turns.append({"role": "assistant", "content": blocks})
        heard.text = "".join(block.get("text", "") for block in blocks)
        heard.thinking = "".join(block.get("thinking", "") for block in blocks)
        heard.calls = [(b["id"], b["name"], b["input"]) for b in blocks if b["type"] == "tool_use"]
        return heard


DIALECTS = [Chat, Responses, Messages]


def code_of(error):
    body = error.value.body
    return body.get("error", body)["code"]
