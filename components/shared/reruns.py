"""Keeps a click from being lost when it meets a fragment's poll.

The browser sends the two together if they fall in the same moment, and then only the fragment is
run. A poll that is just ending also resets the buttons of the run that has replaced it. Either
way `if st.button(...)` would miss the click. So outside a fragment a button acts in its callback,
which comes first in any run, and the callback ends by drawing the page.
"""

from collections.abc import Callable

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx


def redraw_page() -> None:
    """Call it last: where only a fragment is being run, it does not return."""
    if (run := get_script_run_ctx()) and run.fragment_ids_this_run:
        st.rerun()


def redrawing(action: Callable[..., object], *args: object) -> Callable[[], None]:
    """A callback that does `action(*args)`, and then `redraw_page`."""

    def callback() -> None:
        action(*args)
        redraw_page()

    return callback


def storing(key: str, value: object) -> Callable[[], None]:
    """A callback that keeps `value` in the session."""
    return redrawing(st.session_state.update, {key: value})
