"""Documents with no labels: the policy suggests some, and a person corrects them."""

from django.conf import settings

from anonymization.engine.deadline import Deadline
from anonymization.engine.passages import Passage
from anonymization.evaluation.documents import Label
from anonymization.evaluation.models import Corpus, StoredDocument
from anonymization.snapshots import project_snapshot
from tenants.models import Project


def usual_project(corpus: Corpus) -> Project | None:
    """The one that the corpus was last run in, or else the tenant's first."""
    run = corpus.runs.select_related("project").defer("counts").first()
    return run.project if run else Project.objects.filter(tenant=corpus.tenant).first()


def suggested_labels(project: Project, text: str) -> tuple[Label, ...]:
    """What the live policy finds, whether or not it replaces it. Raises EngineError."""
    engine, deadline = (
        project_snapshot(project).engine,
        Deadline(settings.DETECTION_TIMEOUT_SECONDS),
    )
    [finds] = engine.find([Passage(text)], deadline)
    return tuple(Label(find.start, find.end, find.type) for find in finds)


def next_to_review(corpus: Corpus, after: int = 0) -> int | None:
    """A document's id. After the last one, it starts again from the first."""
    waiting = corpus.documents.filter(status=StoredDocument.Status.UNREVIEWED)
    ids = waiting.values_list("pk", flat=True)
    return ids.filter(pk__gt=after).first() or ids.first()
