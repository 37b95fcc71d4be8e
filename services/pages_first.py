"""Background work gives way to the pages, as they share the interpreter and the cores.

All of it pauses while a page is drawn. A long job also rests for most of each second while someone
is clicking, since a step that is under way cannot be paused.
"""

import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from services.control import current_control, stop_signal

T = TypeVar("T")

MAX_PAUSE_SECONDS = 1.0
"""A page that takes longer may be waiting for that very work."""
LONG_JOB_SECONDS = 3.0
IN_USE_SECONDS = 5.0
WORKING_SHARE = 0.25

_changed = threading.Condition()
_deadlines: dict[object, float] = {}
_last_drawn = float("-inf")


@contextmanager
def drawing_page() -> Iterator[None]:
    global _last_drawn
    with _changed:
        _last_drawn = time.monotonic()
        _deadlines[run := object()] = _last_drawn + MAX_PAUSE_SECONDS
    try:
        yield
    finally:
        with _changed:
            del _deadlines[run]
            _changed.notify_all()


def is_long_job() -> bool:
    """One that somebody waits for is as urgent as a page."""
    control = current_control()
    is_long = time.monotonic() - control.started > LONG_JOB_SECONDS
    return control.background and is_long and not control.waiters


def are_pages_in_use() -> bool:
    return time.monotonic() - _last_drawn < IN_USE_SECONDS


def wait_for_pages() -> None:
    """Call between the steps of long work. Only a background job waits."""
    if are_pages_in_use() and is_long_job() and (past := time.monotonic() % 1) > WORKING_SHARE:
        stop_signal().wait(1 - past)
    if _deadlines and current_control().background:
        with _changed:
            drawing = set(_deadlines)  # Not for later ones, or a busy desk would never sync.
            left = max(_deadlines.values(), default=0) - time.monotonic()
            _changed.wait_for(lambda: drawing.isdisjoint(_deadlines), max(left, 0))


def giving_way(items: Iterable[T]) -> Iterator[T]:
    for item in items:
        wait_for_pages()
        yield item
