"""Makes sure that the page shows what a callback did."""

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx


def redraw_page() -> None:
    """Call it last in a callback.

    The browser sends a click together with a fragment's poll if they fall in the same moment.
    The click's callback then runs, but only that fragment is drawn.
    """
    if (run := get_script_run_ctx()) and run.fragment_ids_this_run:
        st.rerun()
