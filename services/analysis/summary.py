"""What is said about a result. Its figures are cells of the table, and counts of rows."""

from datetime import timedelta
from typing import Any

import pandas as pd

from services.analysis import wording
from services.analysis.compiler.keys import Key, axis_spans
from services.analysis.compiler.table import TableCode
from services.analysis.fields import EMPTY_LABEL
from services.analysis.kind_terms import NEXT_BREACH
from services.analysis.plan import HOURS_IN, split_open_at_end
from services.servicenow.filter_wording import limits, listed, lower_first
from services.servicenow.filters import OPEN, During, Empty, Flag, OneOf, Range
from services.text.periods import name_of, start_of

NAMED_IN_SENTENCE = 3
FEW_ROWS = 10
OWNERS = ("assigned_to", "assignment_group")
WHOLE = " of"  # No label starts with a space.


def sentence(source: TableCode, names: dict[str, Any], rows_used: int) -> str:
    """`names` are what the code left."""
    plan, dataset, table = source.plan, source.dataset, names["table"]
    if source.has_counts:
        table = table.assign(**{WHOLE: names["of"]})
    rows = wording.rows_of(plan, dataset)
    if plan.measure.kind == "list":
        return _about_list(source, table, len(names["data"]))
    if plan.measure.kind == "count" and not source.grouped_by:
        count = int(table[source.value].iloc[0])
        counted = wording.rows_of(plan, dataset, count)
        return f"There {'is' if count == 1 else 'are'} {counted}.{_still_open(source, names)}"
    known = table.dropna(subset=source.value)
    if plan.having and rows_used and known.empty:
        return f"No result is {limits(plan.having)}."
    if plan.groups and not (rows_used or plan.measure.field) and len(names["data"]):
        labels = " and ".join(f"“{dataset.field(name).label}”" for name in plan.groups)
        return f"None of the {wording.rows_of(plan, dataset, len(names['data']))} has {labels}."
    if not rows_used or known.empty:
        measured = dataset.field(plan.measure.field).noun if plan.measure.field else ""
        return f"There are no {rows}{f' that have any {measured}' if measured else ''}."
    name = lower_first(wording.measure_name(plan, dataset))
    if plan.measure.label and plan.measure.kind == "share" and not name.endswith("rate"):
        name += " rate"
    if plan.measure.kind == "count" and not plan.across:
        text = _about_groups(source, known, rows, is_count=True)
        return wording.upper_first(text) + _still_open(source, names)
    if plan.measure.kind == "distinct" and not plan.across:
        name = f"number of {name}"
    if source.keys:
        text = _about_groups(source, known, name, is_count=False)
    else:
        text = f"the {name} is {_amount(source, known.iloc[0])}{_in_context(source, names)}."
    if plan.has_two_times:
        return f"Among {rows}, {text}" if plan.row_filters else wording.upper_first(text)
    return f"Among {wording.rows_of(plan, dataset, rows_used)}, {text}"


def _in_context(source: TableCode, names: dict[str, Any]) -> str:
    """A long time in its other unit, and the median, as a few slow tickets pull a mean far up."""
    plan, unit = source.plan, wording.unit_of(source.plan, source.dataset)
    if unit not in ("hours", "days") or plan.across or plan.measure.kind == "sum":
        return ""
    hours = names["table"][source.value].iloc[0] * HOURS_IN[unit]
    other = with_unit(hours / 24, "days") if unit == "hours" else with_unit(hours, "hours")
    text = f" ({other})" if hours >= 48 or unit == "days" else ""
    values = names["data"][source.value]
    if plan.measure.kind == "mean" and values.count() > 2:
        text += f", and the median {with_unit(values.median(), unit)}"
    return text


def _still_open(source: TableCode, names: dict[str, Any]) -> str:
    """A count of someone's tickets is easily taken for what they are working on."""
    plan, dataset, rows = source.plan, source.dataset, names["data"].index
    used, roles = wording.fields_of(plan, dataset), dataset.roles
    is_of_someone = any(roles[r].name in f.columns for f in used for r in OWNERS if r in roles)
    is_settled = any(f.kind == "time" or f.uses_now or f is roles.get("state") for f in used)
    is_open = roles.get(OPEN.field)
    if not (is_of_someone and is_open and len(rows)) or is_settled or is_open in used:
        return ""
    if dataset.unknown_states:
        return " That counts the finished ones too."
    count = int(dataset.series(is_open).loc[rows].sum())
    return f" That counts the finished ones too: {count:,} {'is' if count == 1 else 'are'} open."


def notes(source: TableCode, data: pd.DataFrame, table: pd.DataFrame) -> list[str]:
    """Empty values, periods that are cut short, and periods that the data does not cover."""
    return [*_empty_values(source, data), *_coverage(source), *_thin_leader(source, data, table)]


def _about_list(source: TableCode, table: pd.DataFrame, count: int) -> str:
    plan = source.plan
    if table.empty:
        return f"There are no {wording.rows_of(plan, source.dataset)}."
    if not (plan.top and plan.measure.field):
        return f"The table lists {wording.rows_of(plan, source.dataset, len(table))}."
    by = source.dataset.field(plan.measure.field)
    ends = ("latest", "earliest") if by.kind == "time" else ("highest", "lowest")
    what = f"{ends[plan.sort == 'ascending']} {by.noun}{' time' * (by.kind == 'time')}"
    value: Any = table[f"{by.label} ({by.unit})" if by.unit else by.label].iloc[0]
    shown = name_of("day", value) if by.kind == "time" else with_unit(value, by.unit or "")
    among = wording.rows_of(plan, source.dataset, count)
    return f"Among {among}, {table.to_numpy()[0, 0]} has the {what}: {shown}."


def _about_groups(source: TableCode, known: pd.DataFrame, name: str, is_count: bool) -> str:
    plan, keys = source.plan, source.keys
    is_lowest = plan.sort == "ascending"
    named = known[known[keys[0].label] != EMPTY_LABEL]  # A note says how many have no value.
    ranked = (named if len(named) else known).sort_values(
        source.value, ascending=is_lowest, kind="stable"
    )
    best = ranked[source.value].iloc[0]
    told = [_told(source, row) for _, row in ranked.head(NAMED_IN_SENTENCE).iterrows()]
    subject = f"the number of {name}" if is_count else f"the {name}"
    if len(known) == 1:
        when = "at the end of" if plan.measure.kind == "backlog" else "for"
        labels = ", ".join(_label(key, known[key.label].iloc[0]) for key in keys)
        return f"{subject} is {_amount(source, known.iloc[0])} {when} {labels}."
    if keys[0].unit and len(keys) > 1 and not plan.is_ranked:
        parts = listed([lower_first(key.label) for key in keys])
        return f"by {parts}, {subject} is highest for {told[0]}."
    if keys[0].unit and not plan.is_ranked:
        text = f"{subject} peaked {'on' if keys[0].unit == 'day' else 'in'} {told[0]}"
        latest = _told(source, known.iloc[-1])
        return f"{text}; the latest is {latest}." if latest != told[0] else f"{text}."
    ties = int((ranked[source.value] == best).sum())
    first = listed(told[:ties] + ["others"] * (ties > len(told)))
    values = ranked[source.value].tolist()
    is_cut_in_a_tie = values[len(told) : len(told) + 1] == [values[len(told) - 1]]
    following = told[ties:] + ["others"] * is_cut_in_a_tie
    rest = f", followed by {listed(following)}" if told[ties:] else ""
    if is_count:
        verb, end = "have" if ties > 1 else "has", "fewest" if is_lowest else "most"
        return f"{first} {verb} the {end} {name}{rest}."
    return f"{subject} is {'lowest' if is_lowest else 'highest'} for {first}{rest}."


def _told(source: TableCode, row: "pd.Series[Any]") -> str:
    labels = " / ".join(_label(key, row[key.label]) for key in source.keys)
    return f"{labels} ({_amount(source, row, ', {}')})"


def _label(key: Key, label: str) -> str:
    if key.unit:
        return name_of(key.unit, pd.Timestamp(label))
    if key.field.unit and label != EMPTY_LABEL:
        unit = key.field.unit.removesuffix("s") if label.endswith(" 1") else key.field.unit
        return f"{key.field.noun} {label} {unit}"
    needs_name = key.field.kind in ("number", "flag") and not key.field.levels
    return (
        f"{lower_first(key.label)} {label}" if needs_name and not key.field.flag_clauses else label
    )


def _amount(source: TableCode, row: "pd.Series[Any]", counts: str = " ({})") -> str:
    value, whole = row[source.value], row.get(WHOLE, 0)
    text = with_unit(value, wording.unit_of(source.plan, source.dataset))
    if not whole > 0:
        return text
    return text + counts.format(f"{value * whole / 100:,.0f} of {whole:,.0f}")


def with_unit(value: float, unit: str) -> str:
    number = _number(value)
    if unit in ("", "%"):
        return f"{number}{unit}"
    return f"{number} {unit.removesuffix('s') if number == '1' else unit}"


def _number(value: float) -> str:
    if float(value).is_integer():
        return f"{value:,.0f}"
    return f"{value:,.1f}" if abs(value) >= 10 else f"{value:.3g}"


def _empty_values(source: TableCode, data: pd.DataFrame) -> list[str]:
    plan, dataset = source.plan, source.dataset
    found = []

    def note(count: int, noun: str, fate: str, among: str = "") -> None:
        if count:
            verb = "has" if count == 1 else "have"
            found.append(f"{among}{dataset.count_of(count)} {verb} no {noun}: {fate}.")

    if not plan.has_two_times:
        for key in source.grouped_by:
            fate = "shown as (empty)" if source.keeps_empty_labels and not key.unit else "left out"
            noun = key.field.noun + " time" * bool(key.unit)
            note(int(data[key.label].isna().sum()), noun, fate)
        if source.value in data and plan.measure.kind not in ("count", "list"):
            names = [plan.measure.field or "", *(part.field for part in plan.measure.where)]
            noun = listed([dataset.field(name).noun for name in names if name], "or")
            note(int(data[source.value].isna().sum()), noun, "left out")
    state, used = dataset.roles.get("state"), wording.fields_of(plan, dataset)
    of_all = "Of those copied, " if dataset.history else ""
    if state and any(field is not state and state.name in field.columns for field in used):
        note(dataset.empties(state), state.noun, "counted as open", of_all)
    for condition in split_open_at_end(plan.filters)[0]:
        field = dataset.field(condition.field)
        is_negated = not isinstance(condition, Flag | Empty) and condition.negate
        if is_negated or isinstance(condition, Range | Flag):
            fate = f"the filter on it {'keeps' if is_negated else 'drops'} such rows"
            note(dataset.empties(field) * (not field.uses_now), field.noun, fate, of_all)
        elif isinstance(condition, OneOf):
            for value in sorted(set(condition.values).difference(dataset.values(field))):
                found.append(f"No {dataset.noun} in the data has {field.noun} {value}.")
    return found


def _coverage(source: TableCode) -> list[str]:
    plan, dataset = source.plan, source.dataset
    found = []
    for condition in plan.filters:
        field = dataset.field(condition.field)
        is_past = field.name not in ("left_backlog", NEXT_BREACH)
        if isinstance(condition, During) and is_past and (span := dataset.span(field)):
            last = dataset.now if dataset.as_of else span[1]
            for start, end in (period.bounds(dataset.now) for period in condition.periods):
                if start.date() < span[0].date() or start > last:
                    days = " to ".join(name_of("day", moment) for moment in span)
                    found.append(f"{field.label} times in the data run from {days}.")
                elif end - timedelta(days=1) > dataset.now > start and condition.relation == "in":
                    found.append("The period is not over yet.")
    if plan.bucket and plan.bucket.unit != "day" and (spans := axis_spans(plan, dataset)):
        unit = plan.bucket.unit
        first, after_last = spans[0][0], spans[-1][1] - timedelta(seconds=1) + timedelta(days=1)
        edges = {"first": first, "last": after_last}
        cut = [edge for edge, day in edges.items() if start_of(unit, day).date() != day.date()]
        if cut and plan.measure.kind != "backlog":
            found.append(f"The data covers only part of the {' and the '.join(cut)} {unit}.")
    return list(dict.fromkeys(found))


def _thin_leader(source: TableCode, data: pd.DataFrame, table: pd.DataFrame) -> list[str]:
    """An average or a rate that tops a ranking is often that of a handful of rows."""
    is_average = source.plan.measure.kind in ("mean", "median", "percentile", "share")
    if not (is_average and source.plan.is_ranked and source.value in data and len(table)):
        return []
    if [key.field.kind for key in source.keys] != ["category"]:
        return []
    column = source.keys[0].label
    leader = table[column].iloc[0]
    count = int(((data[column] == leader) & data[source.value].notna()).sum())
    return [f"{leader} rests on only {source.dataset.count_of(count)}."] * (count < FEW_ROWS)
