"""One reply in Analyze: the sentence, the chart, and tabs for the table, reading and code."""

from functools import partial

import pandas as pd
import streamlit as st

from components.analyze.chart import (
    draw_chart,
    draw_plan_chart,
    draw_rows_left_out,
    draw_ticket_table,
    draw_tickets,
    formatted,
)
from components.analyze.plan_editor import draw_plan_editor
from components.analyze.questions import draw_offers, send_plan
from components.analyze.report import draw_downloads, draw_pin_button
from components.shared.chat import Chat
from components.shared.safe_text import draw_plain, label
from services.analysis.events import AnalysisReply
from services.analysis.reports.service import Reports
from services.analysis.service import Analysis
from services.desk import Desk
from services.events import Turn


def draw_analysis_reply(desk: Desk, chat: Chat, turn: Turn) -> None:
    reply = turn.last(AnalysisReply)
    if reply is None:
        return
    if reply.sections:
        st.markdown(f"**{label(reply.title)}**")
    _draw_result(desk, chat, reply, turn.id, turn)
    for number, section in enumerate(reply.sections):
        with st.container(border=True):
            if not section.figures:  # A chart has the title.
                st.markdown(f"**{label(section.title)}**")
            _draw_result(desk, chat, section, f"{turn.id}-section-{number}")


def _draw_result(
    desk: Desk, chat: Chat, reply: AnalysisReply, key: str, turn: Turn | None = None
) -> None:
    """A section has no `turn`, since it is pinned with the whole reply."""
    draw_plain(reply.sentence)
    analysis = desk.service(Analysis)
    if not reply.answered and not reply.code:
        draw_offers(analysis, chat, reply, key)
        return
    for number, figure in enumerate(reply.figures):
        chart = f"chart-{key}-{number}"
        if not reply.plan:
            draw_chart(reply, figure, chart)
        elif labels := draw_plan_chart(reply, figure, chart):
            labels = labels if reply.label_count else labels[: _label_count(reply)]
            draw_tickets(analysis, reply, labels, f"tickets-{chart}")
    if reply.is_list and reply.table:
        draw_ticket_table(reply, f"list-{key}")
        draw_rows_left_out(reply)
    elif not reply.figures and pd.DataFrame(reply.table).size > 1:
        _draw_table(analysis, reply, f"inline-{key}")
    used = f"Used {reply.rows_used:,} of {reply.basis}."
    st.caption("  \n".join(label(line) for line in (used, *reply.notes)))
    _draw_details(desk, chat, reply, key, turn)
    draw_offers(analysis, chat, reply, key)


def _draw_details(
    desk: Desk, chat: Chat, reply: AnalysisReply, key: str, turn: Turn | None
) -> None:
    analysis = desk.service(Analysis)
    table = not reply.is_list and reply.table
    parts = {"Table": table, "Reading": reply.reading, "Code": reply.code}
    with st.container(horizontal=True, vertical_alignment="center"):
        shown = st.segmented_control(
            "Details",
            [name for name, content in parts.items() if content],
            key=f"details-{key}",
            label_visibility="collapsed",
        )
        if reply.plan and reply.plan.is_one_result:
            draw_plan_editor(analysis, reply, key, partial(send_plan, analysis, chat, reply))
        if reply.answered and turn:
            draw_pin_button(desk.service(Reports), turn, reply)
        if reply.answered:
            draw_downloads(analysis, reply, key)
    if shown == "Table":
        _draw_table(analysis, reply, f"table-{key}")
    elif shown == "Reading":
        draw_plain("\n".join(reply.reading))
    elif shown == "Code":
        st.code(reply.code, language="python", wrap_lines=True)


def _draw_table(analysis: Analysis, reply: AnalysisReply, key: str) -> None:
    table, columns = formatted(reply.table)
    picked = st.dataframe(
        table,
        column_config=columns,
        hide_index=True,
        key=key,
        placeholder="",
        on_select="rerun",
        selection_mode=["single-row"] if reply.plan else [],
    )
    draw_rows_left_out(reply)
    for row in picked.selection.rows:
        labels = [str(cell) for cell in reply.table[row].values()][: _label_count(reply)]
        draw_tickets(analysis, reply, labels, f"tickets-{key}")


def _label_count(reply: AnalysisReply) -> int:
    return reply.label_count or len(reply.table[0]) - 1
