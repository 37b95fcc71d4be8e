"""Settings: the checks of the set-up, and what an admin looks after."""

import streamlit as st

from components.settings import checks, gaps, in_force, triage
from components.shared import change_log, knowledge_status
from services.desk import Desk

PANELS = {
    "Checks": checks.draw,
    "In force": in_force.draw,
    "Knowledge": knowledge_status.draw,
    "Knowledge gaps": gaps.draw,
    "Triage": triage.draw,
    "Change log": change_log.draw,
}


def render(desk: Desk) -> None:
    st.title("Settings", anchor=False)
    tabs = st.tabs(list(PANELS), key="settings-tab", on_change="rerun")
    for tab, draw in zip(tabs, PANELS.values(), strict=True):
        if tab.open:
            with tab:
                draw(desk)
