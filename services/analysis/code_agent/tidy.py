"""Natural order, the desk's colours and no missing periods, where model code left them out."""

import re
from collections.abc import Sequence
from typing import Any

import pandas as pd

from services.analysis.code_agent.figures import Figure
from services.analysis.compiler.colours import BY_SEVERITY, PALETTE
from services.analysis.compiler.keys import MAX_BUCKETS
from services.analysis.dataset import Dataset
from services.analysis.events import Row

COUNTING = re.compile(r"\.(size|count|value_counts|nunique)\(")
NARROWING = re.compile(
    r"[<>=!]=|[<>]|\.(i?loc|isin|query|where|between|filter|gt|ge|lt|le|eq|ne|head|tail|sample"
    r"|nlargest|nsmallest|drop|drop_duplicates|cumsum|diff|rolling|expanding)\b|\[-?\d*:-?\d*\]"
)
ISO_PERIOD = re.compile(r"\d{4}-\d\d(-\d\d(T00:00:00.*)?)?")
RANKING = re.compile(r"\.(sort_values|nlargest|nsmallest|head)\(")


def tidy_table(table: list[Row], code: str, dataset: Dataset) -> list[Row]:
    if len(table) < 2 or not table[0]:
        return table
    label, *others = table[0]
    labels = [row.get(label) for row in table]
    if len(others) == 1 and _only_counts(code) and (periods := _every_period(labels)):
        counts = {str(row[label])[:10]: row.get(others[0]) for row in table}
        if all(isinstance(count, int) for count in counts.values()):
            return [{label: period, others[0]: counts.get(period, 0)} for period in periods]
    if not RANKING.search(code) and (order := _natural_order(labels, dataset)):
        return sorted(table, key=lambda row: order.index(str(row[label])))
    return table


def tidy_figure(figure: Figure, code: str, dataset: Dataset) -> Figure:
    traces = figure["data"]
    names = [trace.get("name") for trace in traces]
    severities = all(re.match(r"[1-5] - ", str(name)) for name in names)
    for place, trace in enumerate(traces):
        colour = (
            BY_SEVERITY[int(names[place][0]) - 1] if severities else PALETTE[place % len(PALETTE)]
        )
        if "color" not in code.replace("color=", "").replace("color =", ""):
            _paint(trace, colour)
        if _only_counts(code):
            _fill_periods(trace)
    for axis in "xy":
        labels = [label for trace in traces for label in _points(trace, axis)]
        if not RANKING.search(code) and (order := _natural_order(labels, dataset)):
            shown = [label for label in order if label in labels]
            ordered = {"categoryorder": "array", "categoryarray": shown}
            figure["layout"][f"{axis}axis"] = figure["layout"].get(f"{axis}axis", {}) | ordered
    return figure


def _only_counts(code: str) -> bool:
    """Once counts have been picked from or added up, a missing period no longer means zero."""
    counting = COUNTING.search(code)
    return counting is not None and not NARROWING.search(code, counting.end())


def _points(trace: dict[str, Any], axis: str) -> list[Any]:
    return trace[axis] if isinstance(trace.get(axis), list) else []


def _paint(trace: dict[str, Any], colour: str) -> None:
    for part in ("marker", "line"):
        if isinstance((trace.get(part) or {}).get("color"), str):
            trace[part]["color"] = colour


def _fill_periods(trace: dict[str, Any]) -> None:
    labels, values = _points(trace, "x"), _points(trace, "y")
    has_more_per_point = "customdata" in trace or isinstance(trace.get("text"), list)
    if has_more_per_point or not values or not all(isinstance(value, int) for value in values):
        return
    if periods := _every_period(labels):
        counts = {label[:10]: value for label, value in zip(labels, values, strict=False)}
        trace["x"], trace["y"] = periods, [counts.get(period, 0) for period in periods]


def _every_period(labels: Sequence[Any]) -> list[str] | None:
    """All the months, weeks or days from the first label to the last, if they run in order."""
    if len(labels) < 3 or not all(ISO_PERIOD.fullmatch(str(label)) for label in labels):
        return None
    days = pd.to_datetime([label[:10] for label in labels], errors="coerce")
    if days.hasnans or not (days.is_monotonic_increasing and days.is_unique):
        return None
    if days.is_month_start.all() or days.is_month_end.all():
        months = (days.year * 12 + days.month).to_series().diff().dropna()
        step = f"{int(months.min()) if (months % 3 == 0).all() else 1}M"
        step += "S" if days.is_month_start.all() else "E"
    else:
        step = "7D" if days.dayofweek.nunique() == 1 else "D"
    periods = pd.date_range(days[0], days[-1], freq=step)
    if len(periods) > MAX_BUCKETS or not days.isin(periods).all():
        return None
    return list(periods.strftime("%Y-%m" if len(labels[0]) == len("2026-01") else "%Y-%m-%d"))


def _natural_order(labels: Sequence[Any], dataset: Dataset) -> list[str] | None:
    if not labels or not all(isinstance(label, str) for label in labels):
        return None
    orders = (dataset.natural_order(field) or [] for field in dataset.offered("category"))
    return next((order for order in orders if set(labels) <= set(order)), None)
