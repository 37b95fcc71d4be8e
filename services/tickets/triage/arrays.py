"""Triage's cache files: named arrays, never pickles. What cannot be read is made again."""

import json
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray

from services.errors import DeskhandError

CACHE_FOLDER = "triage-1"
"""Raise the number when a file's layout changes, or the way in which text becomes terms."""


def load(path: Path, *names: str) -> list[NDArray[Any]] | None:
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as saved:
            return [saved[name] for name in names]
    except (OSError, ValueError, KeyError, EOFError, BadZipFile):
        return None


def save(path: Path, **arrays: Any) -> None:
    """Other processes see the old file or the new one, never half of it."""
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            draft = Path(folder) / path.name
            np.savez(draft, **arrays)
            with suppress(PermissionError):  # Windows, while another process reads it.
                draft.replace(path)
    except OSError as error:
        raise DeskhandError(
            f"Triage could not save its index in {path.parent}: {error.strerror or error}.",
            "Check that the disk has room and that you may write there.",
        ) from error


def packed(value: object) -> NDArray[np.uint8]:
    """As JSON, because an array of strings gives each the room of the longest."""
    return np.frombuffer(json.dumps(value).encode(), dtype=np.uint8)


def unpacked(array: NDArray[np.uint8]) -> Any:
    return json.loads(array.tobytes())
