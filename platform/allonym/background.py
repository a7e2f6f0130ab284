"""Background work without Redis: one low-priority child of `serve` is Celery's worker and beat.

The child reads a pipe from its parent, and exits when that closes, however the parent ended.
Tasks keep their state in the database, so one that is cut short is taken up again.
"""

import contextlib
import fcntl
import logging
import os
import subprocess
import sys
import threading
from collections.abc import Iterator

logger = logging.getLogger(__name__)

PAUSE_SECONDS = 3  # before each start, so that the server's own start-up comes first


@contextlib.contextmanager
def supervised_worker() -> Iterator[None]:
    stopping = threading.Event()
    read_end, write_end = os.pipe()
    supervisor = threading.Thread(target=_supervise, args=(read_end, stopping), daemon=True)
    supervisor.start()
    try:
        yield
    finally:
        stopping.set()
        os.close(write_end)
        supervisor.join(5)


def _supervise(pipe: int, stopping: threading.Event) -> None:
    while not stopping.wait(PAUSE_SECONDS):
        # A process group of its own keeps Ctrl+C for the server, which decides when work ends.
        status = subprocess.call(
            [sys.executable, "-P", "-m", __name__],
            stdin=pipe,
            stdout=subprocess.DEVNULL,
            process_group=0,
        )
        if not stopping.is_set():
            logger.error("The background worker ended with status %d and is restarted", status)


def _exit_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


def _work() -> None:
    os.nice(19)
    os.environ["ALLONYM_TAGGER_THREADS"] = "1"
    threading.Thread(target=_exit_with_parent, daemon=True).start()

    import django
    from celery.beat import EmbeddedService
    from django.conf import settings

    from allonym.celery import app

    django.setup()
    with (settings.DATA_DIR / "background.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # Servers that share a data folder share one worker.
        app.loader.import_default_modules()
        EmbeddedService(app, thread=True).start()
        # Two threads, so that a long evaluation does not hold up sealing and erasure.
        app.worker_main(["worker", "--pool=threads", "--concurrency=2"])


if __name__ == "__main__":
    _work()
