"""What the trail says of one project in one period."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace
from typing import Any

from django.db.models import Count

from audit.actions import ATTEMPT
from audit.models import AuditLog, Masking, Outcome, RoutingLog
from audit.queries import Filters, matching

MOST_CHANGES = 500

_TERMS = [f"provider_{name}" for name in ("location", "legal_entity", "country", "retention_terms")]


@dataclass
class Destination:
    tier: int
    provider: str
    calls: int = 0
    privileged: int = 0
    maskings: Counter[str] = field(default_factory=Counter)
    # Location, legal entity, country and retention terms, in each state that a call met.
    terms: list[dict[str, str]] = field(default_factory=list)

    @property
    def masked(self) -> int:
        return self.maskings[Masking.MASKED]

    @property
    def unmasked(self) -> dict[str, int]:
        """By reason."""
        return {why: count for why, count in self.maskings.items() if why != Masking.MASKED}


@dataclass
class Evidence:
    destinations: list[Destination]
    refusals: dict[str, int]
    changes: list[AuditLog]  # newest first
    more_changes: bool

    @property
    def calls(self) -> int:
        return sum(each.calls for each in self.destinations)

    @property
    def outside(self) -> list[Destination]:
        return [each for each in self.destinations if each.tier != 1]

    @property
    def unmasked(self) -> int:
        return sum(each.calls - each.masked for each in self.destinations)

    @property
    def unmasked_outside(self) -> int:
        return sum(each.calls - each.masked for each in self.outside)

    @property
    def privileged_outside(self) -> int:
        return sum(each.privileged for each in self.outside)

    @property
    def refused(self) -> int:
        return sum(self.refusals.values())


def gather(tenant: str, scope: Filters) -> Evidence:
    """`scope` gives the project and the period."""
    refused = matching(RoutingLog, tenant, replace(scope, outcome=Outcome.REFUSED))
    reasons = refused.values_list("refusal_reason").annotate(Count("id")).order_by("-id__count")
    newest = _changes(tenant, scope)
    own = [row for row in newest if _concerns(row, scope.project)]
    more = len(newest) > MOST_CHANGES
    return Evidence(_destinations(tenant, scope), dict(reasons), own[:MOST_CHANGES], more)


def _changes(tenant: str, scope: Filters) -> list[AuditLog]:
    """The tenant's own, and those to the providers and routes that all tenants share."""
    own, shared = (matching(AuditLog, of, replace(scope, view="changes")) for of in (tenant, ""))
    parts = (
        own.exclude(resource_type__in=["member", "user"]),
        shared.filter(resource_type__in=["provider", "route"]),
    )
    rows = [row for part in parts for row in part.order_by("-timestamp")[: MOST_CHANGES + 1]]
    return sorted(rows, key=lambda row: row.timestamp, reverse=True)


def _concerns(change: AuditLog, project: str) -> bool:
    """A change to a policy lists the projects that used it. Other changes may reach any."""
    return change.resource_type != "policy" or project in change.details.get("projects", ())


def _destinations(tenant: str, scope: Filters) -> list[Destination]:
    """Counted in the audit log, which has every attempt even if a crash lost its routing row."""
    where = "routed_inference_tier", "routed_provider"
    attempts = matching(AuditLog, tenant, replace(scope, action=ATTEMPT))
    groups = attempts.values_list(*where, "masking", "privilege_marked").annotate(Count("id"))
    terms: dict[tuple[Any, ...], list[dict[str, str]]] = defaultdict(list)
    routing = matching(RoutingLog, tenant, scope).exclude(outcome=Outcome.REFUSED)
    for tier, provider, *stated in routing.values_list(*where, *_TERMS).distinct():
        terms[tier, provider].append(dict(zip(_TERMS, stated, strict=True)))
    found: dict[tuple[Any, ...], Destination] = {}
    for tier, provider, masking, privileged, count in groups.order_by(*where):
        new = Destination(tier, provider, terms=terms[tier, provider])
        destination = found.setdefault((tier, provider), new)
        destination.calls += count
        destination.privileged += count if privileged else 0
        destination.maskings[masking] += count
    return list(found.values())
