"""What the instance was asked, for tests and benchmarks to assert on."""

import json
import threading
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from demo.web.messages import Request

KEPT_REQUESTS = 2000
KEPT_BODY_BYTES = 64 * 1024


@dataclass
class Exchange:
    """One request. `status` is 0 until there is a reply, and stays 0 if that is lost."""

    method: str
    path: str
    params: Mapping[str, str]
    headers: Mapping[str, str] = field(repr=False)
    body: bytes = field(repr=False)
    user: str = ""
    status: int = 0
    rows: int = 0

    @property
    def query(self) -> str:
        return self.params.get("sysparm_query", "")

    def json(self) -> Any:
        return json.loads(self.body)


class Traffic:
    """The latest requests, oldest first, and totals since the last `clear`."""

    def __init__(self) -> None:
        self.total = 0
        self.peak_in_flight = 0
        self._in_flight = 0
        self._kept: deque[Exchange] = deque(maxlen=KEPT_REQUESTS)
        self._lock = threading.Lock()

    def requests(self, method: str = "", path: str = "") -> list[Exchange]:
        """Those with this method, whose path contains `path`."""
        with self._lock:
            return [
                seen for seen in self._kept if method in ("", seen.method) and path in seen.path
            ]

    def writes(self) -> list[Exchange]:
        return [seen for seen in self.requests(path="/api/") if seen.method != "GET"]

    def clear(self) -> None:
        with self._lock:
            self._kept.clear()
            self.total = 0
            self.peak_in_flight = self._in_flight

    @contextmanager
    def watch(self, request: Request) -> Iterator[Exchange]:
        body = request.body[:KEPT_BODY_BYTES]
        exchange = Exchange(request.method, request.path, request.params, request.headers, body)
        with self._lock:
            self._kept.append(exchange)
            self.total += 1
            self._in_flight += 1
            self.peak_in_flight = max(self.peak_in_flight, self._in_flight)
        try:
            yield exchange
        finally:
            with self._lock:
                self._in_flight -= 1
