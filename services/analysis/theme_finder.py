"""One person's themes, found once for each version of a table. Nothing here is written to disk."""

import threading
import weakref
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from services.analysis.dataset import Dataset
from services.analysis.errors import PlanError
from services.analysis.themes.clustering import Themes, find_themes
from services.models.models import Models
from services.search.vectors import Vectors, unit_vectors

MAX_VECTORS = 10_000


@dataclass(frozen=True)
class _Found:
    dataset: "weakref.ref[Dataset]"
    themes: Themes
    ids: pd.Index | None


class ThemeFinder:
    def __init__(self, models: Models) -> None:
        self._models = models
        self._finding = threading.Lock()
        self._found: dict[tuple[str, str], _Found] = {}
        self._vectors: dict[str, Vectors] = {}

    def themes(self, source: str, dataset: Dataset, *, fresh: bool) -> Themes:
        """Without `fresh` nothing is computed: a page gets the last themes, by ticket."""
        key = source, dataset.choices.table
        if fresh:
            with self._finding:
                if key not in self._found or self._found[key].dataset() is not dataset:
                    themes = find_themes(dataset.frame, self.embed)
                    self._found[key] = _Found(weakref.ref(dataset), themes, _ids(dataset))
        found = self._found.get(key)
        if found and found.dataset() is dataset:
            return found.themes
        if not found or found.ids is None or (ids := _ids(dataset)) is None:
            raise PlanError("These themes are no longer in memory.", "Ask again.")
        labels = found.themes.labels.set_axis(found.ids).reindex(ids)
        return replace(found.themes, labels=labels.set_axis(dataset.frame.index))

    def embed(self, texts: Sequence[str]) -> Vectors:
        """After a sync nearly all the texts are the same, so their vectors are kept."""
        if len(self._vectors) > MAX_VECTORS:
            self._vectors = {}
        known = self._vectors
        if new := [text for text in dict.fromkeys(texts) if text not in known]:
            vectors = unit_vectors(self._models.embeddings().embed_documents(new))
            known.update(zip(new, vectors, strict=True))
        return np.stack([known[text] for text in texts])


def _ids(dataset: Dataset) -> pd.Index | None:
    field = dataset.fields.get("sys_id") or dataset.roles.get("number")
    ids = pd.Index(dataset.series(field)) if field else None
    return ids if ids is not None and ids.is_unique else None
