"""Brings the installation's triage up to date in three stages: words, predictors, then vectors."""

import atexit
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace

import numpy as np
from filelock import FileLock

from services.control import BackgroundJob, check_stop, emit, stop_signal
from services.desk import SHARED_FOLDER, Installation
from services.disk import writing_to
from services.errors import DeskhandError
from services.events import Progress
from services.search.cache import load_arrays
from services.search.embeddings import EmbeddingCache
from services.search.keywords import KeywordIndex
from services.tickets.triage.history import FIELDS, MAX_INCIDENTS, read_history
from services.tickets.triage.predictor import Examples, Predictor
from services.tickets.triage.similarity import IncidentIndex, updated_keywords
from services.tickets.triage.sources import open_source

CACHE_FOLDER = "triage-1"
"""In the installation's folder, and for the vectors in the home folder."""
KEYWORDS_FILE = f"{CACHE_FOLDER}/wording.npz"
LOOK_AGAIN_SECONDS = 60
FIRST_ROWS = 1000
GROWTH = 4
"""While incidents arrive, they are indexed again each time that there are so many times more."""
MIN_POLL_SECONDS, MAX_POLL_SECONDS = 0.01, 1.0
TEXTS_PER_BATCH = 200
MAX_EMBEDDING_SECONDS = 300
"""Of one run in the background. The next takes in new incidents first, and then goes on."""
PRUNE_EVERY_SECONDS = 24 * 3600


@dataclass(frozen=True)
class TriageModel:
    """Replaced whole after each stage, so that a search never sees half of a change."""

    index: IncidentIndex
    predictors: Mapping[str, Predictor | None]
    """By field. None where the history is too thin; absent until that is known."""


class Learner:
    """One for a process. Processes on one home folder take up each other's files."""

    def __init__(self, installation: Installation) -> None:
        self.job = BackgroundJob("triage", self._work)
        self.learnt: TriageModel | None = None
        self.version = 0
        self.embeddings = EmbeddingCache(installation.models, installation.home / CACHE_FOLDER)
        self._installation = installation
        self.source = open_source(installation)
        self._folder = installation.folder / CACHE_FOLDER
        self._guard = threading.Lock()
        self._waiting = 0
        self._ended_at = self._pruned_at = float("-inf")
        self._rows_indexed = 0
        self._source_version = ""
        """Of the rows that every stage has taken in."""

    @property
    def is_due(self) -> bool:
        return time.monotonic() - self._ended_at > LOOK_AGAIN_SECONDS

    @contextmanager
    def awaited(self) -> Iterator[None]:
        """While someone waits, it works at full speed."""
        with self._guard:
            self._waiting += 1
        try:
            yield
        finally:
            with self._guard:
                self._waiting -= 1

    def _work(self) -> None:
        try:
            self._follow_reading()
            if not (version := self.source.version):
                self._forget()
            elif version != self._source_version:
                learnt = self._embed(*self._index_and_train())
                self._source_version = "" if learnt.index.unembedded else version
            # Before a reading has ended, a text that the index lacks may be yet to come.
            is_whole = version and any(each.has_finished for each in self.source.readers)
            if is_whole and time.monotonic() - self._pruned_at > PRUNE_EVERY_SECONDS:
                self._prune()
        finally:
            self._ended_at = time.monotonic()

    def _follow_reading(self) -> None:
        """Until it ends, or has brought all that is indexed and there are vectors to make."""
        pause = MIN_POLL_SECONDS
        while any(each.job.running for each in self.source.readers):
            if self._rows_indexed < MAX_INCIDENTS:
                enough = min(max(GROWTH * self._rows_indexed, FIRST_ROWS), MAX_INCIDENTS)
                if self.source.row_count >= enough:
                    self._index_and_train()
            elif self.learnt and self.learnt.index.unembedded:
                return
            check_stop()
            time.sleep(pause := min(1.2 * pause, MAX_POLL_SECONDS))

    def _forget(self) -> None:
        """There is no copy, as when the account has lost the table, so there is no index."""
        self.learnt, self._source_version, self._rows_indexed = None, "", 0
        for path in self._folder.glob("*.npz"):
            path.unlink(missing_ok=True)

    def _publish(self, learnt: TriageModel) -> TriageModel:
        self.learnt = learnt
        self.version += 1
        return learnt

    def _index_and_train(self) -> tuple[TriageModel, list[str]]:
        emit(Progress(label="Reading past incidents"))
        self._rows_indexed = self.source.row_count
        history, texts = read_history(self.source.incidents())
        path = self._installation.folder / KEYWORDS_FILE
        old = self.learnt.index.keywords if self.learnt else KeywordIndex.load(path)
        keywords = updated_keywords(old, history.digests, texts)
        if keywords is not old:
            keywords.save(path)
        index = IncidentIndex(history, keywords, self.embeddings)
        learnt = self._publish(TriageModel(index, self.learnt.predictors if self.learnt else {}))
        for field in FIELDS:
            examples = Examples.of(history, field)
            predictor = learnt.predictors.get(field)
            if predictor is None or not predictor.suits(examples):
                predictor = self._trained(field, examples, texts)
            predictors = {**learnt.predictors, field: predictor}
            learnt = self._publish(replace(learnt, predictors=predictors))
        return learnt, texts

    def _trained(self, field: str, examples: Examples, texts: Sequence[str]) -> Predictor | None:
        emit(Progress(label=f"Learning to suggest a {field}"))
        path = self._folder / f"{field}.npz"
        with writing_to(self._folder):
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            held = FileLock(self._folder / "training.lock").acquire()
        with held:
            if (saved := Predictor.load(path)) and saved.suits(examples):
                return saved
            check_stop()
            if predictor := Predictor.learn(examples, texts):
                predictor.save(path)
            else:
                path.unlink(missing_ok=True)
            return predictor

    def _embed(self, learnt: TriageModel, texts: Sequence[str]) -> TriageModel:
        old = learnt.index
        newest_first = list(dict.fromkeys(texts[row] for row in old.unembedded[::-1]))
        if not (total := len(newest_first)):
            return learnt
        deadline = time.monotonic() + MAX_EMBEDDING_SECONDS
        # A thread that is inside the model's native code when Python ends would abort the process.
        atexit.register(self._halt)
        try:
            for done in range(0, total, TEXTS_PER_BATCH):
                check_stop()
                emit(Progress(label="Comparing past incidents by meaning", done=done, total=total))
                started = time.monotonic()
                self.embeddings.add(newest_first[done : done + TEXTS_PER_BATCH])
                if not self._waiting and done + TEXTS_PER_BATCH < total:
                    if started > deadline:
                        break
                    stop_signal().wait(time.monotonic() - started)  # Half the time is the pages'.
        finally:
            atexit.unregister(self._halt)
        index = IncidentIndex(old.history, old.keywords, self.embeddings)
        return self._publish(replace(learnt, index=index))

    def _prune(self) -> None:
        """A vector goes when its text is in no index any more."""
        self._pruned_at, home = time.monotonic(), self._installation.home
        indexes = (home / SHARED_FOLDER).glob(f"*/{KEYWORDS_FILE}")
        saved = [found[0] for path in indexes if (found := load_arrays(path, "ids"))]
        wanted = np.concatenate([*saved, np.zeros(0, dtype=np.int64)])
        self.embeddings.prune(wanted)
        if len(self.embeddings.index) > 1.25 * len(wanted):  # A cache's memory only ever grows.
            self.embeddings = EmbeddingCache(self._installation.models, home / CACHE_FOLDER)

    def _halt(self) -> None:
        self.job.stop()
        with suppress(DeskhandError):
            self.job.wait()
