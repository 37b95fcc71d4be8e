"""A measure over time, and whether it is really going up or down."""

from datetime import datetime, timedelta
from typing import Any

import pandas as pd

from services.analysis import wording
from services.analysis.compiler.keys import FREQUENCIES, axis_spans
from services.analysis.dataset import Dataset
from services.analysis.errors import PlanError
from services.analysis.events import AnalysisReply
from services.analysis.fields import literal
from services.analysis.insights.figures import gap
from services.analysis.measures.dated import dated_measures, plain_plan
from services.analysis.measures.periods import data_end
from services.analysis.plan import Bucket, Plan
from services.analysis.running import run_plan
from services.analysis.summary import with_unit
from services.text.periods import LENGTHS, Period, Unit, checked_bounds, name_of, start_of

MIN_PERIODS, SIGNIFICANCE = 5, 0.05  # Four periods in perfect order are still as likely as 1 in 12.
LONGEST_SPANS: dict[Unit, int] = {"day": 45, "week": 200}
DEFINITION = (
    "Trend: the median slope between all pairs of whole periods (Theil–Sen). It is within the "
    f"usual noise if Kendall's test gives chance more than {SIGNIFICANCE:.0%}. For a backlog, it "
    "is the mean change, with a t-test."
)


def timeline(plan: Plan, dataset: Dataset) -> Plan:
    """The plain plan behind a trend."""
    first, *others = dated_measures(plan, dataset)
    if others or plan.groups or plan.is_ranked or plan.having or plan.across or plan.against:
        raise PlanError("A trend is of one measure, with no grouping or ranking.")
    if plan.target is not None or (plan.bucket and plan.bucket.versus):
        raise PlanError("A trend has no target and no second date.", "Ask for it over time.")
    if plan.bucket and first.timing != "now":
        return plain_plan(plan, dataset)
    if first.timing == "now" or not first.time:
        first.require_dates()
    assert first.time
    bucket = Bucket(field=first.time, unit=fitting_unit(first.period, dataset))
    return first.with_bucket(bucket).over(first.period)


def fitting_unit(period: Period | None, dataset: Dataset) -> Unit:
    """The time bucket for a period, or else for all of the data."""
    extent = dataset.main_time and dataset.span(dataset.main_time)
    start, end = checked_bounds(period, dataset.now) if period else extent or (dataset.now,) * 2
    fitting = (unit for unit, days in LONGEST_SPANS.items() if (end - start).days <= days)
    return next(fitting, "month")


def trend(plan: Plan, dataset: Dataset) -> AnalysisReply:
    plain = timeline(plan, dataset)
    assert plain.bucket
    reply = run_plan(plain.replace(chart="line") if plain.chart == "auto" else plain, dataset)
    reply, unit = reply.model_copy(update={"plan": plan}), plain.bucket.unit
    if reply.rows_left_out:
        raise PlanError(f"That is too many {unit}s for a trend.", "Use a longer time bucket.")
    table = pd.DataFrame(reply.table)
    labels = _whole_periods(plain, dataset, table)
    if len(labels) < MIN_PERIODS:
        few = (
            f"A trend needs {MIN_PERIODS} whole {unit}s with a value, and there are {len(labels)}."
        )
        return reply.model_copy(update={"sentence": f"{reply.sentence} {few}"})
    code = _code(plain, table, labels)
    names: dict[str, Any] = {"pd": pd, "table": table}
    exec(code, names)
    sentence = _sentence(plain, dataset, names)
    reading = [*reply.reading, DEFINITION]
    return reply.model_copy(
        update={"sentence": sentence, "code": reply.code + code, "reading": reading}
    )


def _code(plan: Plan, table: pd.DataFrame, labels: list[str]) -> str:
    """It leaves `slope`, the `direction` of the test, and the `chance` of that with no trend."""
    assert plan.bucket
    key, value = map(literal, table.columns)
    periods = f"pd.to_datetime(whole[{key}]).dt.to_period({literal(FREQUENCIES[plan.bucket.unit])})"
    lines = [
        "",
        "from scipy import stats",
        "",
        f"whole = table[table[{key}].isin({literal(labels)})]",
        f'steps, values = {periods}.astype("int64"), whole[{value}].astype("float64")',
    ]
    if plan.measure.kind == "backlog":
        lines += [
            "# Each backlog carries most of the last, so only its changes are independent.",
            "changes = (values.diff() / steps.diff()).dropna()",
            "slope = direction = changes.mean()",
            "chance = stats.ttest_1samp(changes, 0).pvalue if changes.std() else float(not slope)",
        ]
    else:
        lines += [
            "slope = stats.theilslopes(values, steps).slope",
            "direction, chance = stats.kendalltau(steps, values) if values.std() else (0, 1)",
        ]
    return "\n".join(lines) + "\n"


def _whole_periods(plan: Plan, dataset: Dataset, table: pd.DataFrame) -> list[str]:
    """One that is cut short would look like a fall."""
    assert plan.bucket
    extent = dataset.main_time and dataset.span(dataset.main_time)
    first = start_of("day", extent[0]) if extent else datetime.min
    if dataset.history and plan.axis_filters:  # There are older rows than those that it has.
        first = datetime.min
    last = data_end(dataset)
    if not dataset.as_of:
        last = start_of("day", last) + timedelta(days=1)
    is_open_ended = not plan.axis_filters
    spans = [(first, last)] if is_open_ended else axis_spans(plan, dataset)
    found = []
    for label in table.dropna().iloc[:, 0] if len(table) else ():
        start = pd.Timestamp(label).to_pydatetime()
        end = start + LENGTHS[plan.bucket.unit]
        if any(max(a, first) <= start and end <= min(b, last) for a, b in spans):
            found.append(label)
    return found


def _sentence(plan: Plan, dataset: Dataset, names: dict[str, Any]) -> str:
    assert plan.bucket
    unit, amount, whole = plan.bucket.unit, wording.unit_of(plan, dataset), names["whole"]
    first, last = (
        f"{with_unit(value, amount)} for {name_of(unit, pd.Timestamp(label))}"
        for label, value in whole.to_numpy()[[0, -1]]
    )
    verdict = "shows no trend beyond the usual noise"
    if names["chance"] < SIGNIFICANCE:
        verdict = "is rising" if names["direction"] > 0 else "is falling"
        verdict += f", by about {gap(names['slope'], amount)} a {unit}" * bool(names["slope"])
    name = wording.measure_name(plan, dataset)
    if plan.measure.kind == "count":
        name = f"The number of {dataset.noun}s {dataset.field(plan.bucket.field).noun}"
    counted = f"Counted: {wording.rows_of(plan, dataset)}, over {len(whole):,} whole {unit}s."
    change = whole.iloc[-1, 1] - whole.iloc[0, 1]
    went = "went up" if change > 0 else "went down" if change else "went"
    return f"{name} {verdict}. It {went} from {first} to {last}.\n{counted}"
