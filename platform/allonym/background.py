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
from collections.abc import Callable, Iterator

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


def _exit_after(wait: Callable[[], object], status: int) -> None:
    def watch() -> None:
        wait()
        os._exit(status)

    threading.Thread(target=watch, daemon=True).start()


def _work() -> None:
    os.nice(19)
    os.environ["ALLONYM_TAGGER_THREADS"] = "1"
    _exit_after(lambda: os.read(sys.stdin.fileno(), 1), status=0)

    import django
    from celery.beat import EmbeddedService
    from django.conf import settings

    from allonym.celery import app
    from allonym.logs import capture_uncaught

    django.setup()
    capture_uncaught()
    with (settings.DATA_DIR / "background.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # Servers that share a data folder share one worker.
        app.loader.import_default_modules()
        beat = EmbeddedService(app, thread=True)
        beat.start()
        _exit_after(beat.join, status=1)
        # Two threads, so that a long evaluation does not hold up sealing and erasure.
        app.worker_main(["worker", "--pool=threads", "--concurrency=2"])


if __name__ == "__main__":
    _work()
