"""Triage for one person: the installation's index and predictors, as far as they may read."""

import time
from collections.abc import Callable

import numpy as np

from services.control import BackgroundJob, check_stop, emit
from services.desk import Desk
from services.errors import DeskhandError
from services.events import Notice, Progress
from services.servicenow.errors import Forbidden
from services.tickets.triage.accuracy import accuracy_of
from services.tickets.triage.confirming import Hit, Listing, Search
from services.tickets.triage.history import FIELDS, MAX_INCIDENTS, MAX_TEXT_CHARACTERS
from services.tickets.triage.learner import Learner, TriageModel
from services.tickets.triage.results import Accuracy, SimilarIncident, Suggestion
from services.tickets.triage.similarity import best_rows
from services.tickets.triage.suggesting import guesses_for, note_on

POLL_SECONDS = 0.05
WAIT_FOR_ALL_UP_TO = 3000
"""A first request on a history of this size waits for every stage, which takes seconds."""

BY_WORDS = "Some incidents were compared by their words alone, as indexing has not finished."
OPENING_ONLY = f"Only the first {MAX_TEXT_CHARACTERS:,} characters of the text were compared."
NEWEST_ONLY = f"The newest incidents are compared, {MAX_INCIDENTS:,} at most"
STILL_READING = "Older incidents are yet to be read, and are not compared."
NOTHING_INDEXED = "No incident is indexed. Deskhand's service account may be unable to read them."
LEARNING = Progress(label="Learning from past incidents")


class Triage:
    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self._learner = desk.installation.service(Learner)
        self._reader = self._learner.source.reader_for(desk)
        self._listing = Listing(desk.servicenow)
        self._has_service_account = bool(desk.installation.indexer) and not desk.is_indexer

    def start(self, *, force: bool = False) -> None:
        """Begin reading and learning in the background, if that is due. Returns at once."""
        reader, learner = self._reader, self._learner
        if reads := (force or reader.is_due) and not reader.job.running:
            reader.job.start()
        if force or learner.is_due or (reads and not reader.has_finished):
            learner.job.start()

    def learn(self) -> None:
        """Sync, and wait for every stage, emitting `Progress`."""
        with self._learner.awaited():
            self._reader.must_ask = True
            self._run_anew(self._reader.job)
            self._run_anew(self._learner.job)
        if error := self.error:
            raise error

    @property
    def ready(self) -> bool:
        """Once true, nothing here but `learn` waits for a sync or for indexing."""
        return self._learner.learnt is not None

    @property
    def learning(self) -> bool:
        return self._reader.job.running or self._learner.job.running

    @property
    def version(self) -> int:
        """Changes when answers may."""
        return self._learner.version

    @property
    def progress(self) -> Progress | None:
        progress = self._reader.job.progress or self._learner.job.progress
        # Its counts are of what the index's account can read.
        return progress if progress is None or self._desk.is_indexer else LEARNING

    @property
    def error(self) -> DeskhandError | None:
        """Why learning last stopped short. If `ready`, the earlier stages still answer."""
        error = self._reader.job.error or self._learner.job.error
        if isinstance(error, Forbidden) and self._has_service_account:
            return DeskhandError(
                "Deskhand's service account cannot read incidents, so they are not indexed.",
                "Ask a ServiceNow admin to let it read them.",
            )
        return error

    @property
    def scope(self) -> str:
        """For people: which incidents are not compared. Empty if all are."""
        if (learnt := self._learner.learnt) is None:
            return ""
        history = learnt.index.history
        if self._has_service_account and not len(history):
            return NOTHING_INDEXED
        if history.is_partial:
            return STILL_READING
        if history.since:
            day = history.since.astimezone(self._desk.servicenow.zone)
            return f"{NEWEST_ONLY}, back to {day:%Y-%m-%d}."
        return ""

    def similar(
        self, text: str, k: int = 5, exclude: str | None = None, *, finished: bool | None = None
    ) -> list[SimilarIncident]:
        """Up to `k`, best first. `exclude` is the number or sys_id of the text's own incident.

        `finished` looks only among those that are, or are not, finished, and were at the last sync.
        """
        index = self._learnt().index
        search = Search(self._desk, self._listing, index, text, exclude)
        is_long = len(" ".join(text.split())) > MAX_TEXT_CHARACTERS
        for notice in (self.scope, BY_WORDS * bool(index.unembedded), OPENING_ONLY * is_long):
            if notice:
                emit(Notice(text=notice))

        def is_wanted(hit: Hit) -> bool:
            return finished is None or (hit.shows_state and hit.incident.is_open != finished)

        scores = search.scores
        if finished is not None:
            scores = np.where(index.history.finished == finished, scores, 0)
        return [hit.incident for hit in search.best(best_rows(scores), k, is_wanted)]

    def suggest(self, text: str, exclude: str | None = None) -> Suggestion:
        """A group and a category, each only if resembling incidents that are readable have it."""
        learnt = self._learnt()
        search = Search(self._desk, self._listing, learnt.index, text, exclude)
        guesses = guesses_for(learnt, search)
        note = note_on(learnt, guesses, text, with_counts=self._desk.is_indexer)
        return Suggestion(
            guesses.get("group"), guesses.get("category"), f"{note} {self.scope}".strip()
        )

    def accuracy(self) -> list[Accuracy]:
        """The back-test of each field."""
        learnt = self._learnt()
        return [accuracy_of(self._desk, learnt, field) for field in FIELDS]

    def _learnt(self) -> TriageModel:
        learner = self._learner
        if learnt := learner.learnt:
            self.start()
            return learnt
        self.start(force=True)
        with learner.awaited():
            self._wait_while(lambda: self.learning and not _is_large(learner.learnt))
        if learner.learnt is None:
            raise self.error or DeskhandError("Indexing the incidents was stopped.", "Try again.")
        return learner.learnt

    def _run_anew(self, job: BackgroundJob) -> None:
        self._wait_while(lambda: job.running)  # That run may have begun before a change.
        job.start()
        self._wait_while(lambda: job.running)

    def _wait_while(self, condition: Callable[[], bool]) -> None:
        while condition():
            check_stop()
            if progress := self.progress:
                emit(progress)
            with self._reader.job.awaited(), self._learner.job.awaited():
                time.sleep(POLL_SECONDS)


def _is_large(learnt: TriageModel | None) -> bool:
    return learnt is not None and len(learnt.index.history) > WAIT_FOR_ALL_UP_TO
