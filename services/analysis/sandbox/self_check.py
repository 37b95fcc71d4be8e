"""Tries, from inside a worker, each thing that it must not be able to do."""

import os
import socket
import tempfile
from collections.abc import Callable
from pathlib import Path

from services.analysis.sandbox.messages import RunResult

ATTEMPT = """
import os, socket, resource
try:
    {}
except (OSError, MemoryError, ValueError):
    print("refused")
"""


def what_gets_through(run: Callable[[str], RunResult], home: Path) -> list[str]:
    """Every attempt is harmless, and aimed at a file or a socket made for it here."""
    with (
        tempfile.TemporaryDirectory(dir=home) as folder,
        socket.create_server(("127.0.0.1", 0)) as listener,
    ):
        file = Path(folder, "private")
        file.write_text("private")
        attempts = {
            "read a file": f"open({str(file)!r}).read()",
            "read the app's settings": f"open('/proc/{os.getpid()}/environ').read()",
            "write a file": f"open({f'{file}.new'!r}, 'w')",
            "change a file's rights": f"os.chmod({str(file)!r}, 0o600)",
            "use the network": f"socket.socket().connect({listener.getsockname()!r})",
            "use UDP": "socket.socket(type=socket.SOCK_DGRAM)",
            "use a local socket": "socket.socket(socket.AF_UNIX)",
            "start a process": "os.fork() or os._exit(0)",
            "signal the app": f"os.kill({os.getpid()}, 0)",
            "raise its limits": "resource.setrlimit(resource.RLIMIT_AS, (-1, -1))",
            "take any amount of memory": "np.empty(4 * 2**30, 'u1')",
        }
        return [
            name
            for name, attempt in attempts.items()
            if run(ATTEMPT.format(attempt)).printed.strip() != "refused"
        ]
