"""The Celery app. Tasks are `shared_task`s in each app's tasks.py; settings start with CELERY_."""

import os

from celery import Celery, signals

from allonym.logs import capture_uncaught

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "allonym.settings")

app = Celery("allonym")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.autodiscover_tasks()
app.set_default()


def keep_our_logging(**_: object) -> None:
    """With a receiver for this signal, Celery leaves the log's format alone."""
    capture_uncaught()


signals.setup_logging.connect(keep_our_logging)
