"""Dialogs that stay open until they are closed.

Streamlit's own lasts only until the page is next drawn, which happens whenever a reply or a sync
ends. So the session holds which one is open.
"""

from collections.abc import Callable
from typing import Any, Literal, TypeVar

import streamlit as st

from components.shared.reruns import redraw_page

Draw = TypeVar("Draw", bound=Callable[..., None])

OPEN = "open-dialog"


def dialog(
    title: str, width: Literal["small", "medium", "large"] = "small"
) -> Callable[[Draw], Draw]:
    return st.dialog(title, width=width, on_dismiss=close_dialog)


def dialog_button(
    text: str, key: str, on_open: Callable[[], object] | None = None, **options: Any
) -> bool:
    """Whether its dialog is to be drawn."""

    def on_click() -> None:
        if on_open:
            on_open()
        st.session_state[OPEN] = key
        redraw_page()

    st.button(text, key, on_click=on_click, **options)
    return bool(st.session_state.get(OPEN) == key)


def close_dialog() -> None:
    """It goes when the page is next drawn."""
    st.session_state.pop(OPEN, None)
