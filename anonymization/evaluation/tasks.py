from celery import shared_task
from django.conf import settings
from django_scopes import scopes_disabled

from anonymization.evaluation import batches, messages, uploads
from anonymization.evaluation.corpora import erase_corpus
from anonymization.evaluation.models import Corpus


def resume() -> None:
    """Takes up whatever a stopped process left unfinished."""
    if batches.is_stalled():
        messages.send(messages.COUNT_BATCHES)
    uploads.look_after_uploads()
    with scopes_disabled():  # housekeeping for all tenants
        deleted = list(Corpus.objects.filter(is_deleted=True))
    for corpus in deleted:
        erase_corpus(corpus)


# Acknowledged late, a running task fills its worker's prefetch, so the next goes to an idle one.
# Without Redis there is one worker, whose loop would pause for seconds over each such answer.
shared_task(name=messages.COUNT_BATCHES, acks_late=bool(settings.REDIS_URL))(batches.count_batches)
shared_task(name=messages.READ_UPLOAD)(uploads.read_upload)
shared_task(name=messages.RESUME)(resume)
