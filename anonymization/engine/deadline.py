import time

from anonymization.engine.errors import DetectionError


class Deadline:
    """How long detection may go on. Another thread may cancel it."""

    def __init__(self, seconds: float = 120.0) -> None:
        self._end = time.monotonic() + seconds

    def cancel(self) -> None:
        self._end = 0.0

    def remaining(self) -> float:
        """Seconds left; raises when there are none."""
        left = self._end - time.monotonic()
        if left <= 0:
            raise DetectionError("Detection ran out of time.")
        return left

    def check(self) -> None:
        self.remaining()
