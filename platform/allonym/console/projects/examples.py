"""What to paste into a terminal or a program to call a project."""

import json
import shlex

from django.http import HttpRequest

from anonymization.outlook import outlook
from tenants.models import Project

PROMPT = "Write to Wren Halloway at wren.halloway@example.org about her lease."

_OPENAI = """from openai import OpenAI

client = OpenAI(base_url={base_url}, api_key={key})
answer = client.chat.completions.create(
    model={model},
    messages=[{{"role": "user", "content": {prompt}}}],
)
print(answer.choices[0].message.content)"""

_ANTHROPIC = """from anthropic import Anthropic

client = Anthropic(base_url={base_url}, api_key={key})
answer = client.messages.create(
    model={model},
    max_tokens=1024,
    messages=[{{"role": "user", "content": {prompt}}}],
)
print(answer.content[0].text)"""


def examples(project: Project, request: HttpRequest, key: str) -> dict[str, str]:
    """By language. They name a model that the project can call, in a dialect that it speaks."""
    origin = request.build_absolute_uri("/").rstrip("/")
    usable = [model for model in outlook(project) if model.speaks & {"chat", "messages"}]
    first = min(usable, key=lambda m: ("*" in m.name, m.fate != "masked"), default=None)
    model = first.name.replace("*", "MODEL") if first else "MODEL"
    body: dict[str, object] = {"model": model, "messages": [{"role": "user", "content": PROMPT}]}
    if first and "chat" not in first.speaks:
        path, program, base_url = "messages", _ANTHROPIC, origin
        body["max_tokens"] = 1024
    else:
        path, program, base_url = "chat/completions", _OPENAI, f"{origin}/v1"
    values = {"base_url": base_url, "key": key, "model": model, "prompt": PROMPT}
    return {
        "curl": f"curl {origin}/v1/{path} \\\n"
        f'  -H "Authorization: Bearer {key}" \\\n'
        '  -H "Content-Type: application/json" \\\n'
        f"  -d {shlex.quote(json.dumps(body))}",
        "Python": program.format(**{name: json.dumps(value) for name, value in values.items()}),
    }
