"""The audit trail. Nothing here changes a row."""

from collections.abc import Iterable
from typing import Any

from django.core.handlers.asgi import ASGIRequest
from django.http import Http404, StreamingHttpResponse
from drf_spectacular.helpers import forced_singular_serializer
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from allonym.api.base import Strict, TenantView
from allonym.console.scoping import keep_scope
from allonym.console.trail.base import download
from allonym.console.trail.filter_form import as_stored
from audit import export, queries, seals, timeline, verifications
from audit.models import AuditLog, LogRow, Outcome, RoutingLog
from audit.signing import public_key
from audit.tasks import start_verification
from tenants.access import Permission
from tenants.tiers import TIERS

_LINES = {(200, "application/jsonl"): OpenApiTypes.STR}
_FILES = _LINES | {(200, "text/csv"): OpenApiTypes.STR}


def _one(page: type[serializers.Serializer[Any]]) -> Any:
    """A list's answer is one page, not an array of them."""
    return forced_singular_serializer(page)  # type: ignore[no-untyped-call]


def _text(help_text: str | None = None) -> serializers.CharField:
    return serializers.CharField(required=False, max_length=255, help_text=help_text)


class SharedFilters(Strict):
    search = _text("A request id, ours or the caller's. For events also an end user or reference.")
    since = serializers.DateTimeField(required=False)
    until = serializers.DateTimeField(required=False, help_text="Exclusive.")
    project = _text()
    actor = _text("A user's name or a key's prefix, or an actor as the rows spell it.")
    request_id = _text()
    privileged = serializers.BooleanField(required=False)
    tier = serializers.ChoiceField(
        [*map(str, TIERS), queries.OUTSIDE], required=False, help_text="`outside`: 2 to 5."
    )
    provider = _text()


class EventFilters(SharedFilters):
    view = serializers.ChoiceField(list(queries.VIEWS), required=False)
    action = _text()
    masking = serializers.ChoiceField(queries.maskings(AuditLog), required=False)
    end_user = _text()
    reference = _text()
    resource_type = _text()
    resource_id = _text()


class RoutingFilters(SharedFilters):
    masking = serializers.ChoiceField(queries.maskings(RoutingLog), required=False)
    outcome = serializers.ChoiceField(Outcome.values, required=False)
    type = _text("A type that was found, or `nothing`: masking ran and found none.")


class Paging(Strict):
    limit = serializers.IntegerField(min_value=1, max_value=1000, default=100)
    past = _text("Set by `next`.")

    def validate_past(self, text: str) -> queries.Position:
        try:
            return queries.Position.parse(text)
        except ValueError as error:
            raise serializers.ValidationError(str(error)) from None


class Formats(Strict):
    # Not `format`, which Django REST framework keeps for itself.
    file = serializers.ChoiceField(list(export.CONTENT_TYPES), default="jsonl")


class EventQuery(Paging, EventFilters): ...


class RoutingQuery(Paging, RoutingFilters): ...


class EventExport(Formats, EventFilters): ...


class RoutingExport(Formats, RoutingFilters): ...


class EventSerializer(serializers.ModelSerializer[AuditLog]):
    masking = serializers.CharField(help_text="How an attempt's text went out. Otherwise empty.")

    class Meta:
        model = AuditLog
        exclude = ["mac"]


class AttemptSerializer(serializers.ModelSerializer[RoutingLog]):
    class Meta:
        model = RoutingLog
        exclude = ["mac", "types_found"]


class EventPage(serializers.Serializer[Any]):
    next = serializers.URLField(allow_null=True)
    results = EventSerializer(many=True)


class AttemptPage(serializers.Serializer[Any]):
    next = serializers.URLField(allow_null=True)
    results = AttemptSerializer(many=True)


class TimelineSerializer(serializers.Serializer[Any]):
    events = EventSerializer(many=True)
    routing = AttemptSerializer(many=True)


class IntegritySerializer(serializers.Serializer[Any]):
    public_key = serializers.CharField(help_text="Ed25519, in hexadecimal.")
    seals = serializers.IntegerField()
    running = serializers.DictField(allow_null=True, help_text="Rows `checked`, and their `total`.")
    result = serializers.DictField(
        allow_null=True, help_text="Of the last verification: `intact`, `problems`, `at` and more."
    )


class TrailView(TenantView):
    """With no tenant in its path, it serves the platform's own trail."""

    tag = "Audit trail"
    pagination_class = None
    to_read = to_change = Permission.READ_TRAIL

    @property
    def slug(self) -> str:
        return self.tenant.slug if self.tenant else ""

    def send(self, lines: Iterable[bytes], name: str) -> StreamingHttpResponse:
        response = download(lines, self.slug, name, export.CONTENT_TYPES[name.rpartition(".")[2]])
        keep_scope(response, self.tenant or [], asgi=isinstance(self.request._request, ASGIRequest))
        return response


class LogView(TrailView):
    log: type[LogRow]
    query: type[Strict]
    export_query: type[Strict]

    def list(self, request: Request, **path: str) -> Response:
        """Newest first."""
        asked = self.read_query(self.query)
        size, past = asked.pop("limit"), asked.pop("past", None)
        filters = as_stored(queries.Filters(**asked))
        rows, following = queries.page(self.log, self.slug, filters, size, past)
        here = request.build_absolute_uri()
        onward = following and replace_query_param(here, "past", str(following))
        return self.show({"next": onward, "results": rows})

    @action(detail=False)
    def export(self, request: Request, **path: str) -> StreamingHttpResponse:
        """Every matching row, oldest first."""
        asked = self.read_query(self.export_query)
        kind = asked.pop("file")
        filters = as_stored(queries.Filters(**asked))
        lines = export.export([self.slug], self.actor, kind, filters, self.log)
        return self.send(lines, f"{self.log._meta.db_table}.{kind}")


@extend_schema_view(
    list=extend_schema(parameters=[EventQuery], responses=_one(EventPage)),
    export=extend_schema(parameters=[EventExport], responses=_FILES),
)
class Events(LogView):
    log, query, export_query, serializer_class = AuditLog, EventQuery, EventExport, EventPage


@extend_schema_view(
    list=extend_schema(parameters=[RoutingQuery], responses=_one(AttemptPage)),
    export=extend_schema(parameters=[RoutingExport], responses=_FILES),
)
class Attempts(LogView):
    log, query, export_query = RoutingLog, RoutingQuery, RoutingExport
    serializer_class = AttemptPage


class Requests(TrailView):
    serializer_class = TimelineSerializer
    lookup_field = "request_id"
    lookup_value_regex = "[A-Za-z0-9_-]{1,100}"

    def retrieve(self, request: Request, request_id: str, **path: str) -> Response:
        """One request's rows from both logs."""
        events, routing = timeline.rows_of(self.slug, request_id)
        if not (events or routing):
            raise Http404
        return self.show({"events": events, "routing": routing})


class Integrity(TrailView):
    serializer_class = IntegritySerializer

    @action(detail=False)
    def status(self, request: Request, **path: str) -> Response:
        """The public key, and the last verification's result."""
        return self.show(self._status())

    @extend_schema(request=None, responses={200: IntegritySerializer, 202: IntegritySerializer})
    @action(["post"], detail=False)
    def verify(self, request: Request, **path: str) -> Response:
        """A large trail is handed to a worker (202): read `status` until `running` is null."""
        start_verification(self.slug, self.actor)
        status = self._status()
        return self.show(status, 202 if status["running"] else 200)

    @extend_schema(responses=_LINES)
    @action(detail=False)
    def checkpoint(self, request: Request, **path: str) -> StreamingHttpResponse:
        """A signed note of the newest seal, to keep somewhere else."""
        return self.send([export.export_checkpoint(self.slug, self.actor)], "checkpoint.jsonl")

    @extend_schema(responses=_LINES)
    @action(detail=False)
    def bundle(self, request: Request, **path: str) -> StreamingHttpResponse:
        """The whole trail in one file, which verifies with the public key alone."""
        return self.send(export.export_bundle(self.slug, self.actor), "bundle.jsonl")

    def _status(self) -> dict[str, Any]:
        head, run = seals.head(self.slug), verifications.running(self.slug)
        return {
            "public_key": public_key(),
            "seals": head.sequence if head else 0,
            "running": run and {"checked": run.checked, "total": run.total},
            "result": verifications.last_result(self.slug),
        }
