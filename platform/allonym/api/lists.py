"""A policy's allow and deny lists."""

from typing import Any

from django.core.exceptions import ValidationError
from django.db.models import QuerySet
from django.http import HttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from allonym.api.base import MAX_BODY_BYTES, JsonParser, Strict, confirm_field
from allonym.api.errors import TooLarge
from allonym.api.policies import MAX_SHOWN, PolicyPart
from allonym.api.schema import schema_of
from anonymization.engine.policy import DenyEntry
from anonymization.models import ListEntry
from anonymization.policies import list_files, lists, versions
from anonymization.policies.editing import Counts
from anonymization.policies.rows import rows_of
from anonymization.policies.versions import Entry
from tenants.access import Permission

_ENTRY = {"oneOf": [{"type": "string", "minLength": 1, "maxLength": 500}, schema_of(DenyEntry)]}


@extend_schema_field({"type": "array", "items": _ENTRY, "maxItems": lists.MAX_ENTRIES})
class EntriesField(serializers.Field[Any, Any, Any, Any]):
    """Read in one loop, since a serializer for each of 100,000 entries takes seconds."""

    def to_internal_value(self, data: Any) -> list[tuple[str, str]]:
        if not isinstance(data, list) or len(data) > lists.MAX_ENTRIES:
            raise serializers.ValidationError(f"Give a list of up to {lists.MAX_ENTRIES:,}.")
        pairs = []
        for position, item in enumerate(data):
            fields = item if isinstance(item, dict) else {"value": item}
            value, named = fields.get("value"), fields.get("type", "")
            texts = isinstance(value, str) and isinstance(named, str)
            if not texts or fields.keys() - {"id", "value", "type"}:
                cause = 'Give a text, or {"value": "...", "type": "..."}.'
                raise serializers.ValidationError({position: [cause]})  # type: ignore[dict-item]
            pairs.append((str(value), named))
        return pairs


class EntrySerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField(allow_null=True)
    value = serializers.CharField()
    type = serializers.CharField(help_text="Empty on the allow list.")


class TypedSerializer(Strict):
    type = serializers.CharField(
        required=False,
        max_length=40,
        help_text="For deny entries that name none. Replacing then leaves other types alone.",
    )


class EntriesSerializer(TypedSerializer):
    entries = EntriesField()
    confirm = confirm_field()


class ImportSerializer(TypedSerializer):
    file = serializers.FileField(required=False, help_text="CSV or xlsx.")
    text = serializers.CharField(required=False, help_text="In place of a file: a value a line.")
    mode = serializers.ChoiceField(["preview", "add", "replace"], default="preview")


class CountsSerializer(serializers.Serializer[Any]):
    added = serializers.IntegerField()
    removed = serializers.IntegerField()
    version = serializers.IntegerField(help_text="The policy's live version.")


class ImportResultSerializer(CountsSerializer):
    read = serializers.IntegerField(help_text="Distinct entries in the file.")
    repeated = serializers.IntegerField()
    everyday = serializers.ListField(
        child=serializers.CharField(), help_text="Entries that would match in ordinary sentences."
    )
    left_out = serializers.ListField(child=serializers.CharField(), help_text="Rows and sheets.")
    first = EntrySerializer(many=True)


class Lists(PolicyPart):
    """Values are encrypted at rest, and the audit trail holds their ids alone."""

    tag = "Lists"
    serializer_class = EntrySerializer
    to_read = Permission.READ_CONFIDENTIAL

    def get_queryset(self) -> QuerySet[ListEntry]:
        live = versions.live_version(self.policy)
        return rows_of(ListEntry, live).filter(kind=self.kwargs["kind"])

    def list(self, request: Request, **path: str) -> Response:
        entries = map(versions.entry_of, self.paginate_queryset(self.get_queryset()) or ())
        return self.get_paginated_response(EntrySerializer(entries, many=True).data)

    @extend_schema(request=EntriesSerializer, responses=CountsSerializer)
    def create(self, request: Request, kind: str, **path: str) -> Response:
        """Adds entries. Those that are there already are skipped."""
        entries = _entries(kind, self.read(EntriesSerializer))
        return Response(self._counted(lists.add_entries(self.policy, self.actor, entries)))

    @extend_schema(request=EntriesSerializer, responses=CountsSerializer)
    def replace(self, request: Request, kind: str, **path: str) -> Response:
        """Replaces the whole list, or all its entries of one type."""
        body = self.read(EntriesSerializer)
        counts = lists.replace_list(
            self.policy,
            self.actor,
            kind,
            _entries(kind, body),
            of_type=body.get("type", ""),
            confirmed=body.get("confirm", False),
        )
        return Response(self._counted(counts))

    def destroy(self, request: Request, **path: str) -> Response:
        lists.remove_entries(self.policy, self.actor, [self.get_object().pk])
        return Response(status=204)

    @extend_schema(request=ImportSerializer, responses=ImportResultSerializer)
    @action(["post"], detail=False, url_path="import", parser_classes=[MultiPartParser, JsonParser])
    def import_list(self, request: Request, kind: str, **path: str) -> Response:
        """Reads a file or pasted lines. It only previews them, unless `mode` says otherwise."""
        body = self.read(ImportSerializer)
        preview, counts = _preview(kind, body), Counts(0, 0)
        if body["mode"] == "add":
            counts = lists.add_entries(self.policy, self.actor, preview.entries)
        elif body["mode"] == "replace":
            counts = lists.replace_list(
                self.policy, self.actor, kind, preview.entries, of_type=body.get("type", "")
            )
        result = self._counted(counts) | {
            "read": len(preview.entries),
            "repeated": preview.repeated,
            "everyday": preview.everyday[:MAX_SHOWN],
            "left_out": preview.left_out,
            "first": preview.entries[:MAX_SHOWN],
        }
        return Response(ImportResultSerializer(result).data)

    @extend_schema(responses={(200, "text/csv"): OpenApiTypes.STR})
    @action(detail=False)
    def export(self, request: Request, kind: str, **path: str) -> HttpResponse:
        """The list as CSV, which imports back unchanged."""
        return HttpResponse(
            list_files.export_list(self.policy, self.actor, kind),
            content_type="text/csv; charset=utf-8",
            headers={"Content-Disposition": f'attachment; filename="{kind}-list.csv"'},
        )

    def _counted(self, counts: Counts) -> dict[str, Any]:
        return counts._asdict() | {"version": versions.live_version(self.policy).number}


def _entries(kind: str, body: dict[str, Any]) -> list[Entry]:
    return [Entry(kind, value, named or body.get("type", "")) for value, named in body["entries"]]


def _preview(kind: str, body: dict[str, Any]) -> list_files.Preview:
    if ("file" in body) == ("text" in body):
        raise ValidationError("Give either a file or a text.")
    if "text" in body:
        return list_files.read_pasted(body["text"], kind, body.get("type", ""))
    if body["file"].size > MAX_BODY_BYTES:
        raise TooLarge(f"A file holds up to {MAX_BODY_BYTES >> 20} MB.")
    return list_files.read_file(body["file"].file, kind, body.get("type", ""))
