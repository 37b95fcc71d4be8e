"""The pages, and the sidebar beside them: past conversations, and the instance, user and model."""

import importlib
from functools import partial
from urllib.parse import urlsplit

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from components.shared.chat_list import draw_chat_list
from components.shared.focus import keep_focus
from components.shared.outage import is_outage, note_outage, watching_for_recovery
from components.shared.reruns import redrawing
from components.shared.safe_text import label
from components.shared.status import draw_progress, showing_errors
from components.shared.url_state import follow_address
from services.desk import Desk
from services.errors import DeskhandError
from services.upkeep.warmup import prepare_models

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
    follow_address(mode)
    keep_focus()
    with st.sidebar:
        if mode in MODES:
            draw_chat_list(desk, mode)
        user_line = _draw_connection(desk)
    with watching_for_recovery(desk):
        with showing_errors():
            page.run()
        # Last, so that an instance which never answers does not hold up the page as well.
        user_line.caption(_user_caption(desk))


def _draw_page(name: str, desk: Desk) -> None:
    # Imported when first opened, so that Ask does not wait for pandas or the grid.
    importlib.import_module(f"pages.{name}").render(desk)


def _draw_connection(desk: Desk) -> DeltaGenerator:
    """Gives the place for `_user_caption`."""
    with st.container(border=True, gap="xxsmall"):
        if desk.installation.is_demo:
            st.badge("Demo instance", icon=":material/science:", color="orange")
        else:
            st.caption(f":material/dns: {label(urlsplit(desk.servicenow.url).netloc)}")
        user_line = st.container()
        st.caption(f":material/memory: {label(desk.models.label)}")
        if desk.models.progress:
            _poll_model(desk)
        elif error := desk.models.error:
            st.caption(f":red[{label(str(error))}]")
            st.button("Try again", on_click=redrawing(prepare_models, desk))
        if desk.installation.settings.sign_in:
            st.html('<div class="deskhand-text"><a href="/sign-out">Sign out</a></div>')
    return user_line


def _user_caption(desk: Desk) -> str:
    try:
        return f":material/person: {label(desk.servicenow.me().name)}"
    except DeskhandError as error:
        if is_outage(error):
            note_outage()
        return ":red[:material/link_off: Not connected]"


@st.fragment(run_every=1)
def _poll_model(desk: Desk) -> None:
    if progress := desk.models.progress:
        draw_progress(progress)
    elif error := desk.models.error:
        st.caption(f":red[{label(str(error))}]")
