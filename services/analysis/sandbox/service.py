"""The sandbox of one app process: its warm process, its self-check, and sessions on it."""

import os
import socket
import subprocess
import sys
import threading
import weakref
from collections.abc import Iterator
from contextlib import closing, contextmanager

import pandas as pd

from services.analysis.sandbox.messages import ResourceLimits
from services.analysis.sandbox.self_check import what_gets_through
from services.analysis.sandbox.session import Session, WorkerEnded
from services.checks import Check
from services.control import BackgroundJob
from services.desk import Installation
from services.errors import DeskhandError

DEFAULT_LIMITS = ResourceLimits()
STARTING_SECONDS = 180
START = (
    "import sys; sys.path[:] = sys.argv[2:]; "
    "from services.analysis.sandbox.warm_process import main; main(int(sys.argv[1]))"
)
# None of the app's variables are passed on. A process that forks must have no threads.
ENVIRONMENT = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "ARROW_DEFAULT_MEMORY_POOL": "system",
}


class SandboxOff(DeskhandError):
    def __init__(self, cause: str) -> None:
        super().__init__(cause, "Ask without it: the checked plan works everywhere.")


class Sandbox:
    """Making one starts the warm process and the self-check in the background."""

    def __init__(self, installation: Installation) -> None:
        self._home = installation.home
        self._guard = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None
        self._control: socket.socket
        self._check = BackgroundJob("sandbox-check", self._check_confinement)
        self._check.start()

    def why_off(self, *, wait: bool) -> str:
        """Empty if code can be confined here, or if that is not known yet and `wait` is false."""
        try:
            if wait or not self._check.running:
                self._check.wait()
        except DeskhandError as error:
            return error.cause
        return ""

    @contextmanager
    def session(
        self, frame: pd.DataFrame, limits: ResourceLimits = DEFAULT_LIMITS
    ) -> Iterator[Session]:
        self._check.wait()
        with closing(self._new_session(limits)) as session:
            session.load(frame)
            yield session

    def _check_confinement(self) -> None:
        if sys.platform != "linux":
            raise SandboxOff("Generated code can be confined only on Linux.")
        try:
            with closing(self._new_session(DEFAULT_LIMITS)) as session:
                session.load(pd.DataFrame({"number": [1]}))
                allowed = what_gets_through(session.run, self._home)
        except WorkerEnded as error:
            raise SandboxOff("This system refused to confine generated code.") from error
        if allowed:
            raise SandboxOff(f"On this system, generated code could {', '.join(allowed)}.")

    def _new_session(self, limits: ResourceLimits) -> Session:
        (channel, far_channel), (lifeline, far_lifeline) = socket.socketpair(), socket.socketpair()
        with self._guard, far_channel, far_lifeline:
            if self._process is None or self._process.poll() is not None:
                self._start()
            socket.send_fds(self._control, [b"."], [far_channel.fileno(), far_lifeline.fileno()])
        return Session(channel, lifeline, limits)

    def _start(self) -> None:
        self._control, far_end = socket.socketpair()
        weakref.finalize(self, self._control.close)
        with far_end:
            self._process = subprocess.Popen(
                [sys.executable, "-I", "-c", START, str(far_end.fileno())]
                + [os.path.realpath(folder) for folder in sys.path],
                env=ENVIRONMENT,
                cwd="/",
                pass_fds=[far_end.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
        self._control.settimeout(STARTING_SECONDS)
        if (reply := self._control.recv(1000)) != b"\n":
            reason = reply.decode().strip() or "its process did not start; it needs libseccomp"
            raise SandboxOff(f"Generated code cannot be confined here: {reason}.")


def check_sandbox(installation: Installation) -> list[Check]:
    """The sandbox's line in `deskhand doctor`."""
    if reason := installation.service(Sandbox).why_off(wait=True):
        fix = (
            "The checked plan still works. The code agent needs Linux 5.13 or later with Landlock."
        )
        return [Check("Sandbox", "warning", f"The code agent is off. {reason}", fix)]
    return [Check("Sandbox", "ok", "Generated code cannot reach files, the network or programs.")]
