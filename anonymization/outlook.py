"""What will happen to a project's text for each model, in plain words."""

from typing import Literal, NamedTuple

from anonymization.policies.versions import live_version, policy_of, without_lists
from tenants import tiers
from tenants.changes import tier_name
from tenants.models import Project
from tenants.routing import ProjectRules, Target
from tenants.rules import rules_of

Fate = Literal["masked", "verbatim", "refused"]


class TargetOutlook(NamedTuple):
    target: Target
    fate: Fate
    why: str


class ModelOutlook(NamedTuple):
    """`fate` and `why` are those of the first target that is tried."""

    name: str
    fate: Fate
    why: str
    targets: list[TargetOutlook]
    speaks: frozenset[str]  # the dialects in which it can be called


def outlook(project: Project) -> list[ModelOutlook]:
    rules = rules_of(project)
    masked_tiers = without_lists(live_version(policy_of(project))).apply_at_tiers
    models = []
    for route in rules.routes:
        targets = [_target(rules, masked_tiers, target) for target in route.targets]
        tried = [each for each in targets if each.fate != "refused"]
        first = (tried or targets)[0]
        speaks = frozenset(name for each in tried for name in each.target.provider.speaks)
        models.append(ModelOutlook(route.name, first.fate, first.why, targets, speaks))
    return models


def _target(rules: ProjectRules, masked_tiers: tuple[int, ...], target: Target) -> TargetOutlook:
    provider = target.provider
    goes = f"{provider.name} is {tier_name(provider.tier)}"
    floor = tiers.floor_in_force(rules)
    if provider.tier > floor.tier:
        why = f"{goes}, and the {floor.source} allows nothing beyond {tier_name(floor.tier)}."
        return TargetOutlook(target, "refused", why)
    if not tiers.within(rules, [target], floor):
        why = (
            f"{provider.name} is hosted in '{provider.location}', which the project does not allow."
        )
        return TargetOutlook(target, "refused", why)
    match tiers.skip_reason(provider.tier, masked_tiers, privileged=rules.privileged):
        case tiers.SkipReason.PRIVILEGED:
            why = f"{goes}, and a privileged project's text is never rewritten."
            return TargetOutlook(target, "verbatim", why)
        case tiers.SkipReason.TIER:
            return TargetOutlook(target, "verbatim", f"{goes}, where the policy does not mask.")
    unless = " A caller may opt out." if rules.allow_opt_out else ""
    return TargetOutlook(target, "masked", f"{goes}, so it gets placeholders.{unless}")
