"""An index's files: named arrays, never pickles. What cannot be read is made again."""

import json
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray

from services.errors import DeskhandError


def load_arrays(path: Path, *names: str) -> list[NDArray[Any]] | None:
    """None if the file is absent or damaged, or lacks one of the names."""
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as saved:
            return [saved[name] for name in names]
    except (OSError, ValueError, KeyError, EOFError, BadZipFile):
        return None


def save_arrays(path: Path, **arrays: Any) -> None:
    with atomic_write(path) as file:
        np.savez(file, **arrays)


@contextmanager
def atomic_write(path: Path) -> Iterator[IO[bytes]]:
    """Other processes see the old file or the new one, never half of it."""
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            temporary = Path(folder) / path.name
            with temporary.open("wb") as file:
                yield file
            with suppress(PermissionError):  # Windows, while another process reads it.
                temporary.replace(path)
    except OSError as error:
        raise DeskhandError(
            f"The search index could not be saved in {path.parent}: {error.strerror or error}.",
            "Check that the disk has room and that you may write there.",
        ) from error


def to_json_array(value: object) -> NDArray[np.uint8]:
    """For lists of strings, as an array of strings gives each the room of the longest."""
    return np.frombuffer(json.dumps(value).encode(), dtype=np.uint8)


def from_json_array(array: NDArray[np.uint8]) -> Any:
    return json.loads(array.tobytes())
