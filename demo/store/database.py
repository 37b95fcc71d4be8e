"""Connections to the demo's SQLite file, which several threads and processes may share."""

import re
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from zoneinfo import ZoneInfo

from demo import times

_BUSY_SECONDS = 60
_MAPPED_BYTES = 1 << 28
_TAG = re.compile(r"<[^<>]*>")


def connect(path: Path) -> sqlite3.Connection:
    connection = sqlite3.connect(path, _BUSY_SECONDS, isolation_level=None, check_same_thread=False)
    connection.execute("PRAGMA synchronous = NORMAL")
    connection.execute(f"PRAGMA mmap_size = {_MAPPED_BYTES}")
    connection.create_function("without_tags", 1, lambda text: _TAG.sub(" ", text))
    connection.create_function("local_time", 2, _local_time)
    return connection


def _local_time(value: str, zone: str) -> str | None:
    try:
        return times.parse(value).astimezone(ZoneInfo(zone)).isoformat(" ")[:19]
    except ValueError:
        return None


@contextmanager
def transaction(connection: sqlite3.Connection) -> Iterator[None]:
    """Take the write lock first, so that what is read inside stays true until the commit."""
    connection.execute("BEGIN IMMEDIATE")
    with connection:
        yield


class Pool:
    """Lends connections. While closed it keeps none, so that the file can be copied or deleted."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._idle: list[sqlite3.Connection] = []
        self._lock = threading.Lock()
        self._open = False

    def open(self) -> None:
        self._open = True

    def close(self) -> None:
        with self._lock:
            self._open = False
            while self._idle:
                self._idle.pop().close()

    @contextmanager
    def connection(self) -> Iterator[sqlite3.Connection]:
        with self._lock:
            connection = self._idle.pop() if self._idle else connect(self._path)
        try:
            yield connection
        finally:
            with self._lock:
                if self._open:
                    self._idle.append(connection)
                else:
                    connection.close()
