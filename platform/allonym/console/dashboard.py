from collections import Counter
from datetime import datetime
from typing import Any

from allonym.console.charts import AMBER, GREEN, INDIGO, RED, Chart, Series
from allonym.console.next_steps import next_steps
from allonym.console.pages import Page
from allonym.console.site import site
from allonym.console.usage import DAY, PERIODS, Period, Usage, usage_over
from audit.models import Outcome
from tenants.access import Permission
from tenants.models import Project
from tenants.tiers import TIERS

_FAILED = Outcome.PROVIDER_ERROR, Outcome.PROVIDER_UNAVAILABLE, Outcome.INTERRUPTED
_ANSWERED = Outcome.COMPLETED, Outcome.CLIENT_DISCONNECTED
_TIER_HUES = {1: GREEN, 2: 195, 3: INDIGO, 4: AMBER, 5: RED}


class Dashboard(Page):
    template_name = "console/dashboard.html"
    title = "Dashboard"
    needs = None
    needs_tenant = False

    def context(self) -> dict[str, Any]:
        tenant, asked = self.request.tenant, self.request.GET
        if not tenant:
            return {}
        self.require(Permission.READ_TRAIL)
        projects = list(Project.objects.all())
        project = next((p.slug for p in projects if p.slug == asked.get("project")), "")
        period = PERIODS.get(asked.get("period", ""), PERIODS["week"])
        steps = usage_over(tenant.slug, project, period)
        total = sum(steps.values(), Usage())
        todo = next_steps(tenant) if self.may(Permission.CONFIGURE) else []
        return {
            "next_steps": todo,
            "next_step": next((step for step in todo if not step.done), None),
            "projects": projects,
            "project": project,
            "periods": PERIODS,
            "period": period,
            "total": total,
            "sent": total.tiers.total(),
            "found": total.finds.total(),
            "refused": total.refusals.total(),
            "median": total.latency(0.5),
            "charts": _charts(steps, total, period),
        }


def _charts(steps: dict[datetime, Usage], total: Usage, period: Period) -> list[Chart]:
    labels = [f"{t:%b} {t.day}" if period.step == DAY else f"{t:%H:%M}" for t in steps]
    each = list(steps.values())

    def ended(name: str, hue: int, *outcomes: Outcome) -> Series:
        return Series(name, [sum(usage.outcomes[o] for o in outcomes) for usage in each], hue)

    outcomes = [
        ended("Answered", INDIGO, *_ANSWERED),
        ended("Refused", AMBER, Outcome.REFUSED),
        ended("Failed at the provider", RED, *_FAILED),
    ]
    tiers = [
        Series(f"Tier {n}: {TIERS[n]}", [usage.tiers[n] for usage in each], _TIER_HUES[n])
        for n in sorted(total.tiers)
    ]
    latencies = [
        Series("Median", [usage.latency(0.5) for usage in each], INDIGO),
        Series("95th percentile", [usage.latency(0.95) for usage in each], AMBER),
    ]
    costs = [Series("Cost", [float(round(usage.cost, 6)) for usage in each], GREEN)]
    reasons = Counter(
        {code.replace("_", " ").capitalize(): n for code, n in total.refusals.items()}
    )
    finds, refusals = dict(total.finds.most_common(9)), dict(reasons.most_common(9))
    return [
        Chart("stacked", labels, outcomes, description="Calls"),
        Chart(
            "types",
            list(finds),
            [Series("Found", list(finds.values()))],
            description="Finds by type",
            when_empty="Nothing was found in this period.",
        ),
        Chart("stacked", labels, tiers, description="Where the text went"),
        Chart(
            "ranking",
            list(refusals),
            [Series("Refused", list(refusals.values()), AMBER)],
            description="Why calls were refused",
            when_empty="No call was refused in this period.",
        ),
        Chart("line", labels, latencies, " ms", "Time to the end of the answer"),
        Chart(
            "bar",
            labels,
            costs,
            description="Estimated cost",
            when_empty="Give a model route its prices to see what calls cost.",
        ),
    ]


site.add_page("", Dashboard, "index")
