"""The tier rules: which targets a request may reach, and whether each gets masked text."""

from collections.abc import Collection, Sequence
from enum import StrEnum
from typing import NamedTuple

from tenants.routing import ProjectRules, Target

TIERS = {
    1: "local inference",
    2: "the organization's own cloud account",
    3: "a managed service under zero-retention terms",
    4: "a standard commercial API",
    5: "a consumer endpoint that may train on it",
}
LOCATIONS = ("local", "swiss_cloud", "eu", "global")
DIALECTS = ("chat", "responses", "embeddings", "messages")


class Floor(NamedTuple):
    """Admits tiers 1 to `tier`."""

    tier: int
    source: str


class SkipReason(StrEnum):
    """Why an attempt goes out unmasked."""

    PRIVILEGED = "privileged"
    TIER = "tier_not_masked"
    OPT_OUT = "opt_out"


class NoTargetError(Exception):
    def __init__(self, code: str, message: str, details: dict[str, object]) -> None:
        super().__init__(message)
        self.code, self.details = code, details


def floor_in_force(project: ProjectRules, *asked: Floor) -> Floor:
    floors = Floor(project.floor, "project"), Floor(project.tenant_floor, "tenant"), *asked
    return min(floors, key=lambda floor: floor.tier)


def within(project: ProjectRules, targets: Sequence[Target], floor: Floor) -> list[Target]:
    """The targets within the floor and the project's locations, in order."""
    allowed = project.locations or LOCATIONS
    return [t for t in targets if t.provider.tier <= floor.tier and t.provider.location in allowed]


def admitted(project: ProjectRules, targets: Sequence[Target], floor: Floor) -> list[Target]:
    """Like `within`, but says why when no target is left."""
    if remaining := within(project, targets, floor):
        return remaining
    nearest = min((target.provider for target in targets), key=lambda provider: provider.tier)
    if nearest.tier > floor.tier:
        raise NoTargetError(
            "tier_below_minimum",
            f"This model runs at tier {nearest.tier} ({TIERS[nearest.tier]}), but the floor is "
            f"tier {floor.tier} ({TIERS[floor.tier]}), set by: {floor.source}.",
            {"required_tier": floor.tier, "resolved_tier": nearest.tier, "source": floor.source},
        )
    raise NoTargetError(
        "location_not_allowed",
        f"This model is hosted in '{nearest.location}', which the project does not allow.",
        {"allowed_locations": sorted(project.locations), "resolved_location": nearest.location},
    )


def skip_reason(
    tier: int, masked_tiers: Collection[int], *, privileged: bool, opted_out: bool = False
) -> SkipReason | None:
    """None means that an attempt at this tier is masked."""
    if privileged:
        return SkipReason.PRIVILEGED
    if tier not in masked_tiers:
        return SkipReason.TIER
    return SkipReason.OPT_OUT if opted_out else None
