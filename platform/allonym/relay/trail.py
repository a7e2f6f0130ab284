"""The audit rows of one call. They hold paths, offsets and types, and never a value."""

import asyncio
import time
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import islice
from typing import Any

from allonym import metrics
from allonym.relay.caller import Caller
from allonym.relay.errors import Refusal
from anonymization.engine.actions import Action
from anonymization.engine.finds import Find
from anonymization.engine.policy import Policy
from anonymization.engine.restorer import Restored
from audit import writer
from audit.models import AuditLog, Outcome, RoutingLog
from tenants.routing import Target
from tenants.tiers import Floor

_MOST_FINDINGS = 1000  # in one row; the counts by type are always whole


@dataclass
class Findings:
    counts: dict[str, int] = field(default_factory=dict)
    listed: list[dict[str, object]] = field(default_factory=list)
    milliseconds: float | None = None

    def types(self, policy: Policy, action: Action) -> list[str]:
        return sorted(name for name in self.counts if policy.action(name) is action)


def findings_of(
    found: Sequence[Sequence[Find]], paths: Iterable[str], policy: Policy, started: float
) -> Findings:
    listed = (
        {
            "path": path,
            "offset": find.start,
            "length": find.end - find.start,
            "type": find.type,
            "recognizer": find.recognizer,
            "score": find.score,
            "action": policy.action(find.type).value,
        }
        for path, finds in zip(paths, found, strict=True)
        for find in finds
    )
    counts = Counter(find.type for finds in found for find in finds)
    return Findings(dict(counts), list(islice(listed, _MOST_FINDINGS)), _since(started))


def _since(started: float) -> float:
    return round((time.perf_counter() - started) * 1000, 2)


class Trail:
    """Learns about the call as it goes, so that a refusal at any step says all that was known."""

    def __init__(self, caller: Caller, dialect: str) -> None:
        self._caller, self._dialect = caller, dialect
        self._started = time.perf_counter()
        self.attempt = 1
        self.model = ""  # only once it is known to be a route's
        self.floor: Floor | None = None
        self.target: Target | None = None
        self.marked_privileged = False
        self.loosened: list[str] = []
        self.masked = False
        self.skip_reason = ""
        self.findings = Findings()
        self.restored: dict[str, int] = {}

    async def before_attempt(self, **details: object) -> None:
        """Returns once the row is durable."""
        try:
            await asyncio.wrap_future(writer.submit(self._event("inference.attempt", details)))
        except asyncio.CancelledError:
            self.after_attempt(Outcome.CLIENT_DISCONNECTED)
            raise

    def after_attempt(self, outcome: Outcome, **columns: Any) -> None:
        """Does not wait, so that a caller who hangs up cannot cancel it."""
        row = self._routing(outcome, **columns)
        row.cost_estimate = _cost(self.target, row.tokens_in, row.tokens_out)
        writer.submit(row)
        metrics.observe(row)
        self.attempt += 1
        self._started = time.perf_counter()

    async def refused(self, refusal: Refusal) -> None:
        details = {"code": refusal.code, **refusal.details}
        self.masked, self.skip_reason = False, ""
        row = self._routing(Outcome.REFUSED, refused=True, refusal_reason=refusal.code)
        row.details |= refusal.details
        metrics.observe(row)
        if refusal.code != "audit_unavailable":
            with suppress(writer.AuditUnavailableError):
                event = self._event("inference.refused", details)
                await asyncio.wrap_future(writer.submit(event, row))

    def count_restored(self, results: Sequence[Restored]) -> None:
        self.restored = {
            "placeholders_restored": sum(len(result.hits) for result in results),
            "placeholders_repaired": sum(result.repaired for result in results),
            "placeholders_unknown": sum(len(result.unknown) for result in results),
        }

    async def served(self, action: str) -> None:
        """Both rows of a call that reaches no provider. Returns once they are durable."""
        row = self._routing(Outcome.COMPLETED)
        await asyncio.wrap_future(writer.submit(self._event(action, {}), row))
        metrics.observe(row)

    def _shared(self) -> dict[str, Any]:
        caller, provider = self._caller, self.target.provider if self.target else None
        project = caller.snapshot.project
        return {
            "tenant": project.tenant,
            "project": project.slug,
            "actor": caller.actor.name,
            "request_id": caller.actor.request_id,
            "caller_request_id": caller.header("x-request-id"),
            "privilege_marked": project.privileged or self.marked_privileged,
            "routed_inference_tier": provider.tier if provider else None,
            "routed_provider": provider.name if provider else "",
        }

    def _event(self, action: str, details: dict[str, object]) -> AuditLog:
        caller, project = self._caller, self._caller.snapshot.project
        basis = "request" if self.marked_privileged else ""
        return AuditLog(
            **self._shared(),
            action=action,
            end_user=caller.header(project.end_user_header),
            reference=caller.header(project.reference_header),
            privilege_basis=f"project:{project.slug}" if project.privileged else basis,
            ip_address=caller.actor.ip_address or "",
            user_agent=caller.actor.user_agent,
            details={
                "attempt": self.attempt,
                "dialect": self._dialect,
                "anonymization_applied": self.masked,
                "skip_reason": self.skip_reason,
                "floor": self.floor.tier if self.floor else None,
                "floor_source": self.floor.source if self.floor else "",
                "loosened": self.loosened,
                **details,
            },
        )

    def _routing(self, outcome: Outcome, **columns: Any) -> RoutingLog:
        if self.floor:
            columns |= {"floor": self.floor.tier, "floor_source": self.floor.source}
        if target := self.target:
            columns |= {
                "routed_model": target.model or self.model,
                "provider_location": target.provider.location,
                "provider_legal_entity": target.provider.legal_entity,
                "provider_country": target.provider.country,
                "provider_retention_terms": target.provider.retention_terms,
            }
        return RoutingLog(
            **self._shared(),
            **columns,
            **self.restored,
            attempt=self.attempt,
            dialect=self._dialect,
            requested_model=self.model,
            policy_version=self._caller.snapshot.policy_version,
            anonymization_applied=self.masked,
            skip_reason=self.skip_reason,
            entity_counts=self.findings.counts,
            findings=self.findings.listed,
            detection_ms=self.findings.milliseconds,
            latency_ms=_since(self._started),
            outcome=outcome.value,
        )


def _cost(target: Target | None, tokens_in: int | None, tokens_out: int | None) -> Decimal | None:
    if target is None:
        return None
    pairs = (target.input_price, tokens_in), (target.output_price, tokens_out)
    costs = [price * tokens for price, tokens in pairs if price is not None and tokens is not None]
    return round(sum(costs, Decimal()) / 1_000_000, 8) if costs else None
