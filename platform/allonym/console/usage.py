"""The routing log, summed by hour or by day for the dashboard."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from decimal import Decimal
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

from django.db.models import Count, Sum
from django.db.models.functions import Round
from django.utils import timezone

from audit.models import Outcome, RoutingLog

HOUR, DAY = timedelta(hours=1), timedelta(days=1)
# A row is stamped when its attempt ends, and committed within seconds.
SETTLED = timedelta(minutes=2)


class Period(NamedTuple):
    label: str
    step: timedelta
    steps: int


PERIODS = {
    "day": Period("24 hours", HOUR, 24),
    "week": Period("7 days", DAY, 7),
    "month": Period("30 days", DAY, 30),
}


@dataclass
class Usage:
    calls: int = 0  # a call that falls back has several attempts
    masked: int = 0  # attempts on which the masking pass ran, whatever it found
    cost: Decimal = Decimal()
    outcomes: Counter[str] = field(default_factory=Counter)
    tiers: Counter[int] = field(default_factory=Counter)
    refusals: Counter[str] = field(default_factory=Counter)
    finds: Counter[str] = field(default_factory=Counter)
    latencies: Counter[float] = field(default_factory=Counter)  # of completed attempts, in ms

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(**{name: value + vars(other)[name] for name, value in vars(self).items()})

    def latency(self, share: float) -> float | None:
        """The time within which this share of the completed attempts ended."""
        times = sorted(self.latencies)
        needed = share * self.latencies.total()
        so_far = accumulate(self.latencies[time] for time in times)
        return next((t for t, count in zip(times, so_far, strict=True) if count >= needed), None)


def usage_over(tenant: str, project: str, period: Period) -> dict[datetime, Usage]:
    """By the start of each step, up to the present one. An empty `project` means all."""
    now = timezone.now()
    last = now.replace(minute=0, second=0, microsecond=0)
    last = last.replace(hour=0) if period.step == DAY else last
    steps = {}
    for back in reversed(range(period.steps)):
        start = last - back * period.step
        end = start + period.step
        if end + SETTLED < now:
            steps[start] = _settled_usage(tenant, project, start, end, now.date())
        else:
            steps[start] = _usage(tenant, project, start, end)
    return steps


@lru_cache(maxsize=1024)
def _settled_usage(tenant: str, project: str, start: datetime, end: datetime, _: date) -> Usage:
    """Only a purge changes the past, so a day's caching is enough."""
    return _usage(tenant, project, start, end)


def _usage(tenant: str, project: str, start: datetime, end: datetime) -> Usage:
    rows = RoutingLog.objects.filter(tenant=tenant, timestamp__gte=start, timestamp__lt=end)
    rows = rows.filter(project=project) if project else rows
    columns = "attempt", "outcome", "refusal_reason", "routed_inference_tier"
    groups = rows.values_list(*columns, "anonymization_applied")
    usage = Usage()
    for attempt, outcome, reason, tier, masked, count, cost in groups.annotate(
        Count("id"), Sum("cost_estimate")
    ):
        usage.calls += count if attempt == 1 else 0
        usage.cost += cost or 0
        usage.outcomes[outcome] += count
        if outcome == Outcome.REFUSED:
            usage.refusals[reason] += count
        elif tier:
            usage.tiers[tier] += count
            usage.masked += count if masked else 0
    if not usage.outcomes:
        return usage
    # An attempt that fell back leaves its finds to the next one.
    with_finds = rows.exclude(types_found="").exclude(outcome=Outcome.PROVIDER_UNAVAILABLE)
    for counts, times in with_finds.values_list("entity_counts").annotate(Count("id")):
        for entity_type, count in counts.items():
            usage.finds[entity_type] += count * times
    answered = rows.filter(outcome=Outcome.COMPLETED, latency_ms__isnull=False)
    rounded = answered.annotate(ms=Round("latency_ms")).values_list("ms")
    usage.latencies.update(dict(rounded.annotate(Count("id"))))
    return usage
