"""Runs a plain plan: check it, compile it, execute that code, and put the result into words."""

import math
import operator
from collections.abc import Sequence
from functools import reduce
from typing import Any

import pandas as pd

from services.analysis import summary, wording
from services.analysis.compiler.chart import ChartCode
from services.analysis.compiler.keys import axis_spans, keys_of
from services.analysis.compiler.table import TableCode
from services.analysis.completeness import check_complete
from services.analysis.dataset import Dataset
from services.analysis.errors import PlanError
from services.analysis.events import MAX_STORED_ROWS, AnalysisReply
from services.analysis.frames import figure_json, table_rows
from services.analysis.plan import STATISTICS, Measure, Plan, open_at_end
from services.analysis.validation import check_plan, respelled
from services.servicenow.filters import During, Empty, Filter
from services.text.periods import LENGTHS

MAX_CELLS = 2_000_000


def run_plan(plan: Plan, dataset: Dataset) -> AnalysisReply:
    source, names = _execute(plan, dataset)
    table, data = names["table"], names["data"]
    rows_used = len(used_rows(source, names))
    code, figures, notes = source.text, [], summary.notes(source, data, table)
    if source.keys and plan.chart != "none" and table[source.value].notna().any():
        chart = ChartCode(source, table)
        exec(chart.text, names)
        code, figures, notes = code + chart.text, [figure_json(names["fig"])], notes + chart.notes
    return AnalysisReply(
        sentence=summary.sentence(source, names, rows_used),
        title=wording.title(plan, dataset),
        table=table_rows(table.head(MAX_STORED_ROWS)),
        label_count=_label_count(source),
        rows_left_out=max(len(table) - MAX_STORED_ROWS, 0),
        figures=figures,
        reading=wording.reading(plan, dataset),
        notes=notes,
        basis=dataset.basis,
        rows_read=len(dataset.frame),
        rows_used=rows_used,
        code=code,
        plan=plan,
    )


def _label_count(source: TableCode) -> int | None:
    if source.plan.measure.kind == "list":
        return 0
    return len(source.keys) if source.keys and source.plan.measure.shows_counts else None


def plan_table(plan: Plan, dataset: Dataset) -> pd.DataFrame:
    """The whole table alone."""
    table: pd.DataFrame = _execute(plan, dataset)[1]["table"]
    return table.reset_index(drop=True)


def compiled(plan: Plan, dataset: Dataset) -> TableCode:
    assert plan.is_plain, "The compiler would pass over the rest."
    check_plan(plan, dataset)
    plan = respelled(plan, dataset)
    check_complete(plan, dataset)
    source = TableCode(plan, dataset)
    _check_size(source)
    return source


def _execute(plan: Plan, dataset: Dataset) -> tuple[TableCode, dict[str, Any]]:
    source = compiled(plan, dataset)
    names: dict[str, Any] = {"df": dataset.frame}
    # Safe in this process: the compiler wrote every line, and all else in it is a literal.
    exec(source.text, names)
    return source, names


def _check_size(source: TableCode) -> None:
    """Showing empty periods as zero multiplies the periods by the groups."""
    plan, dataset = source.plan, source.dataset
    if not (plan.bucket and plan.groups):
        return
    length = LENGTHS[plan.bucket.unit]
    periods = sum(
        (end - start) / (start + length - start) for start, end in axis_spans(plan, dataset)
    )
    keys = source.grouped_by[-len(plan.groups) :]
    groups = math.prod(len(key.order or dataset.values(key.field)) for key in keys)
    if periods * min(groups, len(dataset.frame)) > MAX_CELLS:
        raise PlanError(
            f"That table could have more than {MAX_CELLS:,} rows.",
            "Use a longer time bucket, a shorter period or a coarser grouping.",
        )


def used_rows(source: TableCode, names: dict[str, Any]) -> pd.Index:
    """The rows that pass the filters, less those left out for an empty value."""
    plan, data = source.plan, names["data"]
    if plan.has_two_times:
        either: pd.Index = names["first"].index.union(names["second"].index)
        return either
    needed = [key.label for key in source.grouped_by if key.unit or not source.keeps_empty_labels]
    if source.value in data and plan.measure.kind not in ("count", "list"):
        needed.append(source.value)
    known = [data[name].notna() for name in needed]
    rows: pd.Index = data.index[reduce(operator.and_, known).to_numpy()] if known else data.index
    return rows


def tickets_plan(plan: Plan, labels: Sequence[str], dataset: Dataset) -> Plan:
    """Lists the tickets behind one row of a result, given its label cells in order, if any.

    The first labels alone stand for all the rows that start so, as in a pie's inner ring.
    """
    keys = keys_of(plan, dataset)
    if plan.across:
        keys = keys[1:] if plan.bucket else keys[:-1]
    filters: list[Filter] = [*plan.filters, *plan.measure.where]
    if len(labels) < len(keys) and (plan.is_ranked or plan.having):
        raise PlanError("This part leaves some of its tickets out.", "Select an outer slice.")
    for key, label in zip(keys, labels, strict=False):
        if key.unit or key.field.kind != "time":
            filters.append(key.filter_for(label))
        elif label == key.field.label:  # The second of two compared dates was picked.
            moved = plan.replace(filters=filters).axis_filters
            update = {"field": key.field.name}
            filters = [f.model_copy(update=update) if f in moved else f for f in filters]
    if plan.measure.kind == "backlog" and keys and keys[0].unit:
        *asked, period = plan.replace(filters=filters).axis_filters
        filters = [condition for condition in filters if condition not in (*asked, period)]
        filters += open_at_end(period.field, period.periods[0])
    by = plan.measure.field if plan.measure.kind in STATISTICS else None
    if by:
        filters.append(Empty(field=by, negate=True))
    dated = [each for each in filters if isinstance(each, During) and not each.negate]
    implied = [Empty(field=each.field, negate=True) for each in dated]
    filters = [f for at, f in enumerate(filters) if f not in (*implied, *filters[:at])]
    return Plan(filters=filters, measure=Measure(kind="list", field=by), sort="descending")
