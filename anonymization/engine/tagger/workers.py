"""Threads that all callers share, and that serve the shortest job first."""

import itertools
import threading
from collections.abc import Callable
from concurrent.futures import Future
from queue import PriorityQueue

Task = Callable[[], None]


class Workers:
    def __init__(self, count: int) -> None:
        self.count = count
        self._waiting: PriorityQueue[tuple[int, int, Task, Future[None]]] = PriorityQueue()
        self._arrivals = itertools.count()
        for _ in range(count):
            threading.Thread(target=self._work, name="tagger", daemon=True).start()

    def submit(self, task: Task, job_size: int) -> Future[None]:
        future: Future[None] = Future()
        # Jobs of about one size go in order of arrival, or the longest of them would never run.
        self._waiting.put((job_size.bit_length(), next(self._arrivals), task, future))
        return future

    def _work(self) -> None:
        while True:
            # In a call of its own, so that an idle thread holds on to nobody's text.
            self._run(*self._waiting.get()[2:])

    @staticmethod
    def _run(task: Task, future: Future[None]) -> None:
        if future.set_running_or_notify_cancel():
            try:
                task()
            except Exception as error:
                future.set_exception(error)
            else:
                future.set_result(None)
