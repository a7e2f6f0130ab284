"""Has glibc return freed memory to the system. With another C library this does nothing."""

import ctypes
import os

_M_MMAP_THRESHOLD, _M_ARENA_MAX = -3, -8  # from glibc's malloc.h
_LIBC = ctypes.CDLL(None)


def tune() -> None:
    """By default glibc keeps what the largest request needed, and does so for each thread."""
    if mallopt := getattr(_LIBC, "mallopt", None):
        mallopt(_M_MMAP_THRESHOLD, 1 << 20)
        mallopt(_M_ARENA_MAX, os.cpu_count() or 1)


def trim() -> None:
    """Returns the free pages that lie between those in use, which glibc never does unasked."""
    if malloc_trim := getattr(_LIBC, "malloc_trim", None):
        malloc_trim(0)
