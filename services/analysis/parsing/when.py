"""A plan's dates apart from the rest of it, so that a question can set or change each."""

from dataclasses import dataclass, field
from typing import cast

from services.analysis.dataset import Dataset
from services.analysis.errors import Unclear
from services.analysis.insights.trend import fitting_unit
from services.analysis.measures.catalogue import defined_measure
from services.analysis.measures.dated import usual_time
from services.analysis.measures.periods import as_period
from services.analysis.parsing.columns import Columns
from services.analysis.plan import Bucket, Measure, Plan, split_open_at_end
from services.servicenow.filters import OPEN, During, Empty, Filter
from services.text.periods import ONE_DAY, Period, Unit, edges, start_of

BACKLOG = "backlog"
"""In place of a date: a period goes by what was open at its end."""
IN_AND_OUT = (["opened", "resolved"], ["opened", "closed"])
ONE_PERIOD = ("That needs one period with a start and an end.", "Name one.")


@dataclass
class When:
    """A period whose field is empty goes by `date`, or else by the measure's own date."""

    date: str = ""
    periods: list[During] = field(default_factory=list)
    against: Period | None = None
    unit: str = ""
    """That of a time bucket, or "auto"."""

    @property
    def first(self) -> Period | None:
        return self.periods[0].periods[0] if self.periods else None

    def move_to(self, *periods: Period) -> None:
        own = self.periods[0].field if self.periods else ""
        self.periods = [During(field=own, periods=list(periods))]


def closed(during: During, dataset: Dataset) -> Period:
    """With a start and an end, which for "since March" is today."""
    if during.negate or during.periods[1:]:
        raise Unclear(*ONE_PERIOD)
    if during.relation == "in":
        return during.periods[0]
    start, end = edges(during.periods[0], during.relation, dataset.now)
    span = dataset.main_time and dataset.span(dataset.main_time)
    end = end or start_of("day", dataset.now) + ONE_DAY
    start = start or start_of("day", span[0] if span else dataset.now)
    if start >= end:
        raise Unclear("The data has nothing from that period.")
    return as_period((start, end))


def without_dates(plan: Plan, columns: Columns) -> tuple[Plan, When]:
    filters, ended = split_open_at_end(plan.filters)
    times, bucket = {time.name for time in columns.dataset.times}, plan.bucket
    dated = [each for each in filters if isinstance(each, During)]
    marks = [f for f in filters if isinstance(f, Empty) and f.negate and f.field in times]
    filters = [each for each in filters if each not in (*dated, *marks)]
    named = [f.field for f in dated] + [f.field for f in marks] + ([bucket.field] if bucket else [])
    when = When(next(iter(named), ""), against=plan.against, unit=bucket.unit if bucket else "")
    when.periods = [
        f.model_copy(update={"field": ""}) if f.field == when.date else f for f in dated
    ]
    when.periods += [During(field="", periods=[each]) for each in (ended, plan.period) if each]
    if ended or plan.measure.kind == "backlog" or (OPEN in filters and plan.period):
        when.date, filters = BACKLOG, [*(each for each in filters if each != OPEN), OPEN]
    if plan.measure.kind == "backlog":
        plan = plan.replace(measure=Measure())
    if bucket and bucket.versus:
        plan = plan.replace(measures=IN_AND_OUT[bucket.versus != columns.find("resolved")])
    when.date = "" if plan.measures and not (dated and has_only_rates(plan)) else when.date
    return plan.replace(filters=filters, period=None, against=None, bucket=None), when


def with_dates(plan: Plan, when: When, columns: Columns) -> Plan:
    dataset = columns.dataset
    if when == When():
        return plan
    if not dataset.main_time:
        raise Unclear("The data has no dates.")
    opened, date, versus = dataset.main_time.name, when.date, None
    inherited = [each.field for each in plan.filters if isinstance(each, During)]
    if when.unit and plan.measures in IN_AND_OUT and plan.view == "result":
        plan, versus, date = plan.replace(measures=[]), columns.need(plan.measures[1]), opened
    undated = plan.replace(filters=[each for each in plan.filters if not isinstance(each, During)])
    usual = opened if OPEN in plan.filters else usual_time(undated, dataset) or opened
    time = opened if date == BACKLOG else date or usual
    has_own_dates = plan.view == "themes" or plan.measures
    is_own = not date or (date == opened and not has_only_rates(plan))
    if date == opened and plan.measures[1:] and not is_own and (when.unit or when.against):
        raise Unclear("Over time, rates side by side go by their own dates.", "Ask for one.")
    if date == BACKLOG or plan.view == "review" or (has_own_dates and is_own):
        if when.periods[1:]:
            raise Unclear(*ONE_PERIOD)
        plan = plan.replace(period=closed(when.periods[0], dataset) if when.periods else None)
    else:
        plan = plan.replace(filters=[*plan.filters, *_filters(plan, when, time, usual, dataset)])
    if date in dataset.fields and date != opened:
        plan = _with_days_of(plan, opened, date)
    if when.unit:
        axis = inherited[0] if inherited and not date else time
        plan = plan.replace(bucket=Bucket(field=axis, unit=_unit(when, dataset), versus=versus))
    if when.unit and date == BACKLOG and plan.measure.kind == "count" and not plan.measures:
        filters = [each for each in plan.filters if each != OPEN]
        plan = plan.replace(filters=filters, measure=Measure(kind="backlog"))
    return plan.replace(against=when.against)


def has_only_rates(plan: Plan) -> bool:
    """A count of what was resolved has its date in its name. A rate can be of what was opened."""
    measures = [defined_measure(name) for name in plan.measures]
    return bool(measures) and all(
        each.timing == "during" and each.plan.measure.kind != "count" for each in measures
    )


def _filters(plan: Plan, when: When, time: str, usual: str, dataset: Dataset) -> list[Filter]:
    """With no period on the date that was named, a filter on its presence says which it was."""
    is_view, periods = plan.view != "result", when.periods
    if is_view:
        periods = [During(field=each.field, periods=[closed(each, dataset)]) for each in periods]
    dated = [each.model_copy(update={"field": each.field or time}) for each in periods]
    is_main = bool(dataset.main_time and dataset.main_time.name == time)
    is_said = when.unit or not when.date or any(each.field == time for each in dated)
    is_measured = any(name.startswith("time_to_") for name in plan.field_names)
    is_implied = (time == usual and (is_main or is_measured)) or (is_main and not is_view)
    return [*dated, *[Empty(field=time, negate=True)] * (not (is_said or is_implied))]


def _unit(when: When, dataset: Dataset) -> Unit:
    if when.unit != "auto":
        return cast(Unit, when.unit)
    return fitting_unit(closed(when.periods[0], dataset) if when.periods else None, dataset)


def _with_days_of(plan: Plan, usual: str, time: str) -> Plan:
    """In "resolved on Fridays", the weekday is that of the resolution."""
    moved = {f"{usual}.{part}": f"{time}.{part}" for part in ("weekday", "hour", "weekend")}
    filters = [f.model_copy(update={"field": moved.get(f.field, f.field)}) for f in plan.filters]
    return plan.replace(filters=filters, groups=[moved.get(name, name) for name in plan.groups])
