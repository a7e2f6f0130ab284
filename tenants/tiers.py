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


def admitted(project: ProjectRules, targets: Sequence[Target], floor: Floor) -> list[Target]:
    """The targets within the floor and the project's locations, in order. Never empty."""
    within = [target for target in targets if target.provider.tier <= floor.tier]
    if not within:
        tier = min(target.provider.tier for target in targets)
        raise NoTargetError(
            "tier_below_minimum",
            f"This model runs at tier {tier} ({TIERS[tier]}), but the floor is tier "
            f"{floor.tier} ({TIERS[floor.tier]}), set by: {floor.source}.",
            {"required_tier": floor.tier, "resolved_tier": tier, "source": floor.source},
        )
    allowed = project.locations or LOCATIONS
    if placed := [target for target in within if target.provider.location in allowed]:
        return placed
    location = within[0].provider.location
    raise NoTargetError(
        "location_not_allowed",
        f"This model is hosted in '{location}', which the project does not allow.",
        {"allowed_locations": sorted(allowed), "resolved_location": location},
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
