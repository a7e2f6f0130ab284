"""The threads that run detection and other blocking work, with a bound on what may wait."""

import asyncio
import os
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from django.conf import settings

from allonym import allocator
from allonym.relay.errors import Refusal
from anonymization.engine.deadline import Deadline
from anonymization.engine.errors import DetectionError

T = TypeVar("T")

_CORES = os.cpu_count() or 1
_SLOWEST_BYTES_PER_SECOND = 10_000
_LEAST_WEIGHT = 1 << 10
_LONGEST_WAIT_SECONDS = 30


class _Lane:
    """Runs few requests at a time, so that under overload those that start also finish."""

    def __init__(self, largest: float, threads: int, room: int) -> None:
        self.largest, self.room = largest, room  # in bytes; what waits and runs takes up room
        self.executor = ThreadPoolExecutor(threads, "detection")
        self._lock = threading.Lock()

    def take(self, weight: int) -> bool:
        with self._lock:
            fits = self.room > 0
            self.room -= weight * fits
        return fits

    def give_back(self, weight: int) -> None:
        with self._lock:
            self.room += weight


# Requests queue with others of their size, so a question never waits behind a book.
_LANES = (
    _Lane(8 << 10, 3 * _CORES, _CORES << 19),
    _Lane(256 << 10, 2 * _CORES, 3 * _CORES << 19),
    _Lane(float("inf"), 2, 16 << 20),
)


async def run(work: Callable[[Deadline], T], size: int) -> T:
    """Runs work on `size` bytes. Time-outs and a caller who hangs up end it by its deadline."""
    lane, weight = next(each for each in _LANES if size <= each.largest), max(size, _LEAST_WEIGHT)
    if not lane.take(weight):
        raise _overloaded()
    seconds = settings.DETECTION_TIMEOUT_SECONDS + size / _SLOWEST_BYTES_PER_SECOND
    deadline = Deadline(seconds)

    def timed() -> T:
        deadline.restart()
        done = work(deadline)
        if lane is _LANES[-1]:
            allocator.trim()
        return done

    future = lane.executor.submit(timed)
    future.add_done_callback(lambda _: lane.give_back(weight))
    result = asyncio.wrap_future(future)
    try:
        await asyncio.wait([result], timeout=min(seconds, _LONGEST_WAIT_SECONDS))
        if future.cancel():
            raise _overloaded()
        return result.result() if result.done() else await asyncio.wait_for(result, deadline.left())
    except TimeoutError:
        raise DetectionError("Detection ran out of time.") from None
    finally:
        result.cancel()
        deadline.cancel()


def _overloaded() -> Refusal:
    return Refusal("overloaded", "Too many requests are waiting. Try again shortly.")
