"""The vectors of texts that are in no table, made once for everyone in an installation.

They are kept by the digest of their text, with no text, number or owner.
"""

import hashlib
import threading
import uuid
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
from filelock import FileLock

from services.models.models import Models
from services.search.cache import load_arrays, save_arrays
from services.search.keywords import Ids
from services.search.vectors import VectorIndex, Vectors, unit_vectors

MAX_FILES = 50


def digests_of(texts: Iterable[str]) -> Ids:
    hashes = (hashlib.blake2b(text.encode(errors="replace"), digest_size=8) for text in texts)
    return np.frombuffer(b"".join(each.digest() for each in hashes), dtype="<i8")


def model_key(embeddings_id: str) -> str:
    """For file names, so that the vectors of two models never meet."""
    return hashlib.sha256(embeddings_id.encode()).hexdigest()[:12]


class EmbeddingCache:
    """On disk: one file for each batch, which other processes pick up. Files never change."""

    def __init__(self, models: Models, folder: Path) -> None:
        self.index = VectorIndex()
        self._models = models
        self._folder = folder
        self._prefix = model_key(models.embeddings_id)
        self._reading = threading.Lock()
        self._files_read: set[Path] = set()
        self._digests: set[int] = set()

    def missing(self, digests: Ids) -> list[int]:
        """The positions of those that no process has embedded. The rest are then in `index`."""
        with self._reading:
            for path in set(self._files()) - self._files_read:
                self._read(path)
                self._files_read.add(path)
            return self._unknown(digests)

    def add(self, texts: Sequence[str]) -> None:
        """Embed those of a batch of distinct texts that nobody has embedded yet."""
        digests = digests_of(texts)
        with self._writing():
            if missing := self.missing(digests):
                self._save(digests[missing], self._embed([texts[at] for at in missing]))

    def vectors_of(self, texts: Sequence[str]) -> Vectors:
        """These are kept."""
        self.add(texts)
        self.missing(digests := digests_of(texts))
        return self.index.get(digests)

    def vector_of(self, text: str) -> Vectors:
        """A text that was added needs no model. Any other is embedded, and not kept."""
        digests = digests_of([text])
        return self._embed([text]) if self._unknown(digests) else self.index.get(digests)

    def prune(self, wanted: Ids) -> None:
        """Remove the other vectors from the disk, and merge the files if there are many."""
        with self._writing():
            files = self._files()
            held = [saved[0] for path in files if (saved := load_arrays(path, "digests"))]
            digests = np.unique(np.concatenate([*held, wanted[:0]], dtype=np.int64))
            kept = np.intersect1d(digests, wanted)
            obsolete = set(self._folder.glob("*.npz")) - set(files)
            if len(kept) < len(digests) or len(files) > MAX_FILES:
                if len(kept := np.delete(kept, self.missing(kept))):
                    self._save(kept, self.index.get(kept))
                obsolete.update(files)
            for path in obsolete:
                with suppress(OSError):  # Windows keeps a file that is being read; it goes later.
                    path.unlink()

    def _embed(self, texts: list[str]) -> Vectors:
        return unit_vectors(self._models.embeddings().embed_documents(texts))

    def _unknown(self, digests: Ids) -> list[int]:
        return [at for at, digest in enumerate(digests.tolist()) if digest not in self._digests]

    def _writing(self) -> FileLock:
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        return FileLock(self._folder / "vectors.lock")

    def _files(self) -> list[Path]:
        return list(self._folder.glob(f"{self._prefix}-*.npz"))

    def _save(self, digests: Ids, vectors: Vectors) -> None:
        path = self._folder / f"{self._prefix}-{uuid.uuid4().hex}.npz"
        save_arrays(path, digests=digests, vectors=vectors.astype(np.float16))

    def _read(self, path: Path) -> None:
        if saved := load_arrays(path, "digests", "vectors"):
            digests = saved[0].astype(np.int64)  # A file may hold the same bits unsigned.
            if new := self._unknown(digests):
                self.index.add(digests[new], saved[1][new].astype(np.float32))
                self._digests.update(digests[new].tolist())
