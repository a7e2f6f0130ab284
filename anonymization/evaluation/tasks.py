from datetime import timedelta

from celery import shared_task
from django.conf import settings
from django.utils import timezone
from django_scopes import scopes_disabled

from anonymization.evaluation import batches, leases, messages, storage, uploads
from anonymization.evaluation.models import Corpus, Upload

KEPT_UNIMPORTED = timedelta(days=1)
_ERASING_SECONDS = 8  # less than the time to the next `resume`


def resume() -> None:
    """Takes up what a stopped process left unfinished, and erases what is no longer wanted."""
    if batches.is_stalled():
        messages.send(messages.COUNT_BATCHES)
    with scopes_disabled():  # housekeeping for all tenants
        dropped = Upload.objects.filter(leases.unclaimed(), status=Upload.Status.READING)
        for upload_id in dropped.values_list("pk", flat=True):
            messages.send(messages.READ_UPLOAD, upload_id)

        old = Upload.objects.filter(created_at__lt=timezone.now() - KEPT_UNIMPORTED)
        abandoned = old.exclude(status=Upload.Status.IMPORTED)
        if abandoned.exists():  # Even an update of no rows would take SQLite's write lock.
            abandoned.update(status=Upload.Status.DISCARDED)
        unwanted: list[Corpus | Upload] = [
            *Upload.objects.filter(status=Upload.Status.DISCARDED),
            *Corpus.objects.filter(is_deleted=True),
        ]
        for holder in unwanted:
            storage.erase(holder, _ERASING_SECONDS / len(unwanted))


# Acknowledged late, a running task fills its worker's prefetch, so the next goes to an idle one.
# Without Redis there is one worker, whose loop would pause for seconds over each such answer.
shared_task(name=messages.COUNT_BATCHES, acks_late=bool(settings.REDIS_URL))(batches.count_batches)
shared_task(name=messages.READ_UPLOAD)(uploads.read_upload)
shared_task(name=messages.RESUME)(resume)
