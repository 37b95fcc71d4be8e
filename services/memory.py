"""Gives freed memory back to the system, as the local model leaves little to spare."""

import ctypes
import os
import platform

_IS_GLIBC = platform.libc_ver()[0] == "glibc"


def use_system_allocator() -> None:
    """For Arrow, before its first use. Its own keeps a third more than a large table takes."""
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")


def release_freed_memory() -> None:
    """glibc keeps what each thread has freed, which after loading or fitting a model is much."""
    if _IS_GLIBC:
        ctypes.CDLL(None).malloc_trim(0)
