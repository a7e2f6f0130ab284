"""What goes through the broker: a task's name, and at most one id."""

from celery import current_app
from django.db import transaction

READ_UPLOAD = "evaluation.read_upload"
COUNT_BATCHES = "evaluation.count_batches"
RESUME = "evaluation.resume"

# A message only wakes a worker. One that expires or is lost is sent again by the RESUME task.
_EXPIRES_SECONDS = 30


def send(task: str, *ids: int) -> None:
    def sending() -> None:
        current_app.send_task(task, ids, expires=_EXPIRES_SECONDS, retry=False, ignore_result=True)

    transaction.on_commit(sending, robust=True)
