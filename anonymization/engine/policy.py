"""A policy as one immutable value: what config files, the API and database rows all come to."""

from functools import cached_property
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, SecretStr, StringConstraints

from anonymization.engine.actions import Action
from anonymization.engine.entity_types import BUILT_IN, PRESETS

DEFAULT_THRESHOLD = 0.4

TypeName = Annotated[
    str, StringConstraints(pattern=r"^[A-Z][A-Z0-9]*(_[A-Z][A-Z0-9]*)*$", max_length=40)
]
Score = Annotated[float, Field(ge=0, le=1)]
Value = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=500)]
Preset = Literal["standard", "legal-us", "swiss", "code"]
AllowPreset = Literal["labels", "jurisdictions", "public_bodies", "technology", "published_cases"]
PlaceholderStyle = Literal["numbered", "salted", "keyed"]


class Strict(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", hide_input_in_errors=True)


class DenyEntry(Strict):
    value: Value
    type: TypeName = "CONFIDENTIAL"


class Pattern(Strict):
    """An operator's regex. A group named `value` narrows the find to that group."""

    type: TypeName
    regex: Annotated[str, StringConstraints(min_length=1, max_length=2000)]
    score: Score = 0.85
    examples: tuple[str, ...] = ()
    near_misses: tuple[str, ...] = ()


class Gliner(Strict):
    kind: Literal["gliner"] = "gliner"
    model: str = "urchade/gliner_multi_pii-v1"
    revision: str = ""
    threshold: Score = 0.5
    labels: Annotated[dict[str, TypeName], Field(min_length=1)]
    guard: bool = False  # reads the masked text instead, and a find refuses the request


class RemoteAnalyzer(Strict):
    kind: Literal["presidio"] = "presidio"
    url: str
    key: SecretStr = SecretStr("")
    language: str = "en"
    guard: bool = False


class Policy(Strict):
    preset: Preset = "standard"
    types: dict[TypeName, bool] = {}  # switches on top of the preset
    thresholds: dict[TypeName, Score] = {}
    actions: dict[TypeName, Action] = {}
    allow_presets: tuple[AllowPreset, ...] = (
        "labels",
        "jurisdictions",
        "public_bodies",
        "technology",
    )
    allow: tuple[Value, ...] = ()
    deny: tuple[DenyEntry, ...] = ()
    patterns: tuple[Pattern, ...] = ()
    recognizers: tuple[Annotated[Gliner | RemoteAnalyzer, Field(discriminator="kind")], ...] = ()
    placeholder_style: PlaceholderStyle = "numbered"
    fuzzy_linking: bool = False
    instruction: bool = True
    apply_at_tiers: tuple[Annotated[int, Field(ge=1, le=5)], ...] = (2, 3, 4, 5)
    unreadable_content: Literal["refuse", "notice", "allow"] = "refuse"
    unknown_placeholders: Literal["keep", "drop", "refuse"] = "keep"
    ticket_ttl_seconds: Annotated[int, Field(ge=1, le=366 * 86400)] = 86400
    memory_ttl_seconds: Annotated[int, Field(ge=1, le=3660 * 86400)] | None = None

    @cached_property
    def own_types(self) -> frozenset[str]:
        """The types that this policy's lists, patterns and recognizers name."""
        labelled = (r.labels.values() for r in self.recognizers if isinstance(r, Gliner))
        return frozenset(
            [entry.type for entry in self.deny]
            + [pattern.type for pattern in self.patterns]
            + [name for names in labelled for name in names]
        )

    @cached_property
    def built_in_types(self) -> frozenset[str]:
        """The types that the built-in recognizers look for."""
        switched_on = {name for name, on in self.types.items() if on}
        return frozenset(n for n in PRESETS[self.preset] | switched_on if self.types.get(n, True))

    def uses_own(self, entity_type: str) -> bool:
        """Switching a built-in type off stops the search for it, never the lists and patterns."""
        return entity_type in BUILT_IN or self.types.get(entity_type, True)

    def action(self, entity_type: str) -> Action:
        return self.actions.get(entity_type, Action.TOKENIZE)

    def threshold(self, entity_type: str) -> float:
        return self.thresholds.get(entity_type, DEFAULT_THRESHOLD)
