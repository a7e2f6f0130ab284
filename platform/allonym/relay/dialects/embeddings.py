"""OpenAI's embeddings. Placeholders are keyed by value, so that queries and documents agree."""

from collections.abc import Iterable

from allonym.relay.body import Json
from allonym.relay.dialects.base import Dialect
from allonym.relay.errors import invalid
from allonym.relay.places import Place
from tenants.routing import Target


class Embeddings(Dialect):
    name = speaks = "embeddings"
    path = "/embeddings"
    turns = "input"
    converses = False
    style = "keyed"
    way_out = (
        "Send text, not token ids. With LangChain's OpenAIEmbeddings, "
        "pass check_embedding_ctx_length=False."
    )

    def check(self, body: Json) -> None:
        if not (body.get("input") and isinstance(body["input"], str | list)):
            raise invalid("'input' must be a string, or a list of one or more.")

    def candidates(self, targets: list[Target], model: str) -> list[Target]:
        """Vectors of another model would not be comparable."""
        return [t for t in targets if (t.model or model) == (targets[0].model or model)]

    def unreadable(self, body: Json) -> Iterable[Place]:
        if isinstance(body["input"], list) and not all(isinstance(i, str) for i in body["input"]):
            yield Place(body, "input", "input")
