"""One loaded model serves one request at a time, in the order of arrival."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Condition

POLL_SECONDS = 0.1


class TurnQueue:
    def __init__(self) -> None:
        self._changed = Condition()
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
                    self._changed.wait(POLL_SECONDS)
            yield
        finally:
            with self._changed:
                self._tickets.remove(ticket)
                self._changed.notify_all()
