"""The headline figures on top of Analyze and of the report."""

from typing import Literal

import streamlit as st

from components.shared.safe_text import label
from services.analysis.reports.overview import Overview

COLOURS: dict[int, Literal["normal", "inverse", "off"]] = {1: "normal", -1: "inverse", 0: "off"}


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
