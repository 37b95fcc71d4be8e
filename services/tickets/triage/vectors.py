"""The vectors of incident texts, made once for everyone in an installation.

They are kept by the digest of their text, with no text, number or owner. A person is compared
only with the vectors of texts in their own snapshot.
"""

import hashlib
import threading
import uuid
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
from filelock import FileLock
from numpy.typing import NDArray

from services.desk import Installation
from services.tickets.triage import arrays
from services.tickets.triage.history import Digests, Rows, Scores, digests_of, positions

Matrix = NDArray[np.float32]

MOST_FILES = 50


class SharedVectors:
    """On disk: one file for each batch, which other processes pick up. Files never change."""

    def __init__(self, installation: Installation) -> None:
        self._models = installation.models
        self._folder = installation.home / arrays.CACHE_FOLDER
        self._prefix = hashlib.sha256(self._models.embeddings_id.encode()).hexdigest()[:12]
        self._changing = threading.Lock()
        self._files_read: set[Path] = set()
        self._rows: dict[int, int] = {}
        self._matrix: Matrix = np.zeros((0, 0), dtype=np.float32)

    def find(self, digests: Digests) -> tuple[Matrix, Rows]:
        """Every vector so far, and each digest's row among them: -1 if it has none yet."""
        with self._changing:
            for path in set(self._files()) - self._files_read:
                if saved := arrays.load(path, "digests", "vectors"):
                    self._append(*saved)
                self._files_read.add(path)
            rows = [self._rows.get(digest, -1) for digest in digests.tolist()]
            return self._matrix[: len(self._rows)], np.array(rows, dtype=np.intp)

    def add(self, texts: Sequence[str]) -> None:
        """Embed those of a batch of distinct texts that nobody has embedded yet."""
        digests = digests_of(texts)
        with self._writing():
            if missing := np.flatnonzero(self.find(digests)[1] < 0).tolist():
                made = self._models.embeddings().embed_documents([texts[at] for at in missing])
                self._save(digests[missing], np.array(made, dtype=np.float16))

    def vector_of(self, text: str) -> Scores:
        """A request is not kept. An incident's own text needs no model."""
        row = self._rows.get(int(digests_of([text])[0]))
        if row is not None:
            return np.array(self._matrix[row])
        return np.array(self._models.embeddings().embed_documents([text])[0], dtype=np.float32)

    def tidy(self, wanted: Digests) -> None:
        """Remove the other vectors from the disk, and merge the files if there are many."""
        with self._writing():
            files = self._files()
            held = [saved[0] for path in files if (saved := arrays.load(path, "digests"))]
            digests = np.unique(np.concatenate([*held, wanted[:0]]))
            kept = digests[positions(digests, np.unique(wanted)) >= 0]
            obsolete = set(self._folder.glob("*.npz")) - set(files)
            if len(kept) < len(digests) or len(files) > MOST_FILES:
                matrix, rows = self.find(kept)
                self._save(kept[rows >= 0], matrix[rows[rows >= 0]].astype(np.float16))
                obsolete.update(files)
            for path in obsolete:
                with suppress(OSError):  # Windows keeps a file that is being read; it goes later.
                    path.unlink()

    def _writing(self) -> FileLock:
        self._folder.mkdir(mode=0o700, exist_ok=True)
        return FileLock(self._folder / "vectors.lock")

    def _files(self) -> list[Path]:
        return list(self._folder.glob(f"{self._prefix}-*.npz"))

    def _save(self, digests: Digests, vectors: NDArray[np.float16]) -> None:
        path = self._folder / f"{self._prefix}-{uuid.uuid4().hex}.npz"
        arrays.save(path, digests=digests, vectors=vectors)

    def _append(self, digests: Digests, vectors: NDArray[np.float16]) -> None:
        new = [at for at, digest in enumerate(digests.tolist()) if digest not in self._rows]
        if not new:
            return
        start, end = len(self._rows), len(self._rows) + len(new)
        if end > len(self._matrix):
            # A new array, with room to spare: searches may still be reading the old one.
            grown = np.zeros((end + end // 4, vectors.shape[1]), dtype=np.float32)
            if start:
                grown[:start] = self._matrix[:start]
            self._matrix = grown
        self._matrix[start:end] = vectors[new]
        self._rows.update(zip(digests[new].tolist(), range(start, end), strict=True))
