"""Projects, and what happens to their text."""

from typing import Any

from django.conf import settings
from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.mixins import ListModelMixin, RetrieveModelMixin
from rest_framework.request import Request
from rest_framework.response import Response

from allonym.api.base import SLUG, Row, Strict, TenantView, confirm_field, filled
from anonymization.engine.deadline import Deadline
from anonymization.engine.passages import Passage
from anonymization.models import StoredPolicy
from anonymization.outlook import outlook
from anonymization.projects import delete_project, save_project
from anonymization.snapshots import project_snapshot
from tenants.access import Permission
from tenants.changes import changing
from tenants.models import Project
from tenants.projects import FIELDS
from tenants.tiers import LOCATIONS

FATES = ("masked", "verbatim", "refused")
MAX_TRIAL_CHARACTERS = 100_000


class ProjectSerializer(Row):
    allowed_locations = serializers.ListField(
        child=serializers.ChoiceField(LOCATIONS), required=False, help_text="Empty: anywhere."
    )
    floor = serializers.IntegerField(read_only=True, help_text="The tenant's may be stricter.")
    policy = serializers.IntegerField(
        source="policy_use.policy_id",
        required=False,
        help_text="A policy's id. Left out, a new project gets a policy of its own.",
    )
    confirm = confirm_field()

    class Meta:
        model = Project
        fields = [*FIELDS, "floor", "policy", "created_at", "confirm"]


class TargetOutlookSerializer(serializers.Serializer[Any]):
    provider = serializers.CharField(source="target.provider.name")
    tier = serializers.IntegerField(source="target.provider.tier")
    fate = serializers.ChoiceField(FATES)
    why = serializers.CharField()


class ModelOutlookSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    fate = serializers.ChoiceField(FATES, help_text="That of the first target that is tried.")
    why = serializers.CharField()
    targets = TargetOutlookSerializer(many=True)


class TrialSerializer(Strict):
    text = serializers.CharField(max_length=MAX_TRIAL_CHARACTERS, trim_whitespace=False)


class FindSerializer(serializers.Serializer[Any]):
    start = serializers.IntegerField(help_text="In code points.")
    end = serializers.IntegerField()
    type = serializers.CharField()
    score = serializers.FloatField()
    recognizer = serializers.CharField()
    action = serializers.CharField()


class TrialResultSerializer(serializers.Serializer[Any]):
    finds = FindSerializer(many=True)
    masked = serializers.CharField(help_text="What a provider gets on a masked route.")
    policy_version = serializers.IntegerField()


class Projects(ListModelMixin, RetrieveModelMixin, TenantView):
    tag = "Projects"
    serializer_class = ProjectSerializer
    lookup_field, lookup_value_regex = "slug", SLUG

    def get_queryset(self) -> QuerySet[Project]:
        return Project.objects.select_related("tenant", "policy_use")

    def create(self, request: Request, **path: str) -> Response:
        return self.show(self._save(Project(tenant=self.tenant)), 201)

    def partial_update(self, request: Request, **path: str) -> Response:
        with changing(self.actor, self.tenant, Permission.CONFIGURE):
            return self.show(self._save(self.get_object()))

    def destroy(self, request: Request, **path: str) -> Response:
        """Its keys stop working. Its audit trail stays."""
        delete_project(self.get_object(), self.actor)
        return Response(status=204)

    @extend_schema(responses=ModelOutlookSerializer(many=True))
    @action(detail=True, pagination_class=None)
    def models(self, request: Request, **path: str) -> Response:
        """For each model: whether text goes masked, goes verbatim or is refused, and why."""
        return Response(ModelOutlookSerializer(outlook(self.get_object()), many=True).data)

    @extend_schema(request=TrialSerializer, responses=TrialResultSerializer)
    @action(["post"], detail=True)
    def playground(self, request: Request, **path: str) -> Response:
        """Tries the project's policy on a text, which is neither sent on nor stored."""
        snapshot = project_snapshot(self.get_object())
        passage = Passage(self.read(TrialSerializer)["text"])
        masked = snapshot.engine.mask([passage], Deadline(settings.DETECTION_TIMEOUT_SECONDS))
        finds = [f._asdict() | {"action": snapshot.policy.action(f.type)} for f in masked.finds[0]]
        version = snapshot.policy_version
        result = {"finds": finds, "masked": masked.texts[0], "policy_version": version}
        return Response(TrialResultSerializer(result).data)

    def _save(self, project: Project) -> Project:
        values, policy = self.read(), None
        if use := values.pop("policy_use", None):
            policy = StoredPolicy.objects.filter(pk=use["policy_id"]).first()
            if policy is None:
                raise serializers.ValidationError({"policy": "This tenant has no such policy."})
        confirmed = values.pop("confirm", False)
        save_project(filled(project, values), self.actor, policy, confirmed=confirmed)
        return self.get_queryset().get(pk=project.pk)
