"""Settings: the checks of the set-up, and what an admin looks after."""

import streamlit as st

from components.settings.knowledge import draw_gaps, draw_index
from components.settings.setup import draw_checks, draw_settings
from components.settings.triage import draw_triage
from components.shared.change_log import draw_change_log
from services.desk import Desk

PANELS = {
    "Checks": draw_checks,
    "In force": draw_settings,
    "Knowledge": draw_index,
    "Knowledge gaps": draw_gaps,
    "Triage": draw_triage,
    "Change log": draw_change_log,
}


def render(desk: Desk) -> None:
    st.title("Settings", anchor=False)
    tabs = st.tabs(list(PANELS), key="settings-tab", on_change="rerun")
    for tab, draw in zip(tabs, PANELS.values(), strict=True):
        if tab.open:
            with tab:
                draw(desk)
