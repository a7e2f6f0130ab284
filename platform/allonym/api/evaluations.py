"""Runs over a corpus, their mistakes, and the draft that fixes them."""

from collections.abc import Iterable
from typing import Any

from django.core.exceptions import ValidationError
from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.exceptions import NotFound
from rest_framework.mixins import ListModelMixin, RetrieveModelMixin
from rest_framework.request import Request
from rest_framework.response import Response

from allonym.api.base import Row, Strict, TenantView
from anonymization.evaluation import fixes, mistakes, runs
from anonymization.evaluation.corpora import corpora
from anonymization.evaluation.measurements import baseline_of, comparable_runs
from anonymization.evaluation.models import Mistake, Run
from anonymization.policies import drafts, versions
from tenants.access import Permission, require
from tenants.changes import reloaded
from tenants.models import Project

_CHANGES_SHOWN = 100


def id_field(**options: Any) -> serializers.IntegerField:
    return serializers.IntegerField(min_value=1, max_value=10**18, **options)


class RunSerializer(Row):
    project = serializers.CharField(source="project.slug")
    policy_version = serializers.IntegerField(source="version.number")
    draft = serializers.BooleanField(source="version.is_draft", help_text="On that version.")
    percent_done = serializers.IntegerField()
    is_outdated = serializers.BooleanField(help_text="The corpus has changed since the start.")
    results = serializers.SerializerMethodField(
        help_text="Once it is done, as `allonym evaluate --json` prints them."
    )

    class Meta:
        model = Run
        fields = [
            *("id", "corpus", "project", "policy_version", "draft", "status", "error"),
            *("documents", "percent_done", "is_outdated", "started_by", "started_at"),
            *("finished_at", "results"),
        ]

    def get_results(self, run: Run) -> dict[str, Any] | None:
        return run.figures.as_json() if run.status == Run.Status.DONE else None


class NewRunSerializer(Strict):
    corpus = id_field()
    project = serializers.SlugField()
    draft = serializers.BooleanField(
        default=False, help_text="Runs the policy's draft, and the live version too if need be."
    )
    policy_version = serializers.IntegerField(
        min_value=1, max_value=10**9, required=False, help_text="By default the live one."
    )


class MistakeSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField(source="mistake.pk")
    kind = serializers.ChoiceField(Mistake.Kind.choices, source="mistake.kind")
    type = serializers.CharField(source="mistake.type")
    times = serializers.IntegerField(help_text="How often the run erred on this value.")
    document = serializers.IntegerField(source="mistake.document_id")
    start = serializers.IntegerField(source="mistake.start")
    end = serializers.IntegerField(source="mistake.end")
    recognizer = serializers.CharField(source="mistake.recognizer")
    before = serializers.CharField()
    value = serializers.CharField()
    after = serializers.CharField()


class ChangeSerializer(serializers.Serializer[Any]):
    count = serializers.IntegerField()
    most_frequent = MistakeSerializer(many=True)


class ComparisonSerializer(serializers.Serializer[Any]):
    before = RunSerializer()
    closed_leaks = ChangeSerializer()
    new_leaks = ChangeSerializer()
    gone_false_finds = ChangeSerializer()
    new_false_finds = ChangeSerializer()


class ComparingSerializer(Strict):
    before = id_field(
        required=False, help_text="A run. For a draft, the live version's by default."
    )


class DraftEntrySerializer(serializers.Serializer[Any]):
    kind = serializers.ChoiceField(["allow", "deny"])
    value = serializers.CharField()
    type = serializers.CharField()


class DraftSerializer(serializers.Serializer[Any]):
    entries = DraftEntrySerializer(many=True)


class Evaluations(ListModelMixin, RetrieveModelMixin, TenantView):
    tag = "Evaluations"
    serializer_class = RunSerializer

    def get_queryset(self) -> QuerySet[Run]:
        return runs.runs(self.tenant)

    @extend_schema(request=NewRunSerializer, responses={202: RunSerializer})
    def create(self, request: Request, **path: str) -> Response:
        """Starts a run. Ask for it until its status is no longer `running`."""
        body = self.read(NewRunSerializer)
        if not (corpus := corpora(self.tenant).filter(pk=body["corpus"]).first()):
            raise ValidationError({"corpus": "There is no such corpus."})
        if not (project := Project.objects.filter(slug=body["project"]).first()):
            raise ValidationError({"project": "There is no such project."})
        if not body["draft"]:
            number, policy = body.get("policy_version"), versions.policy_of(project)
            version = versions.version_numbered(policy, number) if number else None
            return self.show(runs.start_run(corpus, project, self.actor, version), 202)
        if "policy_version" in body:
            raise ValidationError({"policy_version": "A draft always builds on the live version."})
        return self.show(fixes.run_draft(corpus, project, self.actor), 202)

    def destroy(self, request: Request, **path: str) -> Response:
        runs.delete_run(self.get_object(), self.actor)
        return Response(status=204)

    @extend_schema(request=None)
    @action(["post"], detail=True)
    def cancel(self, request: Request, **path: str) -> Response:
        runs.cancel_run(run := self.get_object(), self.actor)
        return self.show(reloaded(run))

    @extend_schema(request=None)
    @action(["post"], detail=True)
    def resume(self, request: Request, **path: str) -> Response:
        """Goes on with a cancelled or failed run."""
        runs.resume_run(run := self.get_object(), self.actor)
        return self.show(reloaded(run))

    @extend_schema(request=None)
    @action(["post"], detail=True)
    def publish(self, request: Request, **path: str) -> Response:
        """Makes the draft that this run measured live, unless it has changed since."""
        fixes.publish_measured(run := self.get_object(), self.actor)
        return self.show(run)

    @extend_schema(responses=DraftSerializer)
    @action(detail=True)
    def draft(self, request: Request, **path: str) -> Response:
        """The list entries that wait in the draft of this run's project."""
        require(self.actor, self.tenant, Permission.READ_CONFIDENTIAL)
        return Response(DraftSerializer(fixes.Draft(self.get_object())).data)

    @extend_schema(responses={204: None})
    @draft.mapping.delete
    def discard_draft(self, request: Request, **path: str) -> Response:
        drafts.discard_draft(versions.policy_of(self.get_object().project), self.actor)
        return Response(status=204)

    @extend_schema(parameters=[ComparingSerializer], responses=ComparisonSerializer)
    @action(detail=True)
    def comparison(self, request: Request, **path: str) -> Response:
        """What this run gained and lost against another over the same documents."""
        require(self.actor, self.tenant, Permission.READ_CONFIDENTIAL)
        run, chosen = self.get_object(), self.read_query(ComparingSerializer).get("before")
        others = comparable_runs(run)
        before = others.filter(pk=chosen).first() if chosen else baseline_of(run) or others.first()
        if before is None or run.status != Run.Status.DONE:
            raise NotFound("It takes two finished runs over the same documents and labels.")
        changes = {
            name: {
                "count": rows.count(),
                "most_frequent": mistakes.in_context(mistakes.by_value(rows)[:_CHANGES_SHOWN]),
            }
            for name, rows in mistakes.changes(before, run)._asdict().items()
        }
        return Response(ComparisonSerializer({"before": before, **changes}).data)


class MistakeFilterSerializer(serializers.Serializer[Any]):
    kind = serializers.ChoiceField(Mistake.Kind.choices, required=False)
    type = serializers.CharField(required=False)


class Mistakes(TenantView):
    tag = "Evaluations"
    serializer_class = MistakeSerializer
    to_read = Permission.READ_CONFIDENTIAL

    def get_queryset(self) -> QuerySet[Mistake]:
        return runs.runs(self.tenant).get(pk=self.kwargs["run"]).mistakes.all()

    @extend_schema(parameters=[MistakeFilterSerializer])
    def list(self, request: Request, **path: str) -> Response:
        """One example of each missed or falsely found value, the most frequent first."""
        rows = self.get_queryset().filter(**self.read_query(MistakeFilterSerializer))
        page: Iterable[Any] = self.paginate_queryset(mistakes.by_value(rows)) or ()
        examples = mistakes.in_context(page)
        return self.get_paginated_response(MistakeSerializer(examples, many=True).data)

    @extend_schema(request=None, responses=DraftEntrySerializer)
    @action(["post"], detail=True)
    def fix(self, request: Request, **path: str) -> Response:
        """Denies a missed value, or allows a falsely found one, in the policy's draft."""
        entry = fixes.fix_in_draft(self.get_object(), self.actor)
        return Response(DraftEntrySerializer(entry).data)
