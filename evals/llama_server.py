"""llama.cpp's server on loopback, with the same weights as a local model."""

import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import requests

from evals.gguf_file import write_gguf
from services.models.local.hub import cached_folder


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


@contextmanager
def llama_server(program: Path, source: str, cache: Path, *options: str) -> Iterator[str]:
    """Serves the downloaded model `source` as an 8-bit GGUF file, which is written once."""
    weights = cache / f"{Path(source).name}.gguf"
    if not weights.exists() and (folder := cached_folder(source)):
        write_gguf(folder, weights.with_suffix(".part"))
        weights.with_suffix(".part").rename(weights)
    port = free_port()
    command = [str(program), "-m", str(weights), "--port", str(port), *options]
    url = f"http://127.0.0.1:{port}"
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            while not _is_ready(url):
                if server.poll() is not None:
                    raise RuntimeError(f"{program} ended with code {server.returncode}.")
                time.sleep(0.2)
            yield url
        finally:
            server.terminate()


def _is_ready(url: str) -> bool:
    with suppress(requests.ConnectionError):
        return requests.get(f"{url}/health", timeout=60).ok
    return False
