"""What a lead does with a reply: pin it to the report, or download its table."""

from collections.abc import Callable
from functools import partial

import pandas as pd
import streamlit as st

from services.analysis.events import AnalysisReply
from services.analysis.reports.service import Reports
from services.analysis.reports.spreadsheets import as_csv, as_xlsx
from services.analysis.service import Analysis
from services.events import Turn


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
