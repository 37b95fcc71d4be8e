"""Brings one person's triage up to date in three stages: words, predictors, then vectors."""

import atexit
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from services.control import BackgroundJob, check_stop, emit, stop_signal
from services.desk import Desk, Installation
from services.errors import DeskhandError
from services.events import Progress
from services.servicenow.errors import Forbidden
from services.tickets.triage import arrays
from services.tickets.triage.history import FIELDS, read_history
from services.tickets.triage.likeness import Likeness
from services.tickets.triage.predictor import Examples, Predictor
from services.tickets.triage.vectors import SharedVectors
from services.tickets.triage.wording import WORDING_FILE, Wording

TEXTS_PER_BATCH = 200
LONGEST_EMBEDDING_SECONDS = 300
"""Of one run in the background. The next takes in new incidents first, and then goes on."""
TIDY_EVERY_SECONDS = 24 * 3600


@dataclass(frozen=True)
class Learnt:
    """Replaced whole after each stage, so that a search never sees half of a change."""

    likeness: Likeness
    predictors: Mapping[str, Predictor | None]
    """By field. None where the history is too thin; absent until that is known."""


class Workshop:
    """What the learners in one process share."""

    def __init__(self, installation: Installation) -> None:
        self.vectors = SharedVectors(installation)
        # When a whole shift signs in, they train in turn and leave the other cores to the pages.
        self.training = threading.Lock()
        self.tidied_at = float("-inf")


class Learner:
    def __init__(self, desk: Desk) -> None:
        self.job = BackgroundJob("triage", self._work)
        self.learnt: Learnt | None = None
        self.version = 0
        self.ended_at = float("-inf")
        self.is_awaited = False
        self.must_sync = False
        self._desk = desk
        self._snapshot_version: str | None = None

    @property
    def _workshop(self) -> Workshop:
        return self._desk.installation.service(Workshop)

    def _work(self) -> None:
        snapshot = self._desk.snapshot
        try:
            if self.must_sync:
                self.must_sync = False
                snapshot.sync()
            snapshot.ensure_fresh()
            if (version := snapshot.version) != self._snapshot_version:
                learnt, texts = self._index_words()
                learnt = self._train(learnt, texts)
                if not len(self._embed(learnt, texts).likeness.without_vector):
                    self._snapshot_version = version
            self._tidy()
        except Forbidden:
            self.learnt = self._snapshot_version = None
            for path in (self._desk.folder / arrays.CACHE_FOLDER).glob("*.npz"):
                path.unlink(missing_ok=True)
            raise
        finally:
            self.ended_at = time.monotonic()

    def _publish(self, learnt: Learnt) -> Learnt:
        self.learnt = learnt
        self.version += 1
        return learnt

    def _index_words(self) -> tuple[Learnt, list[str]]:
        emit(Progress(label="Reading past incidents"))
        history, texts = read_history(self._desk.snapshot.frame())
        path = self._desk.folder / WORDING_FILE
        old = self.learnt.likeness.wording if self.learnt else Wording.load(path)
        wording = old.updated(history.digests, texts)
        if wording is not old:
            wording.save(path)
        likeness = Likeness.of(history, wording, self._workshop.vectors)
        return self._publish(Learnt(likeness, self.learnt.predictors if self.learnt else {})), texts

    def _train(self, learnt: Learnt, texts: Sequence[str]) -> Learnt:
        for field in FIELDS:
            path = self._desk.folder / arrays.CACHE_FOLDER / f"{field}.npz"
            examples = Examples.of(learnt.likeness.history, field)
            predictor = learnt.predictors.get(field) or Predictor.load(path)
            if predictor is None or not predictor.suits(examples):
                emit(Progress(label=f"Learning to suggest a {field}"))
                with self._workshop.training:
                    check_stop()
                    predictor = Predictor.learn(examples, texts)
                if predictor:
                    predictor.save(path)
                else:
                    path.unlink(missing_ok=True)
            learnt = replace(learnt, predictors={**learnt.predictors, field: predictor})
            self._publish(learnt)
        return learnt

    def _embed(self, learnt: Learnt, texts: Sequence[str]) -> Learnt:
        old = learnt.likeness
        newest_first = list(dict.fromkeys(texts[row] for row in old.without_vector[::-1]))
        if not (total := len(newest_first)):
            return learnt
        deadline = time.monotonic() + LONGEST_EMBEDDING_SECONDS
        # A thread that is inside the model's native code when Python ends would abort the process.
        atexit.register(self._halt)
        try:
            for done in range(0, total, TEXTS_PER_BATCH):
                check_stop()
                emit(Progress(label="Comparing past incidents by meaning", done=done, total=total))
                started = time.monotonic()
                old.vectors.add(newest_first[done : done + TEXTS_PER_BATCH])
                if not self.is_awaited and done + TEXTS_PER_BATCH < total:
                    if started > deadline:
                        break
                    stop_signal().wait(time.monotonic() - started)  # Half the time is the pages'.
        finally:
            atexit.unregister(self._halt)
        likeness = Likeness.of(old.history, old.wording, old.vectors)
        return self._publish(replace(learnt, likeness=likeness))

    def _halt(self) -> None:
        self.job.stop()
        with suppress(DeskhandError):
            self.job.wait()

    def _tidy(self) -> None:
        """A vector goes when its text is in nobody's index any more."""
        workshop = self._workshop
        if time.monotonic() - workshop.tidied_at > TIDY_EVERY_SECONDS:
            workshop.tidied_at = time.monotonic()
            indexes = self._desk.folder.parent.glob(f"*/{WORDING_FILE}")
            wanted = [saved[0] for path in indexes if (saved := arrays.load(path, "digests"))]
            workshop.vectors.tidy(np.concatenate([*wanted, np.zeros(0, dtype=np.uint64)]))
