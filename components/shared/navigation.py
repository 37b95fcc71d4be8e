"""Puts the chosen page beside the sidebar."""

import importlib
from functools import partial

import streamlit as st

from components.shared.problems import showing_errors
from components.shared.sidebar import draw_connection, draw_conversations, user_caption
from services.desk import Desk

MODES = {"ask": "menu_book", "action": "task_alt", "analyze": "bar_chart"}


def draw_navigation(desk: Desk) -> None:
    # A tab that reconnects after someone else has signed in keeps nothing of the last person's.
    if st.session_state.get("owner", desk.owner) != desk.owner:
        st.session_state.clear()
    st.session_state["owner"] = desk.owner

    icons = MODES | ({"settings": "settings"} if desk.is_admin else {})
    pages = [
        st.Page(
            partial(_draw_page, name, desk),
            title=name.capitalize(),
            icon=f":material/{icon}:",
            url_path=name,
            default=name == "ask",
        )
        for name, icon in icons.items()
    ]
    page = st.navigation(pages)
    mode = page.title.lower()
    with st.sidebar:
        if mode in MODES:
            draw_conversations(desk, page, mode)
        user_line = draw_connection(desk)
    with showing_errors():
        page.run()
    # Last, so that an instance which never answers does not hold up the page as well.
    user_line.caption(user_caption(desk))


def _draw_page(name: str, desk: Desk) -> None:
    # Imported when first opened, so that Ask does not wait for pandas or the grid.
    importlib.import_module(f"pages.{name}").render(desk)
