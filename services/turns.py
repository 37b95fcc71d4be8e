"""Runs a request off the script thread and records its events, so that a rerun only draws.

A conversation's turns run one at a time, in the order sent. One that has to wait is stored at once,
as a running turn that has not begun.
"""

import logging
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import ExitStack, suppress
from dataclasses import replace
from itertools import groupby

from sqlalchemy.exc import SQLAlchemyError

from services.control import Control, TurnIds, as_failure, check_stop, controlled_by
from services.errors import DeskhandError, Stopped
from services.events import Event, Failure, Progress, Text, Turn, TurnStatus, new_id
from services.memory import release_freed_memory
from services.store.conversations import Conversation
from services.store.database import Database
from services.store.turn_records import TurnRecords

Work = Callable[[str, list[Turn]], Iterable[Event]]

MAX_REQUEST_CHARACTERS = 50_000
HISTORY_TURNS = 20
SAVE_TEXT_EVERY_SECONDS = 1.0
WAIT_POLL_SECONDS = 0.2
NOT_STORED = "Put that right and open this chat again. Until then the reply is only in memory."

log = logging.getLogger(__name__)


def checked_request(text: str) -> str:
    if len(text) > MAX_REQUEST_CHARACTERS:
        raise DeskhandError(
            f"The request has {len(text):,} characters; the limit is {MAX_REQUEST_CHARACTERS:,}.",
            "Send only the part that matters.",
        )
    # PostgreSQL cannot store a NUL, which text pasted from a log can contain.
    if not (request := text.replace("\0", "").strip()):
        raise DeskhandError("The request is empty.", "Say what you need.")
    return request


class _LiveTurn:
    """A turn that this process is working on. Pages read it from memory; the store trails it."""

    def __init__(self, records: TurnRecords, conversation: Conversation, request: str) -> None:
        self.turn = Turn(request=request, status="running")
        self.control = Control(self.record, turn=TurnIds(conversation.id, self.turn.id))
        self._records = records
        self._guard = threading.Lock()
        self._started: float | None = None
        self._saved_at = time.monotonic()
        self._unsaved: list[Event] = []
        self._position = 0

    def wait(self) -> None:
        """A moment. Saving is how it learns of a Stop on another process."""
        self.control.stop.wait(WAIT_POLL_SECONDS)
        with self._guard:
            if time.monotonic() - self._saved_at > SAVE_TEXT_EVERY_SECONDS:
                self._save("running")
        check_stop()

    def begin(self) -> None:
        with self._guard:
            if self.turn.status == "waiting":
                self._save("running")
                check_stop()
            self._started, self.turn.status = time.monotonic(), "running"
            self._save("running")

    def record(self, event: Event) -> None:
        with self._guard:
            self.turn.progress = event if isinstance(event, Progress) else None
            if not isinstance(event, Progress):
                self.turn.events.append(event)
                self._unsaved.append(event)
            due = time.monotonic() - self._saved_at > SAVE_TEXT_EVERY_SECONDS
            if due or not isinstance(event, Text | Progress):
                self._save("running")

    def finish(self, status: TurnStatus, failure: Failure | None) -> None:
        with self._guard:
            if failure:
                self.turn.events.append(failure)
                self._unsaved.append(failure)
            try:
                self._save(status)
            except Exception as error:
                if (unsaved := as_failure(error)) != failure:
                    self.turn.events.append(unsaved.model_copy(update={"next_step": NOT_STORED}))
                raise
            finally:
                # If the store is away, the turn stays in memory, where it must not run for ever.
                self.turn.seconds, self.turn.status = self._seconds(self._saved_at), status

    def store_late(self) -> bool:
        """Whether the turn has ended, and the store has now taken the rest of it."""
        with self._guard, suppress(DeskhandError, SQLAlchemyError):
            if self.turn.has_ended:
                self._save(self.turn.status)
                return True
        return False

    def as_it_stands(self) -> Turn:
        seconds = self._seconds(time.monotonic())
        return replace(self.turn, events=list(self.turn.events), seconds=seconds)

    def _seconds(self, now: float) -> float:
        return self.turn.seconds or (0 if self._started is None else now - self._started)

    def _save(self, status: TurnStatus) -> None:
        batch = _with_text_joined(self._unsaved)
        self._saved_at = time.monotonic()
        seconds = self._seconds(self._saved_at)
        if not self._records.save(self.turn.id, self._position, batch, status, seconds):
            self.control.stop.set()
        self._position += len(batch)
        self._unsaved = []


def _with_text_joined(events: list[Event]) -> list[Event]:
    joined: list[Event] = []
    for is_text, run in groupby(events, lambda event: type(event) is Text):
        alike = list(run)
        joined += [Text(text=Turn(events=alike).text)] if is_text else alike
    return joined


class Turns:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._records = TurnRecords(database)
        self._live: dict[str, _LiveTurn] = {}
        self._starting = threading.Lock()
        self._process = ""
        self._presence = ExitStack()

    def start(self, conversation: Conversation, request: str, work: Work) -> Turn:
        live = _LiveTurn(self._records, conversation, checked_request(request))
        with self._starting:
            history = self.of(conversation, last=HISTORY_TURNS)
            if not self._process:
                # Others see by this lock that the process lives, and so that its turns still run.
                self._process = f"process-{new_id()}"
                self._presence.enter_context(self._database.lock(self._process))
            self._records.add(conversation, live.turn, self._process)
            if not all(turn.has_ended for turn in history):
                live.turn.status = "waiting"
            self._live[live.turn.id] = live
        threading.Thread(
            target=self._run, args=(live, work, history), name=conversation.mode, daemon=True
        ).start()
        return live.as_it_stands()

    def of(self, conversation: Conversation, *, last: int | None = None) -> list[Turn]:
        return [
            self._current(turn, process) for turn, process in self._records.load(conversation, last)
        ]

    def stop(self, turn: Turn) -> None:
        self._records.request_stop(turn.id)
        if live := self._live.get(turn.id):
            live.control.stop.set()

    def close(self) -> None:
        for live in reversed(list(self._live.values())):  # Or a waiting turn could begin.
            live.control.stop.set()
            live.store_late()
        self._presence.close()

    def _current(self, stored: Turn, process: str) -> Turn:
        if stored.status != "running":
            return stored
        if live := self._live.get(stored.id):
            if live.store_late():
                self._live.pop(stored.id, None)
            return live.as_it_stands()
        if process == self._process or self._database.is_locked(process):
            return stored if stored.has_begun else replace(stored, status="waiting")
        return replace(stored, status="interrupted")

    def _when_ended(self, history: list[Turn], live: _LiveTurn) -> list[Turn]:
        """The earlier turns in their final form, without those that were cancelled or deleted."""
        ended = []
        for earlier in history:
            turn: Turn | None = earlier
            while turn and not turn.has_ended:
                live.wait()
                stored = self._records.get(turn.id)
                turn = self._current(*stored) if stored else None
            if turn and (turn.has_begun or turn.status == "done"):
                ended.append(turn)
        return ended

    def _run(self, live: _LiveTurn, work: Work, history: list[Turn]) -> None:
        status: TurnStatus = "done"
        failure = None
        try:
            with controlled_by(live.control):
                history = self._when_ended(history, live)
                live.begin()
                for event in work(live.turn.request, history):
                    live.record(event)
                    check_stop()
        except Stopped:
            status = "stopped"
        except Exception as error:
            status, failure = "failed", as_failure(error)
        try:
            live.finish(status, failure)
        except Exception as error:
            log.error("Turn %s could not be stored: %s", live.turn.id, type(error).__name__)
        else:
            self._live.pop(live.turn.id, None)
        log.info("Turn %s %s in %.1f s", live.turn.id, status, live.as_it_stands().seconds)
        release_freed_memory()
