"""What a worker does to itself, for good, before it runs any code. Linux only.

Landlock limits which files can be read. A seccomp filter then refuses every system call but those
that computing needs, which leaves no way to write, connect, signal, or start a process.
"""

import errno
import math
import os
import resource
import sysconfig
import zoneinfo
from importlib.util import find_spec
from pathlib import Path

import nono_py
import pyseccomp

from services.analysis.sandbox.messages import WorkerSetup

ALLOWED_CALLS = """
    read readv pread64 write writev lseek close fstat newfstatat statx stat lstat getdents64
    readlink readlinkat getcwd mmap munmap mprotect mremap madvise brk futex set_robust_list rseq
    clock_gettime clock_getres clock_nanosleep gettimeofday getpid gettid getuid geteuid getgid
    getegid uname getrandom rt_sigaction rt_sigprocmask rt_sigreturn sigaltstack sched_yield
    sched_getaffinity restart_syscall exit exit_group
""".split()  # noqa: SIM905
CLONE_THREAD = 0x10000
WRITING_FLAGS = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
COPIES_OF_THE_FRAME = 8
RUNS_IN_A_SESSION = 10


class Confinement:
    """Prepared once in the warm process, so that each worker has only to apply it."""

    def __init__(self) -> None:
        if not nono_py.is_supported():
            raise OSError("this kernel has no Landlock")
        self._files = nono_py.CapabilitySet()
        for folder in _library_folders():
            self._files.allow_path(folder, nono_py.AccessMode.READ)
        self._calls = pyseccomp.SyscallFilter(pyseccomp.ERRNO(errno.EACCES))
        for name in ALLOWED_CALLS:
            self._calls.add_rule(pyseccomp.ALLOW, name)
        only_reading = pyseccomp.Arg(2, pyseccomp.MASKED_EQ, WRITING_FLAGS, 0)
        self._calls.add_rule(pyseccomp.ALLOW, "openat", only_reading)
        only_threads = pyseccomp.Arg(0, pyseccomp.MASKED_EQ, CLONE_THREAD, CLONE_THREAD)
        self._calls.add_rule(pyseccomp.ALLOW, "clone", only_threads)
        # A filter cannot see clone3's flags. Told that it is missing, the C library uses clone.
        self._calls.add_rule(pyseccomp.ERRNO(errno.ENOSYS), "clone3")

    def apply(self, start: WorkerSetup) -> None:
        mapped = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
        allowed = start.limits.extra_megabytes * 2**20 + COPIES_OF_THE_FRAME * start.frame_bytes
        for limit, most in (
            (resource.RLIMIT_AS, mapped + allowed),
            # The app enforces the time limit. This ends a worker whose app has been killed.
            (resource.RLIMIT_CPU, math.ceil(start.limits.seconds * RUNS_IN_A_SESSION)),
            (resource.RLIMIT_CORE, 0),
        ):
            resource.setrlimit(limit, (most, most))
        nono_py.apply(self._files)
        self._calls.load()


def _library_folders() -> set[str]:
    """Not the whole import path, which holds the app's folder and so its `.env`."""
    folders = {sysconfig.get_path("stdlib"), "/usr/lib", "/lib", "/lib64", *zoneinfo.TZPATH}
    for package in ("numpy", "pandas", "plotly", "pyarrow"):
        if (found := find_spec(package)) and found.origin:
            folders.add(str(Path(found.origin).parent.parent))
    return {folder for folder in folders if Path(folder).is_dir()}
