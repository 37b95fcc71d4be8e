"""The ways in which real instances fail, for tests to switch on."""

import random
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum, auto

from demo.web.messages import ApiError, Request, Response, json_response, notice_page, redirect

_TIME_OUT = ApiError(
    200,
    "Transaction cancelled: maximum execution time exceeded",
    "Transaction cancelled: maximum execution time exceeded Check logs for error trace",
)


class Fault(StrEnum):
    RATE_LIMIT = auto()  # 429 with Retry-After
    SERVER_ERROR = auto()  # 5xx; nothing is written
    CUT_OFF = auto()  # a list times out: status 200, and the JSON stops midway
    PARTIAL_RESULT = auto()  # a list times out: status 200, some rows, a bare string and `error`
    HIBERNATION = auto()  # status 200 with an HTML page
    SSO_REDIRECT = auto()  # 302 to the login page
    LOST_REPLY = auto()  # a write is stored, then the connection closes
    LOST_REQUEST = auto()  # the connection closes, and nothing is written


@dataclass
class _Rule:
    fault: Fault
    times: int | None
    after: int
    probability: float
    method: str
    path: str
    status: int
    retry_after: int

    def covers(self, request: Request) -> bool:
        if self.times == 0 or self.method not in ("", request.method):
            return False
        if self.fault is Fault.HIBERNATION:
            return self.path in request.path
        if self.fault is Fault.LOST_REPLY and request.method == "GET":
            return False
        return (self.path or "/api/") in request.path


class Faults:
    """Latencies are in seconds. A list of more than `max_rows` rows always times out.

    `before_request` is called with each API request before it is served, so that a test can
    change rows in the middle of a read. `fired` counts the faults that struck.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self.clear()

    def clear(self) -> None:
        self.request_latency = 0.0
        self.row_latency = 0.0
        self.max_rows: int | None = None
        self.before_request: Callable[[Request], object] | None = None
        self.fired = dict.fromkeys(Fault, 0)
        self._rules: list[_Rule] = []
        self.seed(0)

    def seed(self, seed: int) -> None:
        self._random = random.Random(seed)

    def add(
        self,
        fault: Fault | str,
        times: int | None = None,
        *,
        after: int = 0,
        probability: float = 1.0,
        method: str = "",
        path: str = "",
        status: int = 503,
        retry_after: int = 0,
    ) -> None:
        """Strike `times` requests (None: until `clear`), once `after` of them have been spared.

        A request counts if it has `method`, its path contains `path` (by default, the REST API)
        and the fault can happen to it. `status` is for SERVER_ERROR.
        """
        rule = _Rule(Fault(fault), times, after, probability, method, path, status, retry_after)
        with self._lock:
            self._rules.append(rule)

    def around(
        self, request: Request, serve: Callable[[], Response], wait: Callable[[float], bool]
    ) -> Response | None:
        """Serve a request, or fail to. None stands for a connection closed without a reply.

        `wait` sleeps, and returns True if the server was stopped meanwhile.
        """
        if request.path.startswith("/api/"):
            if wait(self.request_latency):
                return None
            if self.before_request:
                self.before_request(request)
        time_outs = {Fault.CUT_OFF, Fault.PARTIAL_RESULT}
        rule = self._draw(request, set(Fault) - time_outs)
        if rule and rule.fault is not Fault.LOST_REPLY:
            return _refusal(rule, request)
        response = serve()
        if rule:
            return None
        if response.records is not None:
            wait(self.row_latency * len(response.records))
            rule = self._draw(request, time_outs)
            if rule or (self.max_rows is not None and len(response.records) > self.max_rows):
                _time_out(response, partial=rule is not None and rule.fault is Fault.PARTIAL_RESULT)
        return response

    def _draw(self, request: Request, possible: set[Fault]) -> _Rule | None:
        with self._lock:
            for rule in self._rules:
                if rule.fault not in possible or not rule.covers(request):
                    continue
                if rule.after:
                    rule.after -= 1
                elif self._random.random() < rule.probability:
                    rule.times = None if rule.times is None else rule.times - 1
                    self.fired[rule.fault] += 1
                    return rule
        return None


def _refusal(rule: _Rule, request: Request) -> Response | None:
    match rule.fault:
        case Fault.RATE_LIMIT:
            detail = "Rate limit of 1000 requests per hour for Table API exceeded"
            response = ApiError(429, "Rate limit exceeded", detail).response()
            response.headers |= {
                "Retry-After": str(rule.retry_after),
                "X-RateLimit-Limit": "1000",
                "X-RateLimit-Reset": str(int(time.time()) + rule.retry_after),
                "X-RateLimit-Rule": "0" * 32,
            }
            return response
        case Fault.SERVER_ERROR if rule.status == 500:
            return ApiError(500, "Internal server error").response()
        case Fault.SERVER_ERROR:
            return notice_page(rule.status, "Service Unavailable")
        case Fault.HIBERNATION:
            return notice_page(200, "Instance Hibernating page")
        case Fault.SSO_REDIRECT:
            return redirect(f"{request.base_url}/login.do")
    return None


def _time_out(response: Response, partial: bool) -> None:
    records = response.records or []
    if partial:
        result = [*records[: len(records) // 2], ""]
        response.body = json_response({"result": result, **_TIME_OUT.envelope}).body
    else:
        response.body = response.body[: len(response.body) // 2]
