"""A confined run on the UCI table, warm, against the same code in this process.

python -m evals.sandbox_speed DATA_FOLDER
"""

import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

import pandas as pd
import plotly.express as px

from commands.startup import open_installation
from evals.analysis_scoring import load_uci
from services.analysis.dataset import Dataset
from services.analysis.sandbox.service import Sandbox

ROUNDS = 15
CODE = {
    "bar chart by priority": """
table = df.groupby("priority").size().reset_index(name="incidents")
fig = px.bar(table, x="priority", y="incidents", title="Incidents by priority")
""",
    "monthly median by priority": """
hours = (df["resolved_at"] - df["opened_at"]) / pd.Timedelta(hours=1)
rows = df.assign(hours=hours, month=df["opened_at"].dt.strftime("%Y-%m"))
table = rows.groupby(["month", "priority"])["hours"].median().reset_index()
fig = px.line(table, x="month", y="hours", color="priority")
""",
    "one count, no chart": 'result = (df["reassignment_count"] > 3).sum()',
}


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def compare(sandbox: Sandbox, frame: pd.DataFrame, code: str) -> str:
    here, run, whole = [], [], []
    for _ in range(ROUNDS):
        here.append(seconds(lambda: exec(code, {"df": frame, "pd": pd, "px": px})))
        start = time.perf_counter()
        with sandbox.session(frame) as session:
            loaded = time.perf_counter()
            outcome = session.run(code)
            run.append(time.perf_counter() - loaded)
        whole.append(time.perf_counter() - start)
        assert outcome.table, outcome.error
        time.sleep(0.1)  # The old worker's teardown must not count against the next baseline.
    base = median(here)
    return (
        f"in-process {base * 1000:.1f} ms; confined {median(run) * 1000:.1f} ms "
        f"({median(run) / base:.2f} times); with a new worker and the frame's transfer "
        f"{median(whole) * 1000:.1f} ms ({median(whole) / base:.2f} times)"
    )


def main() -> None:
    frame = Dataset(load_uci(Path(sys.argv[1]))).frame
    with tempfile.TemporaryDirectory() as home:
        sandbox = open_installation({"DESKHAND_HOME": home}).service(Sandbox)
        if reason := sandbox.why_off(wait=True):
            sys.exit(reason)
        for name, code in CODE.items():
            print(f"{name}: {compare(sandbox, frame, code)}", flush=True)


if __name__ == "__main__":
    main()
