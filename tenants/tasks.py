from celery import shared_task

from audit.actor import scheduled_actor
from tenants.retention import purge_expired


@shared_task(name="audit.purge")  # type: ignore[untyped-decorator]
def purge() -> None:
    purge_expired(scheduled_actor())
