"""A policy's patterns, GLiNER models and Presidio servers."""

from typing import Any

from django.core.exceptions import ValidationError
from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.mixins import ListModelMixin
from rest_framework.request import Request
from rest_framework.response import Response

from allonym.api.base import ApiView, Row, Strict
from allonym.api.policies import PolicyPart
from allonym.api.projects import MAX_TRIAL_CHARACTERS
from allonym.api.schema import schema_of
from anonymization.engine.policy import Pattern
from anonymization.models import ApprovedModel, RecognizerConfig
from anonymization.policies import recognizers, versions
from anonymization.policies.checks import parsed
from anonymization.policies.rows import rows_of
from anonymization.policies.versions import KINDS, Recognizer
from tenants import access
from tenants.access import Permission
from tenants.changes import changing


def _kind_schema(kind: str) -> dict[str, Any]:
    schema = schema_of(KINDS[kind])
    schema["properties"] |= {"kind": {"const": kind}, "id": {"type": "integer", "readOnly": True}}
    return schema | {"required": ["kind", *schema["required"]]}


_CONFIG = {"oneOf": [_kind_schema(kind) for kind in KINDS]}


class PatternTrialSerializer(Strict):
    regex = serializers.CharField(max_length=2000, trim_whitespace=False)
    text = serializers.CharField(max_length=MAX_TRIAL_CHARACTERS, trim_whitespace=False)


class MatchSerializer(serializers.Serializer[Any]):
    start = serializers.IntegerField()
    end = serializers.IntegerField()


class Recognizers(PolicyPart):
    """A change makes a new row, so a recognizer gets a new id with each one."""

    tag = "Recognizers"
    to_read = Permission.READ_CONFIDENTIAL
    pagination_class = None

    def get_queryset(self) -> QuerySet[RecognizerConfig]:
        return rows_of(RecognizerConfig, versions.live_version(self.policy))

    @extend_schema(responses={200: _CONFIG})
    def list(self, request: Request, **path: str) -> Response:
        return Response([versions.described(row) for row in self.get_queryset()])

    @extend_schema(request={"application/json": _CONFIG}, responses={201: _CONFIG})
    def create(self, request: Request, **path: str) -> Response:
        """A GLiNER model must be approved, and only platform administrators add a server."""
        return Response(self._save(None), 201)

    @extend_schema(request={"application/json": _CONFIG}, responses={200: _CONFIG})
    def update(self, request: Request, **path: str) -> Response:
        return Response(self._save(self.get_object().pk))

    @extend_schema(responses={204: None})
    def destroy(self, request: Request, **path: str) -> Response:
        recognizers.remove_recognizer(self.policy, self.actor, self.get_object().pk)
        return Response(status=204)

    @extend_schema(request=PatternTrialSerializer, responses=MatchSerializer(many=True))
    @action(["post"], detail=False, url_path="try")
    def try_pattern(self, request: Request, **path: str) -> Response:
        """Where a regex matches in a text. Nothing is saved."""
        body = self.read(PatternTrialSerializer)
        spans = recognizers.try_pattern(Pattern(type="TRIAL", regex=body["regex"]), body["text"])
        return Response([{"start": start, "end": end} for start, end in spans])

    def _save(self, replacing: int | None) -> dict[str, Any]:
        config = _config(self.request.data)
        with changing(self.actor, self.tenant, Permission.CONFIGURE):
            recognizers.save_recognizer(self.policy, self.actor, config, replacing=replacing)
            shown = versions.public_fields(recognizers.tidied(config))
            rows = map(versions.described, self.get_queryset().reverse())
            return next(row for row in rows if shown.items() <= row.items())


def _config(body: object) -> Recognizer:
    kind = body.get("kind") if isinstance(body, dict) else None
    if not (isinstance(body, dict) and isinstance(kind, str) and kind in KINDS):
        raise ValidationError({"kind": f"Give one of: {', '.join(KINDS)}."})
    config: Recognizer = parsed(KINDS[kind], {k: body[k] for k in body.keys() - {"kind", "id"}})
    return config


class ApprovedModelSerializer(Row):
    class Meta:
        model = ApprovedModel
        fields = ["id", "model", "revision"]
        extra_kwargs = {"revision": {"required": False}}


class ApprovedModels(ListModelMixin, ApiView):
    """The GLiNER models that operators may use. Platform administrators choose them."""

    tag = "Recognizers"
    serializer_class = ApprovedModelSerializer
    queryset = ApprovedModel.objects.all()

    def create(self, request: Request) -> Response:
        access.require(self.actor, None, Permission.PLATFORM)
        model = ApprovedModel(**self.read())
        recognizers.approve_model(model, self.actor)
        return self.show(model, 201)

    def destroy(self, request: Request, **path: str) -> Response:
        recognizers.withdraw_model(self.get_object(), self.actor)
        return Response(status=204)
