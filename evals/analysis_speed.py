"""Plans on 1,000,000 rows, against the same results in hand-written pandas.

python -m evals.analysis_speed DATA_FOLDER

The rows are the UCI incidents, repeated, with all 36 columns. Windows reports no memory.
"""

import argparse
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import plotly.express as px

from evals.analysis_scoring import load_uci
from services.analysis.dataset import Dataset
from services.analysis.questions import read_question
from services.analysis.running import plan_table, run_plan
from services.analysis.ticket_data import TicketData

ROWS = 1_000_000
ROUNDS = 7
ByHand = Callable[[pd.DataFrame], Any]


def by_priority(df: pd.DataFrame) -> Any:
    return df["priority"].value_counts().sort_index()


def p3_per_week(df: pd.DataFrame) -> Any:
    weeks = df.loc[df["priority"] == "3 - Moderate", "opened_at"].dt.to_period("W").value_counts()
    every = pd.period_range(df["opened_at"].min(), df["opened_at"].max(), freq="W")
    return weeks.reindex(every, fill_value=0).set_axis(every.start_time)


def slowest_groups(df: pd.DataFrame) -> Any:
    hours = (df["resolved_at"] - df["opened_at"]).dt.total_seconds() / 3600
    return hours.groupby(df["assignment_group"]).median().nlargest(10)


def sla_in_april(df: pd.DataFrame) -> Any:
    in_april = (df["opened_at"] >= "2016-04-01") & (df["opened_at"] < "2016-05-01")
    return df.loc[in_april, ["priority", "made_sla"]].groupby("priority")["made_sla"].mean() * 100


def callers(df: pd.DataFrame) -> Any:
    return df.groupby("urgency")["caller_id"].nunique()


def backlog(df: pd.DataFrame) -> Any:
    ended = df["resolved_at"].fillna(df["closed_at"])
    ended = ended.where(df["incident_state"].isin(["Resolved", "Closed", "Canceled"]))
    arrivals, departures = (t.dt.to_period("M").value_counts() for t in (df["opened_at"], ended))
    return arrivals.sub(departures, fill_value=0).sort_index().cumsum().to_timestamp()


BY_HAND: dict[str, ByHand] = {
    "Incidents by priority": by_priority,
    "P3 incidents per week": p3_per_week,
    "Top 10 groups by median time to resolve": slowest_groups,
    "SLA compliance by priority, for incidents opened in April 2016": sla_in_april,
    "Distinct callers by urgency": callers,
    "Backlog per month": backlog,
}


def seconds(work: Callable[[], object]) -> float:
    """Processor time, which other programs on the machine disturb less than they do the clock."""
    start = time.process_time()
    work()
    return time.process_time() - start


def compare(question: str, by_hand: ByHand, dataset: Dataset) -> tuple[float, float]:
    plan, df = read_question(question, TicketData(dataset)).plan, dataset.frame
    ours = plan_table(plan, dataset).iloc[:, 1]
    np.testing.assert_allclose(ours.to_numpy(float), by_hand(df).to_numpy(float))
    ways: list[Callable[[], object]] = [
        lambda: plan_table(plan, dataset),
        lambda: by_hand(df),
        lambda: run_plan(plan, dataset),
        lambda: px.bar(by_hand(df)).to_json(),
    ]
    rounds = [[seconds(way) for way in ways] for _ in range(ROUNDS)]
    table, hand_table, reply, hand_chart = np.median(rounds, axis=0)
    print(
        f"{question:42} table {table:.3f} s / {hand_table:.3f} s = {table / hand_table:.2f}"
        f"   with chart {reply:.3f} s / {hand_chart:.3f} s = {reply / hand_chart:.2f}"
    )
    return table / hand_table, reply / hand_chart


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--rows", type=int, default=ROWS)
    args = parser.parse_args()
    frame = load_uci(args.data)
    dataset = Dataset(frame.iloc[np.arange(args.rows) % len(frame)])
    ratios = np.array([compare(question, way, dataset) for question, way in BY_HAND.items()])
    print("Worst ratio: table {:.2f}, with chart {:.2f}".format(*ratios.max(axis=0)))
    if sys.platform != "win32":
        import resource

        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        print(f"Peak memory: {peak / (1e9 if sys.platform == 'darwin' else 1e9 / 1024):.2f} GB")


if __name__ == "__main__":
    main()
