"""One process's keyword and FAISS indexes over a collection, kept in step with its rows."""

import hashlib
import json
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO
from zipfile import BadZipFile

import faiss
import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from services.search.fusion import fuse
from services.search.keywords import KeywordIndex
from services.store.passages import Collection, Passage, batches
from services.text.tokens import without_link_targets

DEPTH = 200
VECTOR_WEIGHT = 0.6
# With fewer vectors than this, passages that have one would crowd out those that do not.
ENOUGH_VECTORS = 0.95
KEYWORD_LEADERS = 3
Ids = NDArray[np.int64]


def unit_vectors(vectors: Sequence[Sequence[float]]) -> NDArray[np.float32]:
    matrix = np.array(vectors, dtype=np.float32)
    faiss.normalize_L2(matrix)
    return matrix


class PassageIndex:
    """Shared by everyone in the process, so what it returns is not yet fit to show anyone."""

    def __init__(self, rows: Collection, embeddings_id: str, folder: Path) -> None:
        self.rows = rows
        self.keywords = KeywordIndex.of([])
        self._ids: Ids = np.zeros(0, dtype=np.int64)
        self._vectors: faiss.IndexIDMap | None = None
        self._embeddings_id = embeddings_id
        model = hashlib.sha256(embeddings_id.encode()).hexdigest()[:12]
        self._keywords_file = folder / f"{rows.name}.npz"
        self._vectors_file = folder / f"{rows.name}.{model}.faiss"
        self._revision: str | None = None
        self._in_bases: dict[tuple[str, ...], NDArray[np.bool_]] = {}
        self._lock = threading.Lock()

    def search(
        self, query: str, embed: Callable[[str], list[float]], k: int, bases: tuple[str, ...] = ()
    ) -> list[tuple[Passage, float]]:
        """The best passages by keywords and vectors together, with their fused scores."""
        self.refresh()
        vector = unit_vectors([embed(query)]) if self._has_vectors() else None
        with self._lock:
            among = self._among(bases)
            positions = self.keywords.search(query, max(k, DEPTH), among)
            by_words = {int(self._ids[row]): score for row, score in positions.items()}
            by_meaning = {} if vector is None else self._nearest(vector, max(k, DEPTH), among)
        scores = fuse((1 - VECTOR_WEIGHT, by_words), (VECTOR_WEIGHT, by_meaning))
        # Vectors blur codes and names, so the best exact matches always go on.
        best = list(dict.fromkeys([*list(by_words)[:KEYWORD_LEADERS], *scores]))[:k]
        found = dict(self.rows.passages(best))
        return [(found[each], scores[each]) for each in best if each in found]

    def refresh(self) -> None:
        """Take in what any process has written since the last look."""
        with self._lock:
            revision = self.rows.revision()
            if revision == self._revision:
                return
            if self._revision is None:
                self._read_cache()
            current = np.array(self.rows.passage_ids(), dtype=np.int64)
            if self._update_keywords(current):
                self._cache_keywords()
            if self._update_vectors() and (self._has_vectors() or not len(current)):
                self._cache_vectors()
            self._in_bases.clear()
            self._revision = revision

    def _has_vectors(self) -> bool:
        count = self._vectors.ntotal if self._vectors else 0
        return count > 0 and count >= ENOUGH_VECTORS * len(self._ids)

    def _among(self, bases: tuple[str, ...]) -> NDArray[np.bool_] | None:
        if bases and bases not in self._in_bases:
            self._in_bases[bases] = np.isin(self._ids, self.rows.passage_ids(bases))
        return self._in_bases.get(bases)

    def _nearest(
        self, vector: NDArray[np.float32], k: int, among: NDArray[np.bool_] | None
    ) -> dict[int, float]:
        assert self._vectors is not None
        only = None if among is None else faiss.IDSelectorBatch(self._ids[among])
        limits = faiss.SearchParameters(sel=only) if only else None
        scores, ids = self._vectors.search(vector, k, params=limits)
        pairs = zip(ids[0].tolist(), scores[0].tolist(), strict=True)
        return {each: score for each, score in pairs if each >= 0}

    def _update_keywords(self, current: Ids) -> bool:
        keep, new = np.isin(self._ids, current), np.setdiff1d(current, self._ids)
        if keep.all() and not len(new):
            return False
        added: list[int] = []

        def wordings() -> Iterator[str]:
            for passage_id, passage in self.rows.passages(new.tolist()):
                added.append(passage_id)
                yield without_link_targets(passage.wording)

        self.keywords = self.keywords.updated(keep, wordings())
        self._ids = np.concatenate([self._ids[keep], np.array(added, dtype=np.int64)])
        return True

    def _update_vectors(self) -> bool:
        held = faiss.vector_to_array(self._vectors.id_map) if self._vectors else self._ids[:0]
        gone = np.setdiff1d(held, self._ids)
        changed = bool(self._vectors and len(gone) and self._vectors.remove_ids(gone))
        for batch in batches(np.setdiff1d(self._ids, held).tolist()):
            if made := self.rows.vectors(self._embeddings_id, batch):
                matrix = np.stack([np.frombuffer(each, dtype="<f4") for each in made.values()])
                if self._vectors is None:
                    self._vectors = faiss.IndexIDMap(faiss.IndexFlatIP(matrix.shape[1]))
                self._vectors.add_with_ids(matrix, np.fromiter(made, dtype=np.int64))
                changed = True
        return changed

    def _read_cache(self) -> None:
        # Whatever is missing or damaged is built again from the rows.
        with suppress(OSError, ValueError, KeyError, EOFError, BadZipFile):
            with np.load(self._keywords_file, allow_pickle=False) as saved:
                ids, vocabulary = saved["ids"], json.loads(saved["vocabulary"].tobytes())
                parts = (saved["data"], saved["indices"], saved["indptr"])
            counts = sparse.csc_array(parts, shape=(len(ids), len(vocabulary)))
            self._ids, self.keywords = ids, KeywordIndex(counts, vocabulary)
        with suppress(OSError, RuntimeError), self._vectors_file.open("rb") as file:
            self._vectors = faiss.read_index(faiss.PyCallbackIOReader(file.read))

    def _cache_keywords(self) -> None:
        counts = self.keywords.counts
        vocabulary = np.frombuffer(json.dumps(self.keywords.vocabulary).encode(), dtype=np.uint8)
        with _replacing(self._keywords_file) as file:
            np.savez(
                file,
                ids=self._ids,
                vocabulary=vocabulary,
                data=counts.data,
                indices=counts.indices,
                indptr=counts.indptr,
            )

    def _cache_vectors(self) -> None:
        for other in self._vectors_file.parent.glob(f"{self.rows.name}.*.faiss"):
            with suppress(OSError):
                other.unlink()
        with _replacing(self._vectors_file) as file:
            faiss.write_index(self._vectors, faiss.PyCallbackIOWriter(file.write))


@contextmanager
def _replacing(path: Path) -> Iterator[IO[bytes]]:
    """Other processes see the old file or the new one, never half of it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        draft = Path(folder) / path.name
        with draft.open("wb") as file:
            yield file
        with suppress(PermissionError):  # Windows, while another process reads it.
            draft.replace(path)
