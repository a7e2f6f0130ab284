"""Starting and stopping runs. A run measures one policy version on one corpus."""

from collections.abc import Iterable, Iterator

from django.core.exceptions import ValidationError
from django.db.models import QuerySet
from django_scopes import scope

from anonymization.evaluation.corpora import changing
from anonymization.evaluation.messages import COUNT_BATCHES, send
from anonymization.evaluation.models import NO_REVISION, Batch, Corpus, Mistake, Run
from anonymization.evaluation.storage import delete_gradually
from anonymization.models import PolicyVersion
from anonymization.policies.versions import live_version, policy_of
from audit.actor import Actor
from audit.record import record
from tenants.access import Permission, require
from tenants.changes import reloaded
from tenants.models import Project, Tenant

BATCH_CHARACTERS = 40_000  # about a second of work
BATCH_DOCUMENTS = 200
MAX_RUNNING = 10


def runs(tenant: Tenant) -> QuerySet[Run]:
    found = Run.objects.filter(corpus__tenant=tenant, corpus__is_deleted=False)
    return found.select_related("corpus__tenant", "project", "version__policy")


def start_run(
    corpus: Corpus, project: Project, actor: Actor, version: PolicyVersion | None = None
) -> Run:
    """Measures the project's live policy, or the given version or draft of it."""
    require(actor, corpus.tenant, Permission.CONFIGURE)
    if project.tenant_id != corpus.tenant_id:
        raise ValidationError({"project": "Choose a project of this tenant."})
    with scope(tenant=corpus.tenant):
        policy = policy_of(project)
        version = version or live_version(policy)
        if version.policy_id != policy.pk:
            raise ValidationError({"version": "Choose a version of the project's policy."})
        # Planned before the transaction, which must be short. A change meanwhile outdates the run.
        run = Run(corpus=corpus, project=project, version=version, started_by=actor.name[:200])
        run.revision, run.documents, run.characters = reloaded(corpus).revision, 0, 0
        sizes = corpus.scored_documents.values_list("id", "characters")
        batches = list(_plan(run, sizes.iterator()))
    if not batches:
        raise ValidationError("The corpus has no labelled or reviewed documents to score.")
    with changing(corpus, actor):
        _check_room(corpus.tenant)
        run.save()
        Batch.objects.bulk_create(batches)
        record_run(run, actor, "evaluation.started", documents=run.documents)
        send(COUNT_BATCHES)
    return run


def cancel_run(run: Run, actor: Actor) -> None:
    with changing(run.corpus, actor):
        running = Run.objects.filter(pk=run.pk, status=Run.Status.RUNNING)
        if not running.update(status=Run.Status.CANCELLED):
            raise ValidationError("This run has ended already.")
        record_run(run, actor, "evaluation.cancelled")


def resume_run(run: Run, actor: Actor) -> None:
    """Goes on with a cancelled or failed run from where it stopped."""
    with changing(run.corpus, actor):
        if reloaded(run).is_outdated:
            raise ValidationError("The corpus has changed since. Start a new run.")
        _check_room(run.corpus.tenant)
        stopped = Run.objects.filter(status__in=[Run.Status.CANCELLED, Run.Status.FAILED])
        if not stopped.filter(pk=run.pk).update(status=Run.Status.RUNNING, error=""):
            raise ValidationError("Only a cancelled or failed run can be resumed.")
        run.batches.update(attempts=0, heartbeat=None)
        record_run(run, actor, "evaluation.resumed")
        send(COUNT_BATCHES)


def delete_run(run: Run, actor: Actor) -> None:
    with changing(run.corpus, actor):
        reloaded(run)
        # While its rows go, it is no measurement and cannot be resumed.
        Run.objects.filter(pk=run.pk).update(status=Run.Status.CANCELLED, revision=NO_REVISION)
        record_run(run, actor, "evaluation.deleted")
    with scope(tenant=run.corpus.tenant):
        delete_gradually(Mistake.objects.filter(run=run), at_once=900)
        Run.objects.filter(pk=run.pk).delete()


def record_run(run: Run, actor: Actor, action: str, **details: object) -> None:
    version = {"policy_version": run.version.number, "draft": run.version.is_draft}
    record(
        actor,
        action,
        tenant=run.corpus.tenant.slug,
        project=run.project.slug,
        resource_type="evaluation",
        resource_id=run.pk,
        details={"corpus": run.corpus_id, **version, **details},
    )


def _check_room(tenant: Tenant) -> None:
    if runs(tenant).filter(status=Run.Status.RUNNING).count() >= MAX_RUNNING:
        raise ValidationError(f"{MAX_RUNNING} runs are under way. Wait for one, or cancel it.")


def _plan(run: Run, sizes: Iterable[tuple[int, int]]) -> Iterator[Batch]:
    """Adds the documents up in `run` as it goes."""
    batch, count = None, 0
    for document_id, characters in sizes:
        if batch is None or batch.characters >= BATCH_CHARACTERS or count == BATCH_DOCUMENTS:
            batch, count = Batch(run=run, first_document=document_id, characters=0), 0
            yield batch
        batch.last_document, count = document_id, count + 1
        batch.characters += characters
        run.documents += 1
        run.characters += characters
