"""Settings: the checks of the set-up, and what an admin looks after."""

import importlib

import streamlit as st

from services.desk import Desk

PANELS = {
    "Checks": "checks_panel",
    "In force": "settings_panel",
    "Knowledge": "knowledge_panel",
    "Knowledge gaps": "gaps_panel",
    "Triage": "triage_panel",
    "Change log": "change_log_panel",
}


def render(desk: Desk) -> None:
    st.title("Settings", anchor=False)
    tabs = st.tabs(list(PANELS), key="settings-tab", on_change="rerun")
    for tab, module in zip(tabs, PANELS.values(), strict=True):
        if tab.open:
            with tab:
                importlib.import_module(f"components.{module}").draw(desk)
