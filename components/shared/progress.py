"""Draws how far long work has come."""

import streamlit as st

from components.shared.safe_text import label
from services.events import Progress


def draw_progress(progress: Progress) -> None:
    if progress.fraction is None:
        st.caption(f":shimmer[{label(progress.label)}]")
    else:
        st.progress(progress.fraction, label(progress.label))
