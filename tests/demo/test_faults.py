import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import requests

from demo.faults import Fault


def test_a_counted_fault_spares_some_requests_then_strikes_then_ends(instance, api):
    instance.faults.add(Fault.RATE_LIMIT, 2, after=1, retry_after=7)
    replies = [api.get("table/incident") for _ in range(4)]
    assert [reply.status_code for reply in replies] == [200, 429, 429, 200]
    assert replies[1].headers["Retry-After"] == "7"
    assert [seen.status for seen in instance.traffic.requests()] == [200, 429, 429, 200]


def test_the_same_seed_gives_the_same_faults(instance, api):
    def statuses():
        instance.faults.clear()
        instance.faults.seed(3)
        instance.faults.add(Fault.SERVER_ERROR, probability=0.5, status=502)
        return [api.get("table/incident").status_code for _ in range(10)]

    first = statuses()
    assert set(first) == {200, 502}
    assert statuses() == first


def test_both_forms_of_time_out_have_status_200(instance, api):
    instance.insert("incident", [{}] * 4)
    instance.faults.add(Fault.CUT_OFF, 1)
    instance.faults.add(Fault.PARTIAL_RESULT, 1)
    cut, partial = api.get("table/incident"), api.get("table/incident")
    assert cut.status_code == partial.status_code == 200
    with pytest.raises(requests.JSONDecodeError):
        cut.json()
    assert [type(row) for row in partial.json()["result"]] == [dict, dict, str]
    assert "maximum execution time exceeded" in partial.json()["error"]["message"]


def test_only_pages_that_are_too_large_time_out(instance, api):
    instance.insert("incident", [{}] * 4)
    instance.faults.max_rows = 2
    assert len(api.titles(limit=2)) == 2
    with pytest.raises(requests.JSONDecodeError):
        api.titles(limit=3)


def test_hibernation_and_sso_answer_with_pages(instance, api):
    instance.faults.add(Fault.HIBERNATION, 1)
    instance.faults.add(Fault.SSO_REDIRECT, 1)
    asleep, redirected = api.get("table/incident"), api.get("table/incident")
    assert asleep.status_code == 200
    assert "<title>Instance Hibernating page</title>" in asleep.text
    assert redirected.headers["Location"] == f"{instance.url}/login.do"


@pytest.mark.parametrize(("fault", "stored"), [(Fault.LOST_REPLY, 1), (Fault.LOST_REQUEST, 0)])
def test_a_dropped_connection_may_or_may_not_have_written(instance, api, fault, stored):
    instance.faults.add(fault, 1)
    with pytest.raises(requests.ConnectionError):
        api.create(short_description="once")
    assert len(api.titles()) == stored
    assert [seen.json() for seen in instance.traffic.writes()] == [{"short_description": "once"}]


def test_the_peak_of_requests_in_flight_is_counted(instance, api):
    together = threading.Barrier(3)
    instance.faults.before_request = lambda request: together.wait(10)
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(api.get, ["table/incident"] * 6))
    assert (instance.traffic.peak_in_flight, instance.traffic.total) == (3, 6)


def test_requests_that_share_a_session_cookie_take_turns(instance, api):
    cookies = api.get("table/incident").cookies
    together, met = threading.Barrier(2), []

    def meet(request):
        try:
            met.append(together.wait(0.2))
        except threading.BrokenBarrierError:
            met.append(None)

    def read(_):
        requests.get(f"{instance.url}/api/now/table/incident", auth=api.auth, cookies=cookies)

    instance.faults.before_request = meet
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(read, range(2)))
    assert met == [None, None]


@pytest.mark.parametrize("latency", ["request_latency", "row_latency"])
def test_latency_holds_a_reply_back(instance, api, latency):
    instance.insert("incident", [{}])
    setattr(instance.faults, latency, 60)
    with pytest.raises(requests.ReadTimeout):
        requests.get(f"{instance.url}/api/now/table/incident", auth=api.auth, timeout=(10, 0.2))
