"""How long a row click takes in the browser with 100,000 incidents, against 500.

    python -m evals.row_click [--incidents 100000] [--clicks 20]

Two apps take turns. The one that waits is suspended, so that its background work slows only itself.
"""

import argparse
import os
import re
import shutil
import socket
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import ClassVar

import psutil
from playwright.sync_api import Browser, Error, Page, expect, sync_playwright

from demo.server import DemoInstance
from evals.desks import analyst_settings
from evals.sync_speed import fill
from services.settings import APP_FOLDER

BASELINE_INCIDENTS = 500
TARGET = 1.5
CLICKS_IN_A_TURN = 5
PAUSE_SECONDS = 0.3
"""Background work waits while a page is drawn, and each click must meet it running again."""
PATIENCE_MS = 600_000
IDLE_PERCENT = 5
_SETTINGS = ("DESKHAND_", "SERVICENOW_", "OPENAI_")

# True once the ticket is on the page and the rest of it, the chat included, has been drawn.
_IS_PINNED = """number =>
    document.querySelector('.ticket-title')?.textContent.startsWith(number)
    && document.querySelector('[data-testid=stApp]').dataset.testScriptState === 'notRunning'"""


class ChatCounter(BaseHTTPRequestHandler):
    """Stands where the chat model would, and counts what reaches it."""

    calls: ClassVar[list[str]] = []

    def do_POST(self) -> None:
        self.calls.append(self.path)
        self.send_error(400)


def start_chat_counter() -> str:
    """Gives its address. It serves until the process ends."""
    server = HTTPServer(("127.0.0.1", 0), ChatCounter)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}/v1"


@dataclass
class Sitting:
    page: Page
    process: psutil.Process
    demo: DemoInstance
    clicks: int = 0

    def click(self) -> float:
        """Seconds, for the next of the rows that are in view."""
        self.clicks += 1
        time.sleep(PAUSE_SECONDS)
        grid = self.page.frame_locator(".st-key-grid iframe")
        cell = grid.locator(f'[row-index="{self.clicks % 5}"] [col-id="number"]')
        number = cell.inner_text()
        started = time.perf_counter()
        cell.dispatch_event("click")
        self.page.wait_for_function(_IS_PINNED, arg=number)
        return time.perf_counter() - started

    def open_similar_incidents(self) -> None:
        self.page.get_by_role("tab", name="Similar incidents").click()
        expect(self.page.get_by_text("Suggested group")).to_be_visible(timeout=PATIENCE_MS)

    def wait_until_idle(self) -> None:
        """Until syncing and indexing have ended."""
        while self.process.cpu_percent(interval=3) > IDLE_PERCENT:
            pass

    @contextmanager
    def suspended(self) -> Iterator[None]:
        self.process.suspend()
        yield
        self.process.resume()


def start_app(stack: ExitStack, browser: Browser, folder: Path, size: int, model: str) -> Sitting:
    folder.mkdir()
    demo = stack.enter_context(DemoInstance(folder / "demo.sqlite", seed=False))
    fill(demo, size)
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    env = {name: value for name, value in os.environ.items() if not name.startswith(_SETTINGS)} | {
        "PYTHONPATH": str(APP_FOLDER),
        "STREAMLIT_SERVER_HEADLESS": "true",
        "DESKHAND_HOME": str(folder),
        "DESKHAND_MODEL": "openai:unused",
        "OPENAI_BASE_URL": model,
        "OPENAI_API_KEY": "unused",
        **analyst_settings(demo),
    }
    command = [sys.executable, "-m", "deskhand", "--port", str(port)]
    app = stack.enter_context(subprocess.Popen(command, env=env, cwd=folder, stdout=sys.stderr))
    stack.callback(app.kill)
    page = browser.new_page(viewport={"width": 1366, "height": 768})
    page.set_default_timeout(PATIENCE_MS)
    while app.poll() is None:
        try:
            page.context.request.get((folder / f"link-{port}.txt").read_text().strip())
            break
        except (Error, FileNotFoundError):
            time.sleep(0.5)
    page.goto(f"http://127.0.0.1:{port}/action")
    sitting = Sitting(page, psutil.Process(app.pid), demo)
    # The first 500 incidents are closed, so the analyst's own queue has none of them.
    page.get_by_role("radio", name="All", exact=True).click()
    page.get_by_text(re.compile("^50 of ")).wait_for()
    sitting.click()
    return sitting


def compare(title: str, few: Sitting, many: Sitting, clicks: int) -> float:
    with_few: list[float] = []
    with_many: list[float] = []
    for _ in range(0, clicks, CLICKS_IN_A_TURN):
        for sitting, other, seconds in ((few, many, with_few), (many, few, with_many)):
            with other.suspended():
                seconds += [sitting.click() for _ in range(CLICKS_IN_A_TURN)]
    baseline, median = statistics.median(with_few), statistics.median(with_many)
    print(f"{title}: {median:.2f} s against {baseline:.2f} s, {median / baseline:.2f} times")
    return median / baseline


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--incidents", type=int, default=100_000)
    parser.add_argument("--clicks", type=int, default=20)
    args = parser.parse_args()
    model = start_chat_counter()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True)))
        playwright = stack.enter_context(sync_playwright())
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        few = start_app(stack, browser, folder / "few", BASELINE_INCIDENTS, model)
        few.wait_until_idle()
        many = start_app(stack, browser, folder / "many", args.incidents, model)
        ratios = [compare("During the first sync", few, many, args.clicks)]
        many.wait_until_idle()
        ratios.append(compare("Once indexed", few, many, args.clicks))
        few.open_similar_incidents()
        many.open_similar_incidents()
        ratios.append(compare("With Similar incidents open", few, many, args.clicks))
    print(f"Chat-model calls: {len(ChatCounter.calls)}")
    return 0 if max(ratios) <= TARGET and not ChatCounter.calls else 1


if __name__ == "__main__":
    raise SystemExit(main())
