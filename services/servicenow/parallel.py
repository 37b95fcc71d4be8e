"""Runs reads side by side. The transport's cap on requests in flight still holds."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import copy_context
from functools import partial
from typing import TypeVar

from services.servicenow.transport import MAX_IN_FLIGHT

T = TypeVar("T")
R = TypeVar("R")

# One more than may be in flight, so that the line is not idle while a reply is parsed.
_THREADS = MAX_IN_FLIGHT + 1


class Workers:
    def __init__(self, pool: ThreadPoolExecutor) -> None:
        self._pool = pool

    def start(self, work: Callable[[], R]) -> Future[R]:
        """The work sees the caller's Stop signal and reports progress to the same place."""
        return self._pool.submit(copy_context().run, work)


@contextmanager
def workers() -> Iterator[Workers]:
    pool = ThreadPoolExecutor(_THREADS, thread_name_prefix="servicenow")
    try:
        yield Workers(pool)
    finally:
        pool.shutdown(cancel_futures=True)


def in_parallel(work: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """Results in the order of the items. After an error, work not yet begun is dropped."""
    with workers() as pool:
        for future in [pool.start(partial(work, item)) for item in items]:
            yield future.result()
