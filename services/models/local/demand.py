"""Who goes first: requests to the local chat model in their order, and background work last."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from services.control import check_stop, current_control

# One reply takes several calls of the model, with a look-up between them.
QUIET_SECONDS = 0.5
# On a desk that is never quiet, background work still has to get done.
MAX_PAUSE_SECONDS = 20
POLL_SECONDS = 0.05
QUEUE_POLL_SECONDS = 0.1


class RequestQueue:
    """One loaded model serves one request at a time, in the order of arrival."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._tickets: list[object] = []

    @contextmanager
    def turn(self, while_waiting: Callable[[int], None]) -> Iterator[None]:
        """`while_waiting` is told how many are ahead, and may raise to leave the queue."""
        ticket = object()
        try:
            with self._changed:
                self._tickets.append(ticket)
                while ahead := self._tickets.index(ticket):
                    while_waiting(ahead)
                    self._changed.wait(QUEUE_POLL_SECONDS)
            yield
        finally:
            with self._changed:
                self._tickets.remove(ticket)
                self._changed.notify_all()


class Demand:
    """The chat model needs every core, so background work pauses while someone waits for it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._requests = 0
        self._quiet_from = 0.0

    @contextmanager
    def request(self) -> Iterator[None]:
        with self._lock:
            self._requests += 1
        try:
            yield
        finally:
            with self._lock:
                self._requests -= 1
                self._quiet_from = time.monotonic() + QUIET_SECONDS

    def give_way(self) -> None:
        """Call between the steps of long work. Only a background job waits."""
        if not current_control().background:
            return
        limit = time.monotonic() + MAX_PAUSE_SECONDS
        while (now := time.monotonic()) < limit and (self._requests or now < self._quiet_from):
            check_stop()
            time.sleep(POLL_SECONDS)


DEMAND = Demand()
"""One for the process, as the cores are."""
