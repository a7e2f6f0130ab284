"""Which finished runs speak for a project's live policy, and which can be set side by side."""

from django.db.models import Q, QuerySet
from django_scopes import scope

from anonymization.evaluation.models import NO_REVISION, Run
from anonymization.evaluation.runs import runs
from anonymization.models import PolicyVersion
from tenants.models import Project


def live_equals(policy_id: int) -> set[int]:
    """The ids of the live version, and of the draft or older version that it was made from."""
    published = PolicyVersion.objects.filter(policy=policy_id, is_draft=False).order_by("-number")
    version, equals = published.only("same_as").first(), set()
    while version:
        equals.add(version.pk)
        version = version.same_as
    return equals


def is_live(version: PolicyVersion) -> bool:
    return version.pk in live_equals(version.policy_id)


def latest_measurement(project: Project) -> Run | None:
    """Of the live policy. A run on real documents comes before any on generated ones."""
    with scope(tenant=project.tenant):
        live = live_equals(project.policy_use.policy_id)
        done = runs(project.tenant).filter(
            status=Run.Status.DONE, project=project, version__in=live
        )
        latest = done.order_by("corpus__is_generated", "-finished_at")[:20]
        return next((run for run in latest if run.figures.total.leaks), None)


def comparable_runs(run: Run) -> QuerySet[Run]:
    """The other finished runs over the very same documents and labels."""
    same = runs(run.corpus.tenant).filter(corpus=run.corpus, revision=run.revision)
    return same.filter(status=Run.Status.DONE).exclude(pk=run.pk).exclude(revision=NO_REVISION)


def baseline_of(run: Run) -> Run | None:
    """For a draft the live version's run; otherwise the last run with another policy version."""
    if run.status != Run.Status.DONE:
        return None
    others = comparable_runs(run).exclude(version=run.version)
    own = others.filter(project=run.project)
    if run.version.is_open:
        return own.filter(version__in=live_equals(run.version.policy_id)).first()
    earlier = Q(pk__lt=run.pk)
    published = own.filter(version__is_draft=False, version__lt=run.version_id)
    return published.first() or own.filter(earlier).first() or others.filter(earlier).first()
