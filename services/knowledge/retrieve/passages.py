"""One process's search index over a collection's passages, kept in step with its rows."""

import threading
from collections import Counter
from collections.abc import Callable, Container, Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np

from services.batches import batched
from services.search.embeddings import model_key
from services.search.index import SearchIndex
from services.search.keywords import Ids, KeywordIndex
from services.search.vectors import VectorIndex, unit_vectors
from services.store.passages import BATCH, Collection, Passage
from services.text.languages import ENGLISH, language_of
from services.text.tokens import without_link_targets

LANGUAGE_SAMPLE = 2000
TELLING_LENGTH = 100


class PassageIndex:
    """Shared by everyone in the process, so what it returns is not yet fit to show anyone."""

    def __init__(self, rows: Collection, embeddings_id: str, folder: Path) -> None:
        self.rows = rows
        self._index = SearchIndex(KeywordIndex.of([]), VectorIndex())
        self._embeddings_id = embeddings_id
        self._keywords_file = folder / f"{rows.name}.npz"
        self._vectors_file = folder / f"{rows.name}.{model_key(embeddings_id)}.faiss"
        self._revision: str | None = None
        self._in_bases: dict[tuple[str, ...], Ids] = {}
        self._languages: list[str] = []
        self._lock = threading.Lock()

    @property
    def keywords(self) -> KeywordIndex:
        return self._index.keywords

    def search(
        self,
        query: str,
        embed: Callable[[str], list[float]],
        k: int,
        bases: tuple[str, ...] = (),
        numbers: Container[str] | None = None,
    ) -> list[tuple[Passage, float]]:
        """The best passages by keywords and vectors together, with their fused scores."""
        self.refresh()
        among = self._among(bases) if bases else None
        if numbers is not None:
            among = np.array(self.rows.passage_ids(bases, numbers), dtype=np.int64)
        scores = self._index.search(query, lambda: unit_vectors([embed(query)]), k, among)
        found = dict(self.rows.passages(list(scores)))
        return [(found[each], score) for each, score in scores.items() if each in found]

    def languages(self) -> list[str]:
        """Those of a sample of the passages, the commonest first."""
        self.refresh()
        with self._lock:
            if not self._languages:
                ids = self.keywords.ids
                sample = ids[:: len(ids) // LANGUAGE_SAMPLE + 1]
                texts = (text for _, text in self._wordings(sample) if len(text) >= TELLING_LENGTH)
                counts = Counter(language_of(text[: 3 * TELLING_LENGTH]) for text in texts)
                self._languages = [language for language, _ in counts.most_common()] or [ENGLISH]
            return self._languages

    def refresh(self) -> None:
        """Take in what any process has written since the last look."""
        with self._lock:
            revision = self.rows.revision()
            if revision == self._revision:
                return
            old = self._index if self._revision else self._cached()
            ids = np.array(self.rows.passage_ids(), dtype=np.int64)
            self._index = SearchIndex(old.keywords.updated(ids, self._wordings), old.vectors)
            if self.keywords is not old.keywords:
                self.keywords.save(self._keywords_file)
            if self._update_vectors() and (self._index.is_embedded or not len(ids)):
                self._save_vectors()
            self._in_bases.clear()
            self._languages = []
            self._revision = revision

    def _cached(self) -> SearchIndex:
        keywords = KeywordIndex.load(self._keywords_file)
        return SearchIndex(keywords, VectorIndex.load(self._vectors_file))

    def _among(self, bases: tuple[str, ...]) -> Ids:
        with self._lock:
            if bases not in self._in_bases:
                self._in_bases[bases] = np.array(self.rows.passage_ids(bases), dtype=np.int64)
            return self._in_bases[bases]

    def _wordings(self, ids: Ids) -> Iterator[tuple[int, str]]:
        for passage_id, passage in self.rows.passages(ids.tolist()):
            yield passage_id, without_link_targets(passage.wording)

    def _update_vectors(self) -> bool:
        vectors, wanted = self._index.vectors, self.keywords.ids
        held = vectors.ids()
        gone = np.setdiff1d(held, wanted)
        if changed := bool(len(gone)):
            vectors.remove(gone)
        for batch in batched(np.setdiff1d(wanted, held).tolist(), BATCH):
            if made := self.rows.vectors(self._embeddings_id, batch):
                matrix = np.stack([np.frombuffer(each, dtype="<f4") for each in made.values()])
                vectors.add(np.fromiter(made, dtype=np.int64), matrix)
                changed = True
        return changed

    def _save_vectors(self) -> None:
        for other in self._vectors_file.parent.glob(f"{self.rows.name}.*.faiss"):
            with suppress(OSError):
                other.unlink()
        self._index.vectors.save(self._vectors_file)
