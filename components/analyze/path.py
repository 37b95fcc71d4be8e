"""The switch between the checked plan and the code agent."""

import streamlit as st

from components.shared.safe_text import label
from services.analysis.service import Analysis

HELP = (
    "On: the model writes pandas code, which runs in a confined process. "
    "Off: the question is read into a checked plan, which is safer with a small model."
)


def draw_path_switch(analysis: Analysis) -> bool:
    if reason := analysis.why_no_code:
        st.caption(label(f"The code agent is off. {reason}"), width="content")
        return False
    return st.toggle(
        "Code agent", analysis.prefers_code, key="use-code", help=HELP, persist_state="session"
    )
