"""Run a blocking producer on its own thread, so that Stop works while it is silent."""

import threading
from collections.abc import Callable, Generator
from concurrent.futures import Future
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Generic, TypeVar

from services.control import check_stop

T = TypeVar("T")
POLL_SECONDS = 0.05


class Outlet(Generic[T]):
    """The producer's end of a relay."""

    def __init__(self) -> None:
        self.items: SimpleQueue[T | None] = SimpleQueue()
        self.abandoned = threading.Event()

    def send(self, item: T) -> None:
        self.items.put(item)


def relay(produce: Callable[[Outlet[T]], None], *, daemon: bool) -> Generator[T, None, None]:
    """Yield what `produce` sends, and raise what it raises.

    The producer should return soon after `abandoned` is set. Its thread has a fresh context,
    so LangChain's callbacks see only the outer model's tokens.
    """
    outlet: Outlet[T] = Outlet()
    outcome: Future[None] = Future()

    def run() -> None:
        try:
            produce(outlet)
            outcome.set_result(None)
        except BaseException as error:
            outcome.set_exception(error)
        outlet.items.put(None)

    check_stop()
    threading.Thread(target=run, name="model-reply", daemon=daemon).start()
    try:
        while True:
            check_stop()
            with suppress(Empty):
                if (item := outlet.items.get(timeout=POLL_SECONDS)) is None:
                    return outcome.result()
                yield item
    finally:
        outlet.abandoned.set()
