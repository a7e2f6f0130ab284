import time

from anonymization.engine.errors import DetectionError


class Deadline:
    """How long detection may go on. Another thread may cancel it."""

    def __init__(self, seconds: float = 120.0) -> None:
        self._seconds, self._started = seconds, time.monotonic()

    def restart(self) -> None:
        self._started = time.monotonic()

    def cancel(self) -> None:
        self._seconds = 0.0

    def left(self) -> float:
        return self._seconds - (time.monotonic() - self._started)

    def remaining(self) -> float:
        """Seconds left; raises when there are none."""
        if (left := self.left()) <= 0:
            raise DetectionError("Detection ran out of time.")
        return left

    def check(self) -> None:
        self.remaining()
