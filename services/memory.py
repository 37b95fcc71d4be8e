"""Gives freed memory back to the system, as the local model leaves little to spare."""

import ctypes
import os
import platform

_IS_GLIBC = platform.libc_ver()[0] == "glibc"
_M_MMAP_THRESHOLD, _LARGE_BLOCK_BYTES = -3, 256 * 1024


def use_system_allocator() -> None:
    """For Arrow, before its first use. Its own keeps a third more than a large table takes."""
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")


def stop_keeping_large_blocks() -> None:
    """From now on. glibc keeps freed ones of up to 32 MB for each thread, to reuse them quickly."""
    if _IS_GLIBC:
        ctypes.CDLL(None).mallopt(_M_MMAP_THRESHOLD, _LARGE_BLOCK_BYTES)


def release_freed_memory() -> None:
    """glibc keeps what each thread has freed, which after loading or fitting a model is much."""
    if _IS_GLIBC:
        ctypes.CDLL(None).malloc_trim(0)
