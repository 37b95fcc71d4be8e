"""How long Today takes in the browser with 100,000 incidents, against 2,000, and its requests.

    python -m evals.today_speed [--incidents 100000] [--loads 10]

The incidents are copies of the demo's, open ones too, so the analyst's queue grows with the table.
Two apps take turns, as in `row_click`, once each has finished its first sync.
"""

import argparse
import shutil
import statistics
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from playwright.sync_api import sync_playwright

from evals.row_click import TARGET, ChatCounter, Sitting, start_app, start_chat_counter

BASELINE_INCIDENTS = 2042
"""The whole demo. Its surge is in the last rows, and both apps must have one to draw."""
MAX_REQUESTS = 10

_HAS_LISTS = "() => document.querySelector('.st-key-today .ticket-row')"
# A timer is on the page for as long as surges are being read.
_IS_WHOLE = """() =>
    document.querySelector('.today-title') && !document.querySelector('.st-key-timer-surges')
    && document.querySelector('[data-testid=stApp]').dataset.testScriptState === 'notRunning'"""


def load(sitting: Sitting) -> tuple[float, float]:
    """Seconds from opening Action in a new session until Today has its lists, and its surges."""
    page, address = sitting.page, sitting.page.url.partition("?")[0]
    page.goto("about:blank")
    started = time.perf_counter()
    page.goto(address, wait_until="commit")
    page.wait_for_function(_HAS_LISTS)
    with_lists = time.perf_counter() - started
    page.wait_for_function(_IS_WHOLE)
    return with_lists, time.perf_counter() - started


def requests_of_a_refresh(sitting: Sitting) -> int:
    """All that the page asks of the instance, the grid's rows included."""
    # The first press starts triage's sync if that is due, which is no part of Today.
    for _ in range(2):
        sitting.demo.traffic.clear()
        sitting.page.get_by_role("button", name="Refresh").click()
        sitting.wait_until_idle()
        sitting.page.wait_for_function(_IS_WHOLE)
    return sitting.demo.traffic.total


def compare(few: Sitting, many: Sitting, loads: int) -> float:
    with_few: list[tuple[float, float]] = []
    with_many: list[tuple[float, float]] = []
    for _ in range(loads):
        for sitting, other, seconds in ((few, many, with_few), (many, few, with_many)):
            with other.suspended():
                seconds.append(load(sitting))
    ratios = []
    for at, title in enumerate(("The lists", "With surges")):
        baseline, median = (
            statistics.median(it[at] for it in each) for each in (with_few, with_many)
        )
        ratios.append(median / baseline)
        print(f"{title}: {median:.2f} s against {baseline:.2f} s, {ratios[-1]:.2f} times")
    return max(ratios)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--incidents", type=int, default=100_000)
    parser.add_argument("--baseline", type=int, default=BASELINE_INCIDENTS)
    parser.add_argument("--loads", type=int, default=10)
    args = parser.parse_args()
    model = start_chat_counter()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True)))
        playwright = stack.enter_context(sync_playwright())
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        sittings = []
        for name, size in (("few", args.baseline), ("many", args.incidents)):
            sittings.append(start_app(stack, browser, folder / name, size, model))
            load(sittings[-1])
            sittings[-1].wait_until_idle()
        few, many = sittings
        ratio = compare(few, many, args.loads)
        counts = [requests_of_a_refresh(each) for each in (many, few)]
    print(f"Requests for a refresh: {counts[0]} against {counts[1]}")
    print(f"Chat-model calls: {len(ChatCounter.calls)}")
    is_met = ratio <= TARGET and max(counts) <= MAX_REQUESTS
    return 0 if is_met and not ChatCounter.calls else 1


if __name__ == "__main__":
    raise SystemExit(main())
