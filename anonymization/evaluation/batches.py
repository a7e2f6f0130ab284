"""The workers' side of a run: take a batch, measure it, add it to the run exactly once."""

import logging
import time
from collections import defaultdict
from functools import lru_cache

from django.db import DatabaseError, transaction
from django.db.models import QuerySet
from django.utils import timezone
from django_scopes import scope, scopes_disabled

from anonymization.engine.deadline import Deadline
from anonymization.engine.errors import DetectionError, EngineError
from anonymization.engine.finds import Find
from anonymization.evaluation import leases
from anonymization.evaluation.measuring import Meter, is_charted
from anonymization.evaluation.messages import COUNT_BATCHES, send
from anonymization.evaluation.models import NO_REVISION, Batch, Mistake, Run, StoredDocument
from anonymization.evaluation.runs import record_run
from anonymization.evaluation.scoring import Score, Span
from anonymization.evaluation.storage import labelled_types, open_document, value_digest
from anonymization.evaluation.tally import Tally
from anonymization.models import PolicyVersion
from anonymization.policies.versions import read_version
from audit.actor import scheduled_actor

logger = logging.getLogger(__name__)

_TASK_SECONDS = 5  # then other tasks get the worker
_BATCH_SECONDS = 1800


def count_batches() -> None:
    """Works for a few seconds on the batches of whichever tenants have waited longest.

    Each task that finds work sends one more. So one message is always waiting for an idle
    worker, however many there are, and the queue does not grow with the size of a run.
    """
    end, sent = time.monotonic() + _TASK_SECONDS, False
    while time.monotonic() < end and (claimed := take_batch()):
        if not sent:
            send(COUNT_BATCHES)
            sent = True
        count_batch(*claimed)


def is_stalled() -> bool:
    with scopes_disabled():  # one queue serves all tenants
        batches = _waiting()
        return batches.exists() and not batches.exclude(leases.unclaimed()).exists()


def take_batch() -> tuple[Batch, QuerySet[Batch]] | None:
    """Tenants take turns, and so do the runs of one tenant. Returns the batch and its lease."""
    with scopes_disabled():  # one queue serves all tenants
        for run_id in _runs_in_turn():
            free = _waiting().filter(leases.unclaimed(), run=run_id)
            while batch := free.first():
                with transaction.atomic():
                    # The run's row before the batch's, as everywhere, or PostgreSQL deadlocks.
                    Run.objects.filter(pk=run_id).update(served_at=timezone.now())
                    if (ours := leases.claim(Batch.objects.all(), batch)) is not None:
                        return batch, ours.filter(run__status=Run.Status.RUNNING)
    return None


def count_batch(batch: Batch, ours: QuerySet[Batch]) -> None:
    with scopes_disabled():  # to learn whose it is
        related = Run.objects.select_related("corpus__tenant", "project", "version")
        run = related.defer("counts").filter(pk=batch.run_id).first()
    if run is None:
        return
    with scope(tenant=run.corpus.tenant):
        if batch.attempts > leases.MAX_ATTEMPTS:
            _fail(run, ours, "Some documents stopped a worker several times.")
            return
        deadline = Deadline(_BATCH_SECONDS)
        try:
            with leases.heartbeat(ours, when_lost=deadline.cancel):
                tally, mistakes = _measure(run, batch, deadline)
        except EngineError as error:
            _fail(run, ours, str(error))
        except DatabaseError:
            raise  # The lease runs out, and the batch is taken again.
        except Exception as error:
            logger.exception("A batch could not be measured")
            _fail(run, ours, f"Measuring failed with {type(error).__name__}.")
        else:
            _add(run, batch, tally, mistakes)


def _waiting() -> QuerySet[Batch]:
    return Batch.objects.filter(run__status=Run.Status.RUNNING)


def _runs_in_turn() -> list[int]:
    running = Run.objects.filter(status=Run.Status.RUNNING)
    rows = [
        (tenant, served_at.timestamp() if served_at else 0.0, run_id)
        for tenant, served_at, run_id in running.values_list("corpus__tenant", "served_at", "id")
    ]
    last_turn: defaultdict[int, float] = defaultdict(float)
    for tenant, served_at, _ in rows:
        last_turn[tenant] = max(last_turn[tenant], served_at)
    return [row[2] for row in sorted(rows, key=lambda row: (last_turn[row[0]], *row[1:]))]


@lru_cache(maxsize=4)
def _meter(version: PolicyVersion) -> Meter:
    return Meter(read_version(version))


def _measure(run: Run, batch: Batch, deadline: Deadline) -> tuple[Tally, list[Mistake]]:
    meter = _meter(run.version)
    rows = run.corpus.scored_documents.filter(pk__range=(batch.first_document, batch.last_document))
    tally, mistakes = Tally(), []
    for row in rows.prefetch_related("upload"):
        document = open_document(row)
        types = labelled_types(row, document)
        charted = is_charted(document, run.documents, run.characters)
        try:
            score = meter.measure(document, types, deadline, for_chart=charted)
        except EngineError as error:
            raise DetectionError(f"Document {row.pk}: {error}") from None
        tally.update(score.tally)
        mistakes += _mistakes(run, row, document.text, score)
    return tally, mistakes


def _mistakes(run: Run, row: StoredDocument, text: str, score: Score) -> list[Mistake]:
    kinds: dict[str, list[Span]] = {
        Mistake.Kind.MISS: [*score.misses],
        Mistake.Kind.FALSE_FIND: score.false_finds,
    }
    return [
        Mistake(
            run_id=run.pk,
            document_id=row.pk,
            kind=kind,
            start=span.start,
            end=span.end,
            type=span.type,
            recognizer=span.recognizer[:100] if isinstance(span, Find) else "",
            digest=value_digest(row.corpus_id, text[span.start : span.end].casefold()),
        )
        for kind, spans in kinds.items()
        for span in spans
    ]


@transaction.atomic
def _add(run: Run, batch: Batch, tally: Tally, mistakes: list[Mistake]) -> None:
    """Whoever deletes the batch's row counts it, so a second worker on it adds nothing."""
    running = Run.objects.filter(pk=run.pk, status=Run.Status.RUNNING)
    now = running.select_for_update(of=["self"], no_key=True).first()
    if now is None or not Batch.objects.filter(pk=batch.pk).delete()[0]:
        return
    # A document may have been erased while it was measured.
    documents = StoredDocument.objects.filter(
        corpus=run.corpus_id, pk__range=(batch.first_document, batch.last_document)
    )
    remaining = set(documents.values_list("pk", flat=True))
    Mistake.objects.bulk_create(each for each in mistakes if each.document_id in remaining)
    tally.update(Tally.from_rows(now.counts))
    now.counts = tally.rows()
    now.characters_done += batch.characters
    if not now.batches.exists():
        now.status, now.finished_at = Run.Status.DONE, timezone.now()
        now.revision = NO_REVISION if now.is_outdated else now.revision
        record_run(run, scheduled_actor(), "evaluation.finished", **now.figures.summary())
    now.save(update_fields=["counts", "characters_done", "status", "finished_at", "revision"])


@transaction.atomic
def _fail(run: Run, ours: QuerySet[Batch], error: str) -> None:
    running = Run.objects.filter(pk=run.pk, status=Run.Status.RUNNING)
    if ours.exists() and running.update(status=Run.Status.FAILED, error=error[:300]):
        record_run(run, scheduled_actor(), "evaluation.failed")
