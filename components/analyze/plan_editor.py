"""Widgets with which the user corrects how a question was read. No model is involved."""

from collections.abc import Callable
from typing import Any, get_args

import streamlit as st
from pydantic import ValidationError

from components.analyze.filter_editor import draw_field_box, draw_filters
from components.shared.dialogs import close_dialog, dialog, dialog_button
from components.shared.status import showing_errors
from services.analysis import wording
from services.analysis.dataset import Dataset
from services.analysis.errors import PlanError
from services.analysis.events import AnalysisReply
from services.analysis.plan import STATISTICS, ChartKind, DurationUnit, Measure, Plan
from services.analysis.service import Analysis
from services.analysis.validation import check_plan
from services.servicenow.filter_wording import limits
from services.text.periods import Unit

Send = Callable[[str, Plan], None]

MEASURES = {"count": "Count", "share": "Share", "distinct": "Different values", "sum": "Total"}
MEASURES |= {"mean": "Mean", "median": "Median", "percentile": "Percentile", "min": "Lowest"}
MEASURES |= {"max": "Highest", "backlog": "Backlog", "list": "List the rows"}
SORTS = {"natural": "Natural order", "descending": "Highest first", "ascending": "Lowest first"}


def draw_plan_editor(analysis: Analysis, reply: AnalysisReply, key: str, send: Send) -> None:
    if dialog_button(
        "Adjust", f"correct-{key}", on_open=_forget_edits, icon=":material/tune:", type="tertiary"
    ):
        _edit(analysis, reply, send)


def _forget_edits() -> None:
    for stale in [name for name in st.session_state if str(name).startswith("edit-")]:
        del st.session_state[stale]


@dialog("Adjust the reading", "medium")
def _edit(analysis: Analysis, reply: AnalysisReply, send: Send) -> None:
    with showing_errors():
        plan, dataset = analysis.editable(reply)
        filters = draw_filters("Only rows with", plan.filters, dataset, "edit-rows")
        measure = _draw_measure(plan.measure, dataset)
        changes = {"filters": filters, "measure": measure, **_draw_shape(plan, measure, dataset)}
        if st.button("Run", type="primary"):
            try:
                corrected = plan.replace(**changes)
            except ValidationError as error:
                raise PlanError("The plan is not complete.", "Fill in every box.") from error
            check_plan(corrected, dataset)
            rows = wording.conditions(corrected.filters, dataset)
            close_dialog()
            send(", ".join(filter(None, (wording.title(corrected, dataset), rows))), corrected)
            st.rerun()


def _draw_measure(old: Measure, dataset: Dataset) -> Measure:
    parts: dict[str, Any] = {}
    with st.container(horizontal=True):
        kind = _select("Measure", MEASURES, old.kind)
        if kind in (*STATISTICS, "distinct", "list"):
            fields = {
                "distinct": dataset.offered("category", "id"),
                "list": dataset.offered("time", "number"),
            }.get(kind, dataset.offered("number"))
            current = old.field if (kind in STATISTICS) == (old.kind in STATISTICS) else None
            name = "Sorted by" if kind == "list" else "Of"
            parts["field"] = draw_field_box(name, fields, current, dataset, f"edit-of-{kind}")
        if kind == "percentile":
            parts["percentile"] = st.number_input("Percentile", 0.1, 99.9, old.percentile or 90.0)
        if kind in STATISTICS and parts["field"] and (unit := dataset.field(parts["field"]).unit):
            parts["unit"] = _select("In", {u: u for u in get_args(DurationUnit)}, old.unit or unit)
    if kind == "share":
        parts["where"] = draw_filters("The share that has", old.where, dataset, "edit-part")
    return Measure.model_validate({"kind": kind, **parts})


def _draw_shape(plan: Plan, measure: Measure, dataset: Dataset) -> dict[str, Any]:
    parts: dict[str, Any] = {"groups": [], "bucket": None, "having": None, "across": None}
    if measure.kind != "list":
        with st.container(horizontal=True):
            names = [f.name for f in dataset.offered("category", "flag", "number")] + plan.groups
            parts["groups"] = st.multiselect(
                "Group by",
                list(dict.fromkeys(names)),
                plan.groups,
                format_func=lambda name: dataset.field(name).label,
                max_selections=2,
                placeholder="Nothing",
            )
            units = {"": "None"} | {unit: unit.title() for unit in get_args(Unit) if dataset.times}
            if unit := _select("Time bucket", units, plan.bucket.unit if plan.bucket else ""):
                current = plan.bucket.field if plan.bucket else None
                time = draw_field_box(
                    "On",
                    sorted(dataset.times, key=lambda t: t is not dataset.main_time),
                    current,
                    dataset,
                    "edit-time",
                )
                versus = plan.bucket.versus if plan.bucket and measure.kind == "count" else None
                parts["bucket"] = {"field": time, "unit": unit, "versus": versus}
        if plan.having and st.checkbox(f"Only results {limits(plan.having)}", True):
            parts["having"] = plan.having
        if plan.across and st.checkbox(f"Then take the {plan.across} of the results", True):
            parts["across"] = plan.across
    with st.container(horizontal=True):
        parts["sort"] = _select("Sort", SORTS, plan.sort)
        parts["top"] = st.number_input(
            "Keep the top", min_value=1, value=plan.top, placeholder="All"
        )
        charts = {kind: kind.title() for kind in get_args(ChartKind)} | {"auto": "Automatic"}
        parts["chart"] = _select("Chart", charts, plan.chart)
    has_two_keys = len(parts["groups"]) + bool(parts["bucket"]) > 1
    return parts | {"top_within": plan.top_within and bool(parts["top"]) and has_two_keys}


def _select(name: str, options: dict[str, str], current: str) -> str:
    values = list(options)
    return st.selectbox(
        name, values, values.index(current), options.__getitem__, key=f"edit-{name}"
    )
