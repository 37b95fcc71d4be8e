"""How similar a text is to each incident of the history."""

import re
import threading
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial

import numpy as np
from cachetools import LRUCache

from services.control import check_stop, emit
from services.events import Progress
from services.models.models import Models
from services.pages_first import giving_way
from services.search.embeddings import EmbeddingCache
from services.search.index import SearchIndex
from services.search.keywords import Ids, KeywordIndex, Rows, Scores
from services.search.vectors import unit_vectors
from services.text.tokens import terms
from services.tickets.triage.history import History

MIN_SIMILARITY = 0.18
"""Below this, two texts have next to nothing in common."""
LIKELY_DUPLICATE = 0.6
# The opening words stand for the title, which a pasted request does not set apart.
OPENING_WORDS = 12
OPENING_REPEATS = 2
REPORT_EVERY = 2000
KEPT_SCORES = 16

_CAMEL_CASE_WORD = re.compile(r"\b(?=\w*[a-z][A-Z])\w+")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")


class IncidentIndex:
    """Threads may share it."""

    def __init__(
        self, history: History, keywords: KeywordIndex, embeddings: EmbeddingCache
    ) -> None:
        self.history = history
        self.keywords = keywords
        self.unembedded = embeddings.missing(history.digests)
        """The rows of the history that had no vector when this was made."""
        self.has_vectors = len(self.unembedded) < len(history)
        self._embeddings = embeddings
        self._index = SearchIndex(keywords, embeddings.index)
        self._keyword_rows = keywords.rows_of(history.digests)
        # A page asks for a suggestion and then for similar incidents, with the same text.
        self._scored: LRUCache[str, Scores] = LRUCache(KEPT_SCORES)
        self._scoring = threading.Lock()
        keywords.cosines("")  # The first call weighs every text, and no page should wait for it.

    def similarities(self, text: str) -> Scores:
        """From 0 to 1, for each row of the history."""
        with self._scoring:
            scores = self._scored.get(text)
        if scores is None:
            scores = self._index.similarities(
                _boosted(text), partial(self._embeddings.vector_of, text)
            )
            with self._scoring:
                self._scored[text] = scores
        return scores[self._keyword_rows]


def similarities_to(text: str, others: Sequence[str], models: Models | None) -> Scores:
    """As the index would score texts that it lacks, but with all words weighing the same."""
    from sklearn.feature_extraction.text import TfidfVectorizer

    by_words = np.zeros(len(others))
    with suppress(ValueError):  # None of them has a word.
        vectorizer = TfidfVectorizer(analyzer=terms, use_idf=False, sublinear_tf=True)
        weights = vectorizer.fit_transform(map(_boosted, [text, *others]))
        by_words = (weights[1:] @ weights[0].T).toarray().ravel()
    by_meaning = np.sqrt(by_words)
    if models and (written := [at for at, each in enumerate(others) if each]):
        texts = [text, *(others[at] for at in written)]
        vectors = unit_vectors(models.embeddings().embed_documents(texts))
        by_meaning[written] = vectors[1:] @ vectors[0]
    return np.asarray(np.clip((by_words + by_meaning) / 2, 0, 1), dtype=np.float32)


def updated_keywords(keywords: KeywordIndex, digests: Ids, texts: Sequence[str]) -> KeywordIndex:
    """One entry for each distinct text. `keywords` itself, if nothing has changed."""

    def read(new: Ids) -> Iterator[tuple[int, str]]:
        by_digest = dict(zip(digests.tolist(), texts, strict=True))
        for done, digest in enumerate(giving_way(new.tolist())):
            if done % REPORT_EVERY == 0:
                check_stop()
                emit(Progress(label="Indexing past incidents", done=done, total=len(new)))
            yield digest, _boosted(by_digest[digest])

    return keywords.updated(digests, read)


def best_rows(scores: Scores, count: int | None = None) -> Rows:
    """Of those that resemble the text; among equals, the newest first."""
    rows = np.flatnonzero(scores >= MIN_SIMILARITY)[::-1]
    return rows[np.argsort(-scores[rows], kind="stable")[:count]]


def _boosted(text: str) -> str:
    opening = " ".join(text.split(maxsplit=OPENING_WORDS)[:OPENING_WORDS])
    return " ".join([_with_parts(text), *[_with_parts(opening)] * OPENING_REPEATS])


def _with_parts(text: str) -> str:
    """So that `SharePoint` meets `share point`, and `SocketTimeoutException` meets `timeout`."""
    return " ".join([text, *(_HUMP.sub(" ", word) for word in _CAMEL_CASE_WORD.findall(text))])
