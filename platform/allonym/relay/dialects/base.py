"""What a dialect tells the relay: where its text is, and how it streams and fails."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, NamedTuple

import orjson

from allonym.relay.body import Json
from allonym.relay.errors import Refusal, invalid
from allonym.relay.places import Place
from allonym.relay.sse import Event
from anonymization.engine.policy import PlaceholderStyle
from tenants.routing import Target

if TYPE_CHECKING:
    from allonym.relay.answer import Answer

_ERROR_TYPES = {
    401: "authentication_error",
    403: "permission_error",
    404: "not_found_error",
    413: "request_too_large",
    429: "rate_limit_error",
}


class State(NamedTuple):
    """What a request says about a conversation that the provider keeps."""

    thread: str | None = None
    previous: str | None = None
    stored: bool = False


class Dialect:
    """The defaults are OpenAI's."""

    name: str
    speaks: str
    path: str
    preamble: tuple[str, ...] = ()  # the fields that a prompt cache reads before the turns
    turns = "messages"
    converses = True  # its answers hold text, which may come back as history
    style: PlaceholderStyle | None = None
    text_part = "text"
    auth = "Authorization", "Bearer "
    feature_headers = {"openai-beta": ""}
    way_out = (
        "Send it as text, use a tier-1 model, or have the project's policy replace it with a "
        "notice or let it through (unreadable_content)."
    )

    def check(self, body: Json) -> None:
        turns = body.get(self.turns)
        if not (turns and isinstance(turns, list) and all(isinstance(t, dict) for t in turns)):
            raise invalid(f"'{self.turns}' must be a list of one or more objects.")

    def state(self, body: Json, *, remembers: bool, named: bool) -> State:
        return State()

    def candidates(self, targets: list[Target], model: str) -> list[Target]:
        return targets

    def unreadable(self, body: Json) -> Iterable[Place]:
        return ()

    def wants_json(self, body: Json) -> bool:
        return False

    def instruct(self, body: Json, sentence: str) -> None:
        """Adds the sentence about placeholders, where there is a model to read it."""

    def set_defaults(self, body: Json, *, remembered: bool, needs_usage: bool) -> None:
        """Last changes to a request, masked or not."""

    def restore(self, body: Json, answer: "Answer", request: Json) -> Json:
        raise NotImplementedError

    def stream(self, answer: "Answer", request: Json) -> "Stream":
        raise ValueError("This dialect does not stream.")

    def error(self, refusal: Refusal) -> Json:
        fallback = "api_error" if refusal.status >= 500 else "invalid_request_error"
        error: Json = {
            "message": refusal.message,
            "type": _ERROR_TYPES.get(refusal.status, fallback),
            "param": refusal.details.get("path"),
            "code": refusal.code,
        }
        return {"error": error | ({"details": refusal.details} if refusal.details else {})}

    def error_event(self, refusal: Refusal) -> Event:
        return Event(orjson.dumps(self.error(refusal)))


class Stream:
    """Turns a provider's events into the caller's."""

    def __init__(self, dialect: Dialect, answer: "Answer", request: Json) -> None:
        self.dialect, self.answer, self.request = dialect, answer, request
        self.ended = self.failed = False

    def feed(self, event: Event) -> list[Event]:
        """Raises ValueError for an event that is not the dialect's."""
        if self.ended:
            return []
        if not event.data:
            return [event] if event.data is None else []
        try:
            return self.restore(event, event.data)
        except (AttributeError, KeyError, TypeError):
            raise ValueError("An event has the wrong shape.") from None

    def restore(self, event: Event, data: bytes) -> list[Event]:
        raise NotImplementedError

    def flush(self) -> list[Event]:
        """Events for all that is still held back."""
        raise NotImplementedError

    def cut_short(self, broke: bool) -> list[Event]:
        """The SDKs would take a stream that just stops for a whole answer."""
        self.ended = self.failed = True
        refusal = Refusal("provider_unavailable", "The provider's stream broke off.")
        return [*self.flush(), self.dialect.error_event(refusal)]


def with_sentence(content: Any, sentence: str) -> Any:
    """A system prompt, as a string or parts, that ends in the sentence."""
    if sentence in str(content):
        return content  # another relay came first
    if isinstance(content, list):
        return [*content, {"type": "text", "text": sentence}]
    return f"{content}\n\n{sentence}" if content else sentence


def is_json_format(value: Any) -> bool:
    return isinstance(value, dict) and value.get("type") in ("json_object", "json_schema")


def kept_by_provider(path: str, way_out: str) -> Refusal:
    message = f"{path} refers to text that the provider keeps. Send the history, or {way_out}."
    return Refusal("unscannable_content", message, {"path": path})
