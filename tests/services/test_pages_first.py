import threading

from services import pages_first
from services.control import BackgroundJob
from services.pages_first import drawing_page, is_long_job, wait_for_pages
from services.servicenow.transport import MAX_IN_FLIGHT, in_parallel
from tests.support.turns import wait_for


def test_a_background_job_goes_on_when_the_page_is_drawn_and_the_page_never_waits(monkeypatch):
    monkeypatch.setattr(pages_first, "MAX_PAUSE_SECONDS", 60)
    done = threading.Event()
    job = BackgroundJob("work", lambda: (wait_for_pages(), done.set()))
    with drawing_page():
        job.start()
        wait_for_pages()
        assert not done.wait(0.1)
    assert done.wait(30)


def test_a_page_that_waits_for_a_job_does_not_hold_it_up_for_ever(monkeypatch):
    monkeypatch.setattr(pages_first, "MAX_PAUSE_SECONDS", 0.05)
    job = BackgroundJob("work", wait_for_pages)
    with drawing_page():
        job.start()
        wait_for(lambda: not job.running)
    assert job.error is None


def test_a_long_job_leaves_a_request_free_for_the_pages(demo, desk, monkeypatch):
    monkeypatch.setattr(pages_first, "LONG_JOB_SECONDS", -1)
    monkeypatch.setattr(pages_first, "IN_USE_SECONDS", 0)
    held, release = [], threading.Event()

    def hold(request):
        if request.path.endswith("/problem"):
            held.append(request)
            release.wait(30)

    def read(table):
        return desk.servicenow.transport.read(f"/api/now/table/{table}", {"sysparm_limit": 1})

    demo.faults.before_request = hold
    job = BackgroundJob("sync", lambda: list(in_parallel(read, ["problem"] * 8)))
    job.start()
    wait_for(lambda: len(held) == MAX_IN_FLIGHT - 1)
    assert (len(read("incident").result), len(held)) == (1, MAX_IN_FLIGHT - 1)
    release.set()
    job.wait()


def test_a_job_that_someone_waits_for_is_not_slowed(monkeypatch):
    monkeypatch.setattr(pages_first, "LONG_JOB_SECONDS", -1)
    seen = []

    def work():
        seen.append(is_long_job())
        wait_for(lambda: not is_long_job())

    job = BackgroundJob("sync", work)
    job.start()
    wait_for(lambda: seen)
    job.wait()
    assert seen == [True]
