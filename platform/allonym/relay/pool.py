"""The threads that run detection and other blocking work, with a bound on what may wait."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from threading import BoundedSemaphore
from typing import TypeVar

from django.conf import settings

from allonym.relay.errors import Refusal
from anonymization.engine.deadline import Deadline
from anonymization.engine.errors import DetectionError

T = TypeVar("T")

SHORT = 8 << 10  # bytes
_SLOWEST_BYTES_PER_SECOND = 10_000


class _Lane:
    def __init__(self, largest: float, threads: int, places: int) -> None:
        self.largest = largest
        self.executor = ThreadPoolExecutor(threads, "detection")
        self.places = BoundedSemaphore(places)


# Requests queue with others of their size, so a question never waits behind a book.
_LANES = _Lane(SHORT, 16, 512), _Lane(256 << 10, 16, 128), _Lane(float("inf"), 2, 8)


async def run(work: Callable[[Deadline], T], size: int) -> T:
    """Runs work on `size` bytes. Time-outs and a caller who hangs up end it by its deadline."""
    lane = next(lane for lane in _LANES if size <= lane.largest)
    if not lane.places.acquire(blocking=False):
        raise Refusal("overloaded", "Too many requests are waiting. Try again shortly.")
    seconds = settings.DETECTION_TIMEOUT_SECONDS + size / _SLOWEST_BYTES_PER_SECOND
    deadline = Deadline(seconds)
    future = lane.executor.submit(work, deadline)
    future.add_done_callback(lambda _: lane.places.release())
    try:
        async with asyncio.timeout(seconds):
            return await asyncio.wrap_future(future)
    except TimeoutError:
        raise DetectionError("Detection ran out of time.") from None
    finally:
        deadline.cancel()
