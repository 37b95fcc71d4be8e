"""A plan in plain words: its title, its conditions and how it was read."""

import re
from collections.abc import Sequence
from dataclasses import replace

from services.analysis.dataset import Dataset
from services.analysis.fields import Field
from services.analysis.plan import Plan, split_open_at_end
from services.servicenow.filter_wording import in_words, limits, listed, lower_first
from services.servicenow.filters import Filter, Flag
from services.text.periods import ONE_DAY, Period, name_of, period_name, start_of

STATISTIC_NAMES = {"sum": "Total", "mean": "Mean", "median": "Median"}
STATISTIC_NAMES |= {"min": "Lowest", "max": "Highest"}
SINGULARS = {"that are ": "that is ", "that were ": "that was ", " their ": " its "}


def fields_of(plan: Plan, dataset: Dataset) -> list[Field]:
    return [dataset.field(name) for name in plan.field_names]


def unit_of(plan: Plan, dataset: Dataset) -> str:
    measure = plan.measure
    if plan.across == "count" or measure.kind in ("count", "distinct", "backlog"):
        return ""
    if measure.kind == "share":
        return "%"
    return measure.unit or (measure.field and dataset.field(measure.field).unit) or ""


def measure_name(plan: Plan, dataset: Dataset) -> str:
    measure, rows = plan.measure, f"{dataset.noun}s"
    noun = dataset.field(measure.field).noun if measure.field else ""
    if measure.label:
        name = measure.label
    elif measure.kind in ("count", "list"):
        name = rows.capitalize()
    elif measure.kind == "backlog":
        name = "Backlog"
    elif measure.kind == "share":
        name = (
            f"Share {conditions(measure.where, dataset)}" if measure.where else f"Share of {rows}"
        )
    elif measure.kind == "distinct":
        name = f"Different values of {noun}"
    elif measure.kind == "percentile":
        name = f"{ordinal(measure.percentile or 0)} percentile of {noun}"
    else:
        name = f"{STATISTIC_NAMES[measure.kind]} {noun}"
    if not plan.across:
        return name
    per = plan.bucket.unit if plan.bucket else dataset.field(plan.groups[-1]).noun
    if plan.across == "count":
        having = f" with {limits(plan.having)} {lower_first(name)}" if plan.having else ""
        return f"Number of {plural(per)}{having}"
    return f"{STATISTIC_NAMES[plan.across]} {lower_first(name)} per {per}"


def value_label(plan: Plan, dataset: Dataset) -> str:
    name, unit = measure_name(plan, dataset), unit_of(plan, dataset)
    return f"{name} ({unit})" if unit else name


def title(plan: Plan, dataset: Dataset) -> str:
    keys = [dataset.field(name).noun for name in plan.groups]
    name = measure_name(plan, dataset)
    if plan.across and not plan.bucket:
        keys.pop()
    keys = [key for key in keys if not (plan.measure.label and name.endswith(f" per {key}"))]
    if plan.bucket and not plan.across:
        times = [dataset.field(n).noun for n in (plan.bucket.field, plan.bucket.versus) if n]
        if plan.bucket.versus:
            name += f" {' and '.join(times)}"
        is_plain = plan.bucket.versus or plan.measure.kind == "backlog"
        keys.insert(0, plan.bucket.unit if is_plain else f"{plan.bucket.unit} ({times[0]})")
    return f"{name} by {listed(keys)}" if keys else name


def conditions(filters: Sequence[Filter], dataset: Dataset, *, of_one: bool = False) -> str:
    others, ended = split_open_at_end(filters)

    def field_of(name: str) -> Field:
        field = dataset.field(name)
        if ended and name == "left_backlog":
            field = replace(field, flag_clauses=(f"that were open {_end_of(ended, dataset)}", ""))
        return _said_of_one(field) if of_one else field

    return in_words(others + [Flag(field="left_backlog")] * bool(ended), field_of, dataset.moment)


def _end_of(period: Period, dataset: Dataset) -> str:
    end = period.bounds(dataset.now)[1]
    if end == start_of("day", end):
        return f"at the end of {name_of('day', end - ONE_DAY)}"
    return f"on {name_of('day', end)} at {end:%H:%M}"


def period_of(period: Period | None, dataset: Dataset) -> str:
    """Words that can follow "incidents"."""
    return f" for {period_name(period, dataset.moment)}" if period else " of all time"


def plural(noun: str) -> str:
    if noun.endswith((" to", " by", " for")):
        return f"values of {noun}"
    if re.search("[^aeiou]y$", noun):
        return f"{noun[:-1]}ies"
    return noun + (
        "es" if noun.endswith(("ss", "us", "x", "ch", "sh")) else "s" * (noun[-1] != "s")
    )


def upper_first(text: str) -> str:
    return text[:1].upper() + text[1:]


def rows_of(plan: Plan, dataset: Dataset, count: int | None = None) -> str:
    """Such as "270 incidents with priority 1 - Critical"."""
    rows = f"{dataset.noun}s" if count is None else dataset.count_of(count)
    return f"{rows} {conditions(plan.row_filters, dataset, of_one=count == 1)}".strip()


def _said_of_one(field: Field) -> Field:
    if not field.flag_clauses:
        return field
    yes, no = field.flag_clauses
    for plural, singular in SINGULARS.items():
        yes, no = yes.replace(plural, singular), no.replace(plural, singular)
    return replace(field, flag_clauses=(yes, no))


def coverage(plan: Plan, dataset: Dataset) -> list[str]:
    """The rows, and the periods if those limit only the time axis."""
    lines = [f"Rows: {'all ' * (not plan.row_filters)}{rows_of(plan, dataset)}."]
    if plan.has_two_times and plan.axis_filters:
        time = dataset.field(plan.axis_filters[0].field).noun
        lines.append(f"Periods: {conditions(plan.axis_filters, dataset).replace(f'{time} ', '')}.")
    return lines


def reading(plan: Plan, dataset: Dataset) -> list[str]:
    """Every part of the plan, then the definition of each term that it uses."""
    lines = coverage(plan, dataset)
    if plan.measure.kind == "list":
        by = dataset.field(plan.measure.field) if plan.measure.field else dataset.main_time
        lines.append(f"Listed by {by.noun}." if by else "Listed.")
    else:
        lines.append(f"Measure: {lower_first(value_label(plan, dataset))}.")
    if plan.groups:
        lines.append(f"Grouped by {listed([dataset.field(name).noun for name in plan.groups])}.")
    if bucket := plan.bucket:
        times = listed([dataset.field(n).label for n in (bucket.field, bucket.versus) if n])
        start = " from Monday" if bucket.unit == "week" else ""
        zone = f"in {dataset.zone} time" if dataset.is_zoned else "as written in the file"
        lines.append(f"Time: by {bucket.unit}{start}, on {times}, {zone}.")
    if plan.having:
        lines.append(f"Only results {limits(plan.having)}.")
    if plan.is_ranked:
        end = "Lowest" if plan.sort == "ascending" else "Highest"
        kept = f", keeping {plan.top}{' within each' * plan.top_within}" if plan.top else ""
        lines.append(f"{end} first{kept}.")
    return lines + [field.definition for field in fields_of(plan, dataset) if field.definition]


def ordinal(number: float) -> str:
    endings: dict[float, str] = {} if 10 < number % 100 < 14 else {1: "st", 2: "nd", 3: "rd"}
    return f"{number:g}{endings.get(number % 10, 'th')}"
