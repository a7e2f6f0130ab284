"""A request that has been checked, and from which each attempt takes a fresh copy."""

import re
from dataclasses import dataclass, field

from allonym.relay import limits
from allonym.relay.body import Json, parse, parse_exactly
from allonym.relay.controls import Controls, take_controls
from allonym.relay.dialects.base import Dialect
from allonym.relay.errors import invalid
from anonymization.snapshots import Snapshot
from tenants.routing import Target

# A wildcard route passes the name on to the provider, so it may not be free text.
_MODEL_NAME = re.compile(r"[\w.:/+-]{1,200}(@[0-9]+)?", re.ASCII)
# Anthropic, OpenRouter and LiteLLM would answer with a model that the route and the trail lack.
_OTHER_MODELS = "fallbacks", "models", "context_window_fallbacks", "content_policy_fallbacks"


@dataclass
class Request:
    dialect: Dialect
    snapshot: Snapshot
    raw: bytes = field(repr=False)
    body: Json = field(repr=False)  # as sent, less the control fields and, once admitted, turns
    model: str
    controls: Controls
    thread: str | None = field(default=None, repr=False)

    @property
    def streamed(self) -> bool:
        return self.body.get("stream") is True

    @property
    def wants_json(self) -> bool:
        return self.dialect.wants_json(self.body)

    @property
    def has_plain_model_name(self) -> bool:
        return bool(_MODEL_NAME.fullmatch(self.model))

    def fresh_body(self) -> Json:
        body: Json = parse_exactly(self.raw)
        take_controls(body, self.dialect.turns)
        body["model"] = self.model
        return body

    def address(self, body: Json, target: Target) -> None:
        body["model"] = target.model or self.model
        priced = target.input_price is not None or target.output_price is not None
        self.dialect.set_defaults(
            body,
            remembered=self.thread is not None,
            needs_usage=priced or limits.counts_tokens(self.snapshot),
        )


def read_request(dialect: Dialect, snapshot: Snapshot, raw: bytes, model: str = "") -> Request:
    """`model` is the deployment that an Azure-style path names."""
    body = parse(raw)
    model = model or body.get("model", "")
    if not (model and isinstance(model, str)):
        raise invalid("'model' must name a model. GET /v1/models lists them.")
    if not isinstance(body.get("stream"), bool | None):
        raise invalid("'stream' must be true or false.")
    for name in filter(body.get, _OTHER_MODELS):
        raise invalid(
            f"'{name}' would let the provider choose a model outside the route. "
            "Leave it out, and ask the operator to add fallback targets to the model."
        )
    dialect.check(body)
    return Request(dialect, snapshot, raw, body, model, take_controls(body, dialect.turns))
