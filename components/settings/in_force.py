"""Every setting and its value. Secrets show only as set."""

import streamlit as st

from services.desk import Desk
from services.health.settings_list import all_settings


def draw(desk: Desk) -> None:
    st.caption("To change one, edit `.env` or the environment, then restart Deskhand.")
    rows = [
        {
            "Setting": each.name,
            "Value": each.shown(desk.env),
            "Meaning": each.meaning.replace("`", ""),
        }
        for settings in all_settings().values()
        for each in settings
    ]
    st.dataframe(sorted(rows, key=lambda row: not row["Value"]), hide_index=True, height=560)
