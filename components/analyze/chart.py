"""A reply's chart, and the tickets behind the part of it that is selected."""

from collections.abc import Sequence
from typing import Any, Literal
from urllib.parse import quote

import pandas as pd
import streamlit as st

from components.analyze.selection import labels_of, selectable
from components.shared.safe_text import label
from services.analysis.compiler.colours import legible
from services.analysis.dates import with_dates
from services.analysis.events import AnalysisReply, Row
from services.analysis.service import Analysis
from services.errors import DeskhandError

ROWS_IN_VIEW, TICKETS_HEIGHT = 5, 215  # Low enough to keep the selected bar in sight.
DATE_FORMATS = {"month": "MMM YYYY", "day": "D MMM YYYY", "minute": "D MMM YYYY HH:mm"}
CHART_CONFIG = {
    "displaylogo": False,
    "modeBarButtons": [["toImage"]],
    "toImageButtonOptions": {"filename": "chart", "scale": 2},
    "showAxisDragHandles": False,
}


def draw_chart(reply: AnalysisReply, figure: dict[str, Any], key: str) -> None:
    shown = _fixed(legible(figure) if reply.plan else figure)
    st.plotly_chart(shown, key=key, config=CHART_CONFIG, alt=reply.title or "Chart")


def draw_plan_chart(reply: AnalysisReply, figure: dict[str, Any], key: str) -> list[str]:
    """Gives the labels of the selected bar, point, slice or cell, if there is one."""
    figure = selectable(legible(figure), next(iter(reply.table[0])))
    chart = st.plotly_chart(
        _fixed(figure),
        key=key,
        config=CHART_CONFIG,
        alt=reply.title or "Chart",
        on_select="rerun",
        selection_mode="points",
    )
    return next((labels_of(point, figure) for point in chart.selection.points), [])


def _fixed(figure: dict[str, Any]) -> dict[str, Any]:
    return figure | {"layout": figure.get("layout", {}) | {"dragmode": False}}


def draw_tickets(analysis: Analysis, reply: AnalysisReply, labels: Sequence[str], key: str) -> None:
    try:
        tickets = analysis.tickets(reply, labels)
    except DeskhandError as error:
        st.caption(label(str(error)))
        return
    count = f"{len(tickets.table) + tickets.rows_left_out:,}"
    shown = f"the first {len(tickets.table):,} of {count}" if tickets.rows_left_out else count
    named = ", ".join(filter(None, labels)) or "this number"
    changed = " in the data as it is now" if tickets.basis != reply.basis else ""
    st.caption(label(f"Tickets behind {named}{changed}: {shown}"))
    if reply.label_count:  # The labels of a comparison do not say it all.
        st.caption(label(tickets.reading[0]))
    if tickets.table:
        draw_ticket_table(tickets.model_copy(update={"scope": reply.scope}), key)


def draw_ticket_table(reply: AnalysisReply, key: str) -> None:
    """Numbers open in Action, unless they come from a file, which may be another instance's."""
    table, columns = formatted(reply.table)
    if "Number" in table and not reply.scope.source:
        table["Number"] = [f"/action?ticket={quote(str(number))}" for number in table["Number"]]
        columns["Number"] = st.column_config.LinkColumn(display_text=r"ticket=(.*)$", pinned=True)
    height: int | Literal["auto"] = TICKETS_HEIGHT if len(table) > ROWS_IN_VIEW else "auto"
    st.dataframe(
        table.round(dict.fromkeys(table.select_dtypes("number"), 1)),
        height=height,
        column_config=columns,
        hide_index=True,
        key=key,
        placeholder="",
    )


def draw_rows_left_out(reply: AnalysisReply) -> None:
    if reply.rows_left_out:
        shown = len(reply.table)
        st.caption(
            f"The first {shown:,} of {shown + reply.rows_left_out:,} rows. Downloads have all."
        )


def formatted(rows: Sequence[Row]) -> tuple[pd.DataFrame, dict[str, Any]]:
    """A table whose dates sort as dates, and how to show those and its numbers."""
    table, precisions = with_dates(pd.DataFrame(rows))
    columns = {
        name: st.column_config.NumberColumn(format="localized")
        for name in table.select_dtypes("number").columns
    }
    for name, precision in precisions.items():
        columns[name] = st.column_config.DatetimeColumn(format=DATE_FORMATS[precision])
    return table, columns
