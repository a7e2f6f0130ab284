class ThreadError(Exception):
    """A thread or ticket cannot be used. The message is safe to show."""

    def __init__(self, status: int, code: str, message: str) -> None:
        super().__init__(message)
        self.status, self.code = status, code
