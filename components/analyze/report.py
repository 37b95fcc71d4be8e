"""The saved report, in a dialog that computes it afresh each time that it is opened."""

from datetime import date
from functools import partial

import pandas as pd
import streamlit as st

from components.analyze.chart import draw_chart
from components.analyze.overview import draw_overview
from components.analyze.report_buttons import draw_downloads
from components.shared.problems import draw_error
from components.shared.progress import draw_progress
from components.shared.safe_text import draw_plain, label
from services.analysis.events import AnalysisReply
from services.analysis.reports.html_file import as_html
from services.analysis.reports.service import Report, Reports
from services.analysis.service import Analysis
from services.desk import Desk
from services.events import Progress

POLL_SECONDS = 0.4
OPEN = "report-is-open"


def draw_report_button(desk: Desk) -> None:
    reports = desk.service(Reports)
    pins = len(reports.pinned)
    if st.button(f"Report ({pins})" if pins else "Report", icon=":material/summarize:"):
        st.session_state[OPEN] = True
        reports.job.start()
    if st.session_state.get(OPEN):
        _draw_dialog(desk)


def _close() -> None:
    st.session_state[OPEN] = False


@st.dialog("Report", width="large", on_dismiss=_close)
def _draw_dialog(desk: Desk) -> None:
    reports = desk.service(Reports)
    if reports.job.running:
        _follow(reports)
    elif reports.job.error:
        draw_error(reports.job.error)
    elif report := reports.latest:
        pinned = reports.pinned
        kept = {key: reply for key, reply in report.replies.items() if key in pinned}
        _draw_report(desk, Report(report.basis, report.groups, report.overview, kept))


@st.fragment(run_every=POLL_SECONDS)
def _follow(reports: Reports) -> None:
    if not reports.job.running:
        st.rerun()
    draw_progress(reports.job.progress or Progress(label="Computing on fresh data"))


def _draw_report(desk: Desk, report: Report) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(label(" · ".join([report.basis, *report.groups])))
        st.download_button(
            "Download as HTML",
            partial(as_html, report),
            file_name=f"report-{date.today()}.html",
            icon=":material/download:",
            type="primary",
            on_click="ignore",
        )
    draw_overview(report.overview, "report")
    if not report.replies:
        st.markdown("Choose **Pin to report** under a reply, and it appears here with fresh data.")
    for pin_id, reply in report.replies.items():
        with st.container(border=True):
            _draw_pinned(desk, pin_id, reply)


def _draw_pinned(desk: Desk, pin_id: str, reply: AnalysisReply) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        with st.container(gap="xxsmall"):
            if not reply.figures:
                st.markdown(f"**{label(reply.title)}**")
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
    for number, figure in enumerate(reply.figures):
        draw_chart(figure, f"report-{pin_id}-{number}", reply.title)
    if not reply.figures and (table := pd.DataFrame(reply.table)).size > 1:
        st.dataframe(table, hide_index=True, placeholder="")
    if reply.answered:
        st.caption(label(" ".join([f"Used {reply.rows_used:,} of {reply.basis}.", *reply.notes])))
