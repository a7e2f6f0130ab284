"""The dashboard's figures."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from allonym.api.base import SLUG, Strict, TenantView
from allonym.console.usage import PERIODS, usage_over
from tenants.access import Permission


def _counts(help_text: str) -> serializers.DictField:
    return serializers.DictField(child=serializers.IntegerField(), help_text=help_text)


class UsageQuery(Strict):
    period = serializers.ChoiceField(list(PERIODS), default="week")
    project = serializers.RegexField(f"^{SLUG}$", required=False)


class UsageSerializer(serializers.Serializer[Any]):
    start = serializers.DateTimeField()
    calls = serializers.IntegerField()
    masked = serializers.IntegerField(help_text="Attempts on which the masking pass ran.")
    outcomes = _counts("Attempts by outcome.")
    tiers = _counts("Attempts by tier.")
    refusals = _counts("By error code.")
    finds = _counts("By type.")
    cost = serializers.DecimalField(None, 8)
    median_ms = serializers.FloatField(allow_null=True)
    p95_ms = serializers.FloatField(allow_null=True)


class Usage(TenantView):
    tag = "Projects"
    serializer_class = UsageSerializer
    pagination_class = None
    to_read = Permission.READ_TRAIL

    @extend_schema(parameters=[UsageQuery])
    def list(self, request: Request, **path: str) -> Response:
        """Calls, refusals, finds, tiers, latency and cost: by hour for a day, otherwise by day."""
        asked = self.read_query(UsageQuery)
        steps = usage_over(self.tenant.slug, asked.get("project", ""), PERIODS[asked["period"]])
        rows = [
            vars(used) | {"start": at, "median_ms": used.latency(0.5), "p95_ms": used.latency(0.95)}
            for at, used in steps.items()
        ]
        return Response(UsageSerializer(rows, many=True).data)
