"""What the OpenAPI document says beyond what it reads off the serializers."""

from typing import Any

import pydantic
from drf_spectacular.openapi import AutoSchema
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, OpenApiResponse

from allonym.api.errors import ErrorSerializer

_NUMBERS = ("id", "policy", "number", "corpus", "run")


class ManagementSchema(AutoSchema):
    def get_tags(self) -> list[str]:
        view: Any = self.view
        return [view.tag]

    def get_override_parameters(self) -> list[Any]:
        return [
            OpenApiParameter(
                name,
                OpenApiTypes.INT if name in _NUMBERS else OpenApiTypes.STR,
                "path",
                enum=["allow", "deny"] if name == "kind" else None,
            )
            for name in (*_NUMBERS, "tenant", "slug", "kind")
            if f"{{{name}}}" in self.path
        ]

    def _get_response_bodies(self, direction: Any = "response") -> dict[str, Any]:
        refusal = OpenApiResponse(ErrorSerializer, "Refused. Nothing has changed.")
        bodies: dict[str, Any] = super()._get_response_bodies(direction)
        body = self._get_response_for_code(refusal, "4XX", ["application/json"])  # type: ignore[no-untyped-call]
        return bodies | {"4XX": body}


def schema_of(model: type[pydantic.BaseModel], *, without: tuple[str, ...] = ()) -> dict[str, Any]:
    """A value of the engine's as a JSON schema that stands alone."""
    whole = model.model_json_schema()
    definitions = whole.pop("$defs", {})
    whole["properties"] = {k: v for k, v in whole["properties"].items() if k not in without}

    def inlined(node: Any) -> Any:
        if isinstance(node, dict):
            named = definitions[node["$ref"].rpartition("/")[2]] if "$ref" in node else {}
            return {k: inlined(v) for k, v in (named | node).items() if k != "$ref"}
        return [inlined(item) for item in node] if isinstance(node, list) else node

    return dict(inlined(whole))
