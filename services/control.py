"""How work at any depth reports progress and learns of Stop, with no argument passed down.

The control travels in a context variable. A thread of your own must be started inside
`contextvars.copy_context().run` to see it, as LangGraph's threads are.
"""

import atexit
import logging
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

from services.disk import disk_error
from services.errors import DeskhandError, Stopped
from services.events import Event, Failure, Progress
from services.memory import release_freed_memory

HALT_SECONDS = 2

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class TurnIds:
    conversation_id: str
    turn_id: str


@dataclass(frozen=True)
class Control:
    on_event: Callable[[Event], None] = lambda event: None
    stop: threading.Event = field(default_factory=threading.Event)
    turn: TurnIds | None = None
    background: bool = False
    started: float = field(default_factory=time.monotonic)
    waiters: set[int] = field(default_factory=set)
    """The threads that are waiting for this job."""


_current: ContextVar[Control | None] = ContextVar("control", default=None)


@contextmanager
def controlled_by(control: Control) -> Iterator[None]:
    token = _current.set(control)
    try:
        yield
    finally:
        _current.reset(token)


def current_control() -> Control:
    return _current.get() or Control()


def emit(event: Event) -> None:
    current_control().on_event(event)


def stop_signal() -> threading.Event:
    return current_control().stop


def check_stop() -> None:
    if stop_signal().is_set():
        raise Stopped


def current_turn() -> TurnIds | None:
    """The stored turn being worked on. None on the command line, which stores no conversation."""
    return current_control().turn


def as_failure(error: Exception) -> Failure:
    """What to tell the user. An unforeseen error is logged with its frames."""
    if told := error if isinstance(error, DeskhandError) else disk_error(error):
        return Failure(cause=told.cause, next_step=told.next_step)
    name = type(error).__name__
    # The error's own message stays out of the log, because it may quote a ticket or a secret.
    log.error("Unforeseen %s\n%s", name, "".join(traceback.format_tb(error.__traceback__)))
    return Failure(
        cause=f"Deskhand met an error that it did not expect ({name}).",
        next_step="Try again. If it comes back, report it with deskhand.log from the home folder.",
    )


class BackgroundJob:
    """Work that outlives a page run, such as a sync. It can be started again once it has ended."""

    def __init__(self, name: str, work: Callable[[], object]) -> None:
        self.name = name
        self.progress: Progress | None = None
        self.error: DeskhandError | None = None
        self._work = work
        self._starting = threading.Lock()
        self._waiters: set[int] = set()
        self._control = Control()
        self._thread: threading.Thread | None = None

    @property
    def running(self) -> bool:
        return self._thread is not None and self._thread.is_alive()

    def start(self) -> None:
        with self._starting:
            if not self.running:
                self.error = None
                self._control = Control(self._note, background=True, waiters=self._waiters)
                self._thread = threading.Thread(target=self._run, name=self.name, daemon=True)
                atexit.register(self._halt)
                self._thread.start()

    def stop(self) -> None:
        self._control.stop.set()

    def wait(self) -> None:
        """Pass the job's progress on until it ends, then raise its error, if any."""
        with self.awaited():
            while self._thread is not None and self._thread.is_alive():
                check_stop()
                if progress := self.progress:
                    emit(progress)
                self._thread.join(0.2)
        if self.error:
            raise self.error

    @contextmanager
    def awaited(self) -> Iterator[None]:
        self._waiters.add(threading.get_ident())
        try:
            yield
        finally:
            self._waiters.discard(threading.get_ident())

    def _halt(self) -> None:
        """Python aborts if it ends while a thread is in a model's runtime or tokenizer."""
        self.stop()
        if self._thread:
            self._thread.join(HALT_SECONDS)

    def _note(self, event: Event) -> None:
        if isinstance(event, Progress):
            self.progress = event

    def _run(self) -> None:
        try:
            with controlled_by(self._control):
                self._work()
        except Stopped:
            pass
        except DeskhandError as error:
            self.error = error
        except Exception as error:
            failure = as_failure(error)
            self.error = DeskhandError(failure.cause, failure.next_step)
        finally:
            self.progress = None
            atexit.unregister(self._halt)
            release_freed_memory()
