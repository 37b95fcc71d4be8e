"""The saved report, which a dialog computes afresh, and what replies and the page share with it."""

from collections.abc import Callable
from dataclasses import replace
from datetime import date
from functools import partial
from typing import Literal

import pandas as pd
import streamlit as st

from components.analyze.chart import draw_chart, draw_rows_left_out, formatted
from components.shared.dialogs import dialog, dialog_button
from components.shared.safe_text import draw_plain, label
from components.shared.status import draw_error, poll_job
from services.analysis.events import AnalysisReply
from services.analysis.reports.downloads import as_csv, as_html, as_xlsx
from services.analysis.reports.overview import Overview
from services.analysis.reports.service import Report, Reports
from services.analysis.service import Analysis
from services.desk import Desk
from services.events import Turn

COLOURS: dict[int, Literal["normal", "inverse", "off"]] = {1: "normal", -1: "inverse", 0: "off"}


def draw_report_button(desk: Desk) -> None:
    reports = desk.service(Reports)
    pins = len(reports.pinned)
    text = f"Report ({pins})" if pins else "Report"
    if dialog_button(text, "open-report", on_open=reports.job.start, icon=":material/summarize:"):
        _draw_dialog(desk)


@dialog("Report", "large")
def _draw_dialog(desk: Desk) -> None:
    reports = desk.service(Reports)
    if reports.job.running:
        poll_job(reports.job, "Computing on fresh data")
    elif reports.job.error:
        draw_error(reports.job.error)
    elif report := reports.latest:
        pinned = reports.pinned
        kept = {key: reply for key, reply in report.replies.items() if key in pinned}
        _draw_report(desk, replace(report, replies=kept))


def _draw_report(desk: Desk, report: Report) -> None:
    with st.container(horizontal=True, horizontal_alignment="right"):
        st.download_button(
            "Download as HTML",
            partial(as_html, report),
            file_name=f"report-{date.today()}.html",
            icon=":material/download:",
            type="primary",
            on_click="ignore",
        )
    if report.overview:
        with st.container(border=True):
            with st.container(gap="xxsmall"):
                st.markdown("**Overview**")
                st.caption(label(report.overview_scope))
            draw_overview(report.overview, "report")
    if not report.replies:
        st.markdown("Choose **Pin to report** under a reply, and it appears here with fresh data.")
    for pin_id, reply in report.replies.items():
        with st.container(border=True):
            _draw_pinned(desk, pin_id, reply, report.scopes.get(pin_id, ""))


def _draw_pinned(desk: Desk, pin_id: str, reply: AnalysisReply, scope: str) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        with st.container(gap="xxsmall"):
            if not (reply.figures and reply.plan):  # A plan's chart has the title.
                st.markdown(f"**{label(reply.title)}**")
            if scope:
                st.caption(label(scope))
            draw_plain(reply.sentence)
        draw_downloads(desk.service(Analysis), reply, f"report-{pin_id}")
        st.button(
            "Unpin",
            key=f"unpin-{pin_id}",
            icon=":material/keep_off:",
            type="tertiary",
            on_click=desk.service(Reports).unpin,
            args=(pin_id,),
        )
    _draw_result(reply, f"report-{pin_id}")
    for number, section in enumerate(reply.sections):
        st.markdown(f"**{label(section.title)}**")
        draw_plain(section.sentence)
        _draw_result(section, f"report-{pin_id}-section-{number}")


def _draw_result(reply: AnalysisReply, key: str) -> None:
    for number, figure in enumerate(reply.figures):
        draw_chart(reply, figure, f"{key}-{number}")
    table, columns = formatted(reply.table)
    if not reply.figures and table.size > 1:
        st.dataframe(table, column_config=columns, hide_index=True, placeholder="")
        draw_rows_left_out(reply)
    if reply.code and not reply.answered:
        st.code(reply.code, language="python", wrap_lines=True)
    if reply.answered:
        st.caption(label(" ".join([f"Used {reply.rows_used:,} of {reply.basis}.", *reply.notes])))


def draw_overview(overview: Overview | None, place: str = "page") -> None:
    if overview is None:
        return
    with st.container(key=f"overview-{place}", gap="xxsmall"):
        with st.container(horizontal=True, gap="xsmall"):
            for headline in overview.headlines:
                is_level = headline.value == headline.previous
                st.metric(
                    headline.name,
                    headline.text,
                    "No change" if is_level and headline.change else headline.change,
                    delta_color="off" if is_level else COLOURS[headline.better],
                    delta_arrow="off" if is_level else "auto",
                    help=label(headline.definition),
                    border=True,
                )
        st.caption(overview.caption)


def draw_pin_button(reports: Reports, turn: Turn, reply: AnalysisReply) -> None:
    is_pinned = turn.id in reports.pinned
    pin = partial(reports.pin, turn.id, reply, turn.request)
    st.button(
        "Unpin" if is_pinned else "Pin to report",
        key=f"pin-{turn.id}",
        icon=":material/keep_off:" if is_pinned else ":material/keep:",
        type="tertiary",
        on_click=partial(reports.unpin, turn.id) if is_pinned else pin,
    )


def draw_downloads(analysis: Analysis, reply: AnalysisReply, key: str) -> None:
    def content(write: Callable[[pd.DataFrame], bytes]) -> bytes:
        return write(analysis.full_table(reply))

    if reply.sections:
        st.download_button(
            "Download as HTML",
            partial(as_html, Report.of_one(reply)),
            file_name=f"review-{date.today()}.html",
            key=f"html-{key}",
            icon=":material/download:",
            type="tertiary",
            on_click="ignore",
        )
    for kind, write in (("csv", as_csv), ("xlsx", as_xlsx)) if reply.table else ():
        st.download_button(
            kind.upper(),
            partial(content, write),
            file_name=f"table.{kind}",
            key=f"{kind}-{key}",
            icon=":material/download:",
            type="tertiary",
            on_click="ignore",
        )
