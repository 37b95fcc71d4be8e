"""A sync of a large instance: how soon it is of use, its memory, and what a kill costs.

    python -m evals.large_sync seed FOLDER            # Both instances, 2.3 GB, for the others.
    python -m evals.large_sync first-answer FOLDER
    python -m evals.large_sync memory FOLDER          # Needs Chromium.
    python -m evals.large_sync resume FOLDER

Each runs the real command or app in a process of its own, and checks the answer against SQL.
"""

import argparse
import json
import os
import shutil
import socket
import sqlite3
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import psutil

from demo.accounts import ANALYST
from demo.server import DemoInstance
from demo.traffic import KEPT_REQUESTS
from evals.large_instance import large_instance
from evals.sync_speed import SECONDS_PER_REQUEST, SECONDS_PER_ROW
from services.servicenow.query import raw_value
from services.settings import APP_FOLDER
from services.text.periods import Calendar
from services.tickets.triage.service import NEWEST_ONLY

QUESTION = "How many incidents were resolved last month?"
PINNED = "INC0010500"
MAX_RATIO, MAX_GIGABYTES, STOP_AT, MAX_SHARE = 2, 3, 0.7, 0.5
PATIENCE_MS = 1_800_000

_SETTINGS = ("DESKHAND_", "SERVICENOW_", "OPENAI_")
_READABLE = "SELECT count(*) FROM task WHERE _restricted != 'true'"


@contextmanager
def deskhand(demo: DemoInstance, home: str, *arguments: str) -> Iterator[subprocess.Popen[bytes]]:
    """With a chat model that counts as small, which Analyze never calls."""
    env = {name: value for name, value in os.environ.items() if not name.startswith(_SETTINGS)} | {
        "PYTHONPATH": str(APP_FOLDER),
        "STREAMLIT_SERVER_HEADLESS": "true",
        "DESKHAND_HOME": home,
        "DESKHAND_MODEL": "openai:unused",
        "DESKHAND_MODEL_SMALL": "true",
        "OPENAI_BASE_URL": f"{demo.url}/no-model",
        "OPENAI_API_KEY": "unused",
        "SERVICENOW_INSTANCE_URL": demo.url,
        "SERVICENOW_INSTANCE_USERNAME": ANALYST.user_name,
        "SERVICENOW_INSTANCE_PASSWORD": ANALYST.password,
    }
    command = [sys.executable, "-m", "deskhand", *arguments]
    with subprocess.Popen(command, env=env, cwd=home, stdout=subprocess.PIPE) as process:
        try:
            yield process
        finally:
            process.kill()


def readable(demo: DemoInstance, *, resolved_last_month: bool = False) -> int:
    zone = ZoneInfo(ANALYST.time_zone)
    month = Calendar(unit="month", ago=1).bounds(datetime.now(zone))
    start, end = (raw_value(edge.replace(tzinfo=zone)) for edge in month)
    when = f" AND resolved_at >= '{start}' AND resolved_at < '{end}'" * resolved_last_month
    with closing(sqlite3.connect(demo.database)) as connection:
        return int(connection.execute(_READABLE + when).fetchone()[0])


def first_answer(folder: Path, rows: int) -> bool:
    """From the start of the command, with an empty home, until it prints its reply."""
    seconds = []
    for size in (rows // 10, rows):
        with large_instance(folder, size) as demo, tempfile.TemporaryDirectory() as home:
            expected = readable(demo, resolved_last_month=True)
            demo.faults.request_latency = SECONDS_PER_REQUEST
            demo.faults.row_latency = SECONDS_PER_ROW
            started = time.perf_counter()
            with deskhand(demo, home, "analyze", "--json", QUESTION) as command:
                assert command.stdout
                reply = json.loads(command.stdout.readline())
                seconds.append(time.perf_counter() - started)
            print(
                f"{size:,}: {seconds[-1]:.1f} s, {demo.traffic.total} requests. {reply['answer']}"
            )
            print(f"  From {reply['basis']}")
            if [list(row.values()) for row in reply["table"]] != [[expected]]:
                raise SystemExit(f"The right answer is {expected:,}.")
    print(f"Ten times the history: {seconds[1] / seconds[0]:.2f} times the time")
    return seconds[1] <= MAX_RATIO * seconds[0]


def memory(folder: Path, rows: int) -> bool:
    """The peak over the app and its children, with Analyze and Action open throughout."""
    from playwright.sync_api import Error, expect, sync_playwright

    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    with (
        large_instance(folder, rows) as demo,
        tempfile.TemporaryDirectory() as home,
        deskhand(demo, home, "--port", str(port)) as app,
        sync_playwright() as playwright,
    ):
        watch = MemoryWatch(app.pid)
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_context()
        browser.set_default_timeout(PATIENCE_MS)
        page, action = browser.new_page(), browser.new_page()
        while app.poll() is None:
            with suppress(Error, FileNotFoundError):
                browser.request.get(Path(home, f"link-{port}.txt").read_text().strip())
                break
            time.sleep(0.5)

        def ask(question: str, count: int | None, step: str) -> None:
            page.get_by_placeholder("Ask about the data").fill(question)
            page.keyboard.press("Enter")
            reply = page.get_by_test_id("stChatMessage").last
            shown = f"Used {count:,} of" if count else "themes. Largest"
            expect(reply).to_contain_text(shown, timeout=PATIENCE_MS)
            print(f"{step}: {watch}, {demo.traffic.total:,} requests so far", flush=True)

        page.goto(f"http://127.0.0.1:{port}/analyze")
        last_month = readable(demo, resolved_last_month=True)
        ask(QUESTION, last_month, "Last month answered")
        ask("Plot a bar chart of incidents by priority", readable(demo), "All copied and charted")
        action.goto(f"http://127.0.0.1:{port}/action?ticket={PINNED}")
        action.get_by_role("tab", name="Similar incidents").click()
        action.get_by_text("Suggested group").wait_for()
        ask("What are the recurring issues of last month?", None, "Themes found")
        while not action.get_by_text(NEWEST_ONLY).count():  # Until the index is full.
            action.get_by_role("button", name="Refresh").click()
            time.sleep(5)
        print(f"Similar incidents found: {watch}", flush=True)
        disk = sum(file.stat().st_size for file in Path(home).rglob("*.parquet"))
        # A refresh that finds a change builds the table again, beside the one that is in use.
        [new] = demo.insert("incident", [{"short_description": "New"}])
        try:
            page.get_by_role("button", name="Refresh").click()
            fresh = page.get_by_text(f"{readable(demo):,} incidents, as of")
            expect(fresh.first).to_be_visible(timeout=PATIENCE_MS)
            ask(QUESTION, last_month, "Refreshed and answered again")
        finally:
            demo.delete("incident", new["sys_id"])
    print(f"Peak: {watch.peak / 1e9:.2f} GB. On disk: {disk / 1e6:.0f} MB")
    return watch.peak < MAX_GIGABYTES * 1e9


class MemoryWatch:
    def __init__(self, pid: int) -> None:
        self.now = self.peak = 0
        self._process, self._started = psutil.Process(pid), time.perf_counter()
        threading.Thread(target=self._watch, daemon=True).start()

    def __str__(self) -> str:
        seconds = time.perf_counter() - self._started
        return f"{self.now / 1e9:.2f} GB, peak {self.peak / 1e9:.2f} GB, after {seconds:.0f} s"

    def _watch(self) -> None:
        while self._process.is_running():
            with suppress(psutil.Error):
                family = [self._process, *self._process.children(recursive=True)]
                self.now = sum(each.memory_info().rss for each in family)
                self.peak = max(self.peak, self.now)
            time.sleep(0.05)


def resume(folder: Path, rows: int) -> bool:
    """Every row that the instance sends counts, whether whole, a stamp or an SLA."""
    with large_instance(folder, rows // 10) as demo, tempfile.TemporaryDirectory() as home:
        total = readable(demo)
        with deskhand(demo, home, "sync") as command:
            while rows_sent(demo)["whole incidents"] < STOP_AT * total and command.poll() is None:
                time.sleep(0.03)
        time.sleep(1)  # For the replies that were on their way.
        before = rows_sent(demo)
        demo.traffic.clear()
        with deskhand(demo, home, "sync", "--json") as command:
            assert command.stdout
            held = json.loads(command.stdout.readline())["rows"]
        after = rows_sent(demo)
    print(f"Killed after {before['whole incidents']:,} of {total:,} incidents. Then: {dict(after)}")
    if held != total:
        raise SystemExit(f"The copy has {held:,} incidents.")
    shares = [after[table] / total for table in ("incident", "task_sla")]
    print(f"The second run read {shares[0]:.1%} of the incidents and {shares[1]:.1%} of the SLAs")
    return max(shares) <= MAX_SHARE


def rows_sent(demo: DemoInstance) -> Counter[str]:
    """By table, and the incidents with all their fields."""
    if demo.traffic.total > KEPT_REQUESTS:
        raise SystemExit("The instance has forgotten its first requests. Use fewer rows.")
    rows: Counter[str] = Counter()
    for seen in demo.traffic.requests(path="/api/now/table/"):
        rows[seen.path.rpartition("/")[2]] += seen.rows
        rows["whole incidents"] += seen.rows * (
            "caller_id" in seen.params.get("sysparm_fields", "")
        )
    return rows


def seed(folder: Path, rows: int) -> bool:
    for size in (rows // 10, rows):
        print(large_instance(folder, size).database)
    return True


def main() -> int:
    measures = {"seed": seed, "first-answer": first_answer, "memory": memory, "resume": resume}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=measures)
    parser.add_argument("folder", type=Path, help="where the instances are kept")
    parser.add_argument("--rows", type=int, default=1_000_000, help="of the larger instance")
    args = parser.parse_args()
    return 0 if measures[args.measure](args.folder, args.rows) else 1


if __name__ == "__main__":
    raise SystemExit(main())
