"""Which consumer serves which path. Whatever is not the relay's goes on to Django."""

from typing import Any

from channels.routing import URLRouter
from django.conf import settings
from django.urls import re_path

from allonym.relay.consumers import Detect, Models, NotFound, Relay
from allonym.relay.dialects.chat import Chat
from allonym.relay.dialects.embeddings import Embeddings
from allonym.relay.dialects.messages import CountTokens, Messages
from allonym.relay.dialects.responses import Responses
from allonym.relay.size_limit import limited
from allonym.relay.websocket import ChatSocket, NoSocket
from allonym.text_api import consumer as text_api

_OPENAI = r"^(?:v1|openai|openai/v1)"
_AZURE = r"^openai/deployments/(?P<deployment>[^/]+)"


def http_router(django: Any) -> Any:
    return URLRouter(
        [
            re_path(rf"{_OPENAI}/chat/completions$", Relay.as_asgi(dialect=Chat())),
            re_path(rf"{_OPENAI}/responses$", Relay.as_asgi(dialect=Responses())),
            re_path(r"^v1/messages$", Relay.as_asgi(dialect=Messages())),
            re_path(r"^v1/messages/count_tokens$", Relay.as_asgi(dialect=CountTokens())),
            re_path(rf"{_OPENAI}/embeddings$", Relay.as_asgi(dialect=Embeddings())),
            re_path(r"^v1/detect$", Detect.as_asgi()),
            re_path(rf"{_OPENAI}/models$", Models.as_asgi()),
            re_path(rf"{_AZURE}/chat/completions$", Relay.as_asgi(dialect=Chat())),
            re_path(rf"{_AZURE}/embeddings$", Relay.as_asgi(dialect=Embeddings())),
            *text_api.routes,
            re_path(r"^v1/messages/", NotFound.as_asgi(dialect=Messages())),
            re_path(r"^(?:v1|openai)/", NotFound.as_asgi()),
            re_path("", limited(django, lambda: settings.MAX_UPLOAD_BYTES)),
        ]
    )


def websocket_router() -> Any:
    return URLRouter(
        [re_path(r"^ws/v1/chat$", ChatSocket.as_asgi()), re_path("", NoSocket.as_asgi())]
    )
