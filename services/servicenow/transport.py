"""HTTP to one instance: time-outs, bounded retries, and reads side by side under one cap."""

import random
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from contextvars import copy_context
from dataclasses import dataclass
from functools import partial
from http.cookiejar import DefaultCookiePolicy
from typing import Any, TypeVar

import requests
from requests.auth import AuthBase

from services.control import check_stop, stop_signal
from services.network import proxy_for, trust_system
from services.pages_first import are_pages_in_use, is_long_job, wait_for_pages
from services.servicenow import failures
from services.servicenow.auth import RenewableAuth, auth_for
from services.servicenow.errors import NotFound, OutcomeUnknown, ServiceNowError, Unavailable
from services.servicenow.failures import Json
from services.servicenow.settings import InstanceSettings

MAX_IN_FLIGHT = 4
CONNECT_SECONDS = 10

Parameters = Mapping[str, str | int]

T = TypeVar("T")
R = TypeVar("R")

# One more than may be in flight, so that no slot is idle while a reply is parsed.
_THREADS = MAX_IN_FLIGHT + 1


@dataclass(frozen=True)
class Retries:
    attempts: int = 7
    attempts_to_connect: int = 3
    first_pause: float = 0.1
    max_pause: float = 60
    """A rate limit that lasts longer than this is reported, not waited for."""


@dataclass(frozen=True)
class ApiResponse:
    result: Any
    total: int | None
    """`X-Total-Count`, which includes rows that the account cannot read."""


def open_session(settings: InstanceSettings) -> requests.Session:
    """A session with the proxy and certificate authority of the settings, and no sign-in."""
    session = requests.Session()
    session.headers.update({"Accept": "application/json", "User-Agent": "Deskhand"})
    # The instance runs requests that share a session cookie one at a time.
    session.cookies.set_policy(DefaultCookiePolicy(allowed_domains=[]))
    # So that the settings win over the environment, and `.netrc` is never used.
    session.trust_env = False
    proxy = settings.proxy.get_secret_value() if settings.proxy else proxy_for(settings.url or "")
    session.proxies = {"https": proxy} if proxy else {}
    if settings.ca_bundle:
        session.verify = str(settings.ca_bundle)
    else:
        trust_system(session)
    return session


class Transport:
    def __init__(self, settings: InstanceSettings, auth: AuthBase | None = None) -> None:
        self.retries = Retries()
        self.longest_page = 0
        """Rows in the longest reply so far. Any cap on a page's length is at least this."""
        self._url = settings.url or ""
        self._timeout = (min(CONNECT_SECONDS, settings.timeout), settings.timeout)
        self._session = open_session(settings)
        self._auth = auth or auth_for(settings, self._session)
        self._slots = threading.BoundedSemaphore(MAX_IN_FLIGHT)
        self._background_slots = threading.BoundedSemaphore(MAX_IN_FLIGHT - 1)
        self._single_slot = threading.Lock()

    def read(self, path: str, parameters: Parameters) -> ApiResponse:
        response = self._send(requests.Request("GET", self._url + path, params=parameters))
        wait_for_pages()
        total = response.headers.get("X-Total-Count", "")
        return ApiResponse(_result(response), int(total) if total.isdecimal() else None)

    def download(self, path: str) -> bytes:
        response = self._send(requests.Request("GET", self._url + path, {"Accept": "*/*"}))
        if response.status_code != 200 or failures.is_hibernating(response):
            raise failures.failure_in(response, failures.json_body(response))
        return response.content

    def write(self, method: str, path: str, parameters: Parameters, values: Json) -> Json:
        """Sent again only when the instance surely did not act on it."""
        response = self._send(
            requests.Request(method, self._url + path, params=parameters, json=values)
        )
        status = response.status_code
        try:
            result = _result(response)
        except ServiceNowError as error:
            # A new row that its creator may not read could be reported as not found.
            may_exist = method == "POST" and isinstance(error, NotFound)
            if (300 <= status < 500 and not may_exist) or failures.is_hibernating(response):
                raise
            raise _outcome_unknown(status) from error
        if not isinstance(result, dict) or "sys_id" not in result:
            raise _outcome_unknown(status)
        return result

    def _send(self, request: requests.Request) -> requests.Response:
        is_read = request.method == "GET"
        attempt, renewed = 0, False
        while True:
            attempt += 1
            is_last = attempt >= self.retries.attempts
            try:
                response = self._send_once(request)
            except _Transient as lapse:
                if is_last or (lapse.no_connection and attempt >= self.retries.attempts_to_connect):
                    raise lapse.error from None
                self._pause(attempt)
                continue
            status = response.status_code
            if status == 401 and isinstance(self._auth, RenewableAuth) and not renewed:
                self._auth.renew(response.request)
                renewed = True
                continue
            header = response.headers.get("Retry-After", "")
            asked_wait = float(header) if header.isdecimal() else 0
            may_retry = status == 429 or (is_read and status in (500, 502, 503, 504))
            if not may_retry or is_last or asked_wait > self.retries.max_pause:
                return response
            self._pause(attempt, asked_wait)

    def _send_once(self, request: requests.Request) -> requests.Response:
        prepared = None
        try:
            with self._slot():
                if request.method == "GET":
                    check_stop()
                request.auth = self._auth
                prepared = self._session.prepare_request(request)  # This may fetch a token.
                return self._session.send(prepared, timeout=self._timeout, allow_redirects=False)
        except Unavailable as error:
            raise _Transient(error, no_connection=False) from None
        except OSError as error:
            unsent = prepared is None or failures.never_left(error)
            if request.method != "GET" and not unsent:
                raise _outcome_unknown() from None
            failure = failures.connection_failure(error, self._url)
            if isinstance(error, requests.ReadTimeout):
                raise failure from None  # Asking again for as much would only wait again.
            raise _Transient(failure, no_connection=unsent) from None

    @contextmanager
    def _slot(self) -> Iterator[None]:
        """A long job leaves one free for the pages, and takes only one while they are in use."""
        with ExitStack() as held:
            if is_long_job():
                if are_pages_in_use():
                    held.enter_context(self._single_slot)
                held.enter_context(self._background_slots)
            wait_for_pages()
            held.enter_context(self._slots)
            yield

    def _pause(self, attempt: int, at_least: float = 0) -> None:
        backoff = self.retries.first_pause * 2 ** (attempt - 1) * random.uniform(0.5, 1)
        stop_signal().wait(max(at_least, backoff))
        check_stop()


class _Transient(Exception):
    def __init__(self, error: ServiceNowError, *, no_connection: bool) -> None:
        self.error = error
        self.no_connection = no_connection


def _result(response: requests.Response) -> Any:
    # A transaction that ran out of time has status 200, and broken JSON or part of the result.
    body = failures.json_body(response)
    if response.status_code >= 300 or body is None or "error" in body or "result" not in body:
        raise failures.failure_in(response, body)
    result = body["result"]
    if not all(isinstance(row, dict) for row in (result if isinstance(result, list) else [result])):
        raise failures.cut_off(response.status_code)
    return result


def _outcome_unknown(status: int | None = None) -> OutcomeUnknown:
    return OutcomeUnknown(
        "ServiceNow did not confirm the change, so it may or may not have been made.",
        "Check the record before you try again.",
        status,
    )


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
