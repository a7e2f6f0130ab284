"""One request's rows from both logs, joined in the order they happened."""

from dataclasses import dataclass

from audit.actions import CALLS
from audit.models import AuditLog, RoutingLog

MOST_ROWS = 200


@dataclass
class Step:
    """An event with the routing row of the same attempt. A crash can leave that one out."""

    event: AuditLog | None = None
    routing: RoutingLog | None = None

    @property
    def row(self) -> AuditLog | RoutingLog:
        row = self.event or self.routing
        assert row
        return row

    @property
    def floor(self) -> int | None:
        return self.routing.floor if self.routing else self.row.details.get("floor")

    @property
    def is_call(self) -> bool:
        return self.event is None or self.event.action in CALLS


def rows_of(tenant: str, request_id: str) -> tuple[list[AuditLog], list[RoutingLog]]:
    """The first MOST_ROWS of each log."""
    request = {"tenant": tenant, "request_id": request_id}
    # By id, since an order by time would tempt the database to walk the tenant's whole trail.
    events = AuditLog.objects.filter(**request).order_by("request_id", "id")[:MOST_ROWS]
    routing = RoutingLog.objects.filter(**request).order_by("request_id", "id")[:MOST_ROWS]
    return list(events), list(routing)


def steps(events: list[AuditLog], routing: list[RoutingLog]) -> list[Step]:
    joined, left = [], list(routing)
    for event in events:
        step = Step(event)
        if step.is_call:
            attempt = event.details.get("attempt", 1)
            step.routing = next((row for row in left if row.attempt == attempt), None)
            left = [row for row in left if row is not step.routing]
        joined.append(step)
    joined += [Step(routing=row) for row in left]
    return sorted(joined, key=lambda step: step.row.timestamp)
