"""Draws a failure as its cause and next step, never as a traceback."""

from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st

from components.shared.safe_text import label
from services.control import as_failure
from services.errors import DeskhandError
from services.events import Failure


def draw_failure(failure: Failure) -> None:
    st.error(f"{label(failure.cause)}\n\n{label(failure.next_step)}", icon=":material/error:")


def draw_error(error: Exception) -> bool:
    """Also the app's last handler, for which True means that the error has been shown."""
    draw_failure(as_failure(error))
    return True


@contextmanager
def showing_errors() -> Iterator[None]:
    """Draw a `DeskhandError` in place, and let the rest of the page go on."""
    try:
        yield
    except DeskhandError as error:
        draw_error(error)
