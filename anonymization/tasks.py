from celery import shared_task

from anonymization.memory.erasure import expire_due


@shared_task(name="memory.expire")  # type: ignore[untyped-decorator]
def expire_threads() -> None:
    expire_due()
