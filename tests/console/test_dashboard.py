from datetime import timedelta
from decimal import Decimal

from django.utils import timezone
from django.utils.html import strip_tags

from audit import writer
from audit.models import RoutingLog
from tests.console.visiting import visitor


def test_the_next_step_is_the_first_that_is_not_done(cast, operator):
    assert operator.get("/admin/").context["next_step"].title == "See it work"
    assert visitor(cast.outsider).get("/admin/").context["next_step"].title == "Connect a provider"
    assert "next-steps" not in visitor(cast.compliance).get("/admin/").text


def test_the_figures_count_each_call_once_and_only_this_tenants(cast, operator):
    def row(days=0, **columns):
        moment = timezone.now() - timedelta(days=days)
        defaults = {"tenant": cast.tenant.slug, "project": "support", "outcome": "completed"}
        return RoutingLog(timestamp=moment, **(defaults | columns))

    masked = {"routed_inference_tier": 4, "anonymization_applied": True}
    writer.submit(
        row(**masked, entity_counts={"PERSON": 2}, latency_ms=100, cost_estimate=Decimal("0.5")),
        row(2, **masked, entity_counts={"PERSON": 2}, latency_ms=900, cost_estimate=Decimal(1)),
        row(**masked, latency_ms=200),
        # One call that falls back, and that is first masked at its second attempt.
        row(routed_inference_tier=1, outcome="provider_unavailable"),
        row(**masked, attempt=2, entity_counts={"IBAN": 1}, latency_ms=300),
        row(outcome="refused", refusal_reason="tier_below_minimum", routed_inference_tier=5),
        row(20, **masked),
        row(tenant=cast.other.tenant.slug, **masked),
    ).result()

    page = operator.get("/admin/")
    words = " ".join(strip_tags(page.text.replace("<", " <")).split())
    for figure in [
        "Calls 5 in the last 7 days",
        "Sent through masking 4 of 5 sent",
        "Values found 5 of 2 types",
        "Refused 1",
        "Median latency 200 ms",
        "Estimated cost 1.50",
    ]:
        assert figure in words
    calls, _, tiers, *_ = page.context["charts"]
    assert [series.values[-3:] for series in calls.series] == [[1, 0, 3], [0, 0, 1], [0, 0, 1]]
    assert [series.name[:6] for series in tiers.series] == ["Tier 1", "Tier 4"]
    assert operator.get("/admin/?period=month&project=support").context["total"].calls == 6
