"""Which conversation and ticket are open, and the address that lets a link or a reload find them.

The session holds them, and the address only follows. It cannot be the source: each request carries
the address that the browser had when it was sent, which may be from before the last click.
"""

from dataclasses import dataclass
from datetime import timedelta

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from components.shared.dialogs import close_dialog
from services.desk import Desk
from services.store.conversations import Conversation
from services.store.schema import utc_now

NEW = "new"
RESUME_WITHIN = timedelta(hours=8)


@dataclass(frozen=True)
class Pin:
    """The table and sys_id are known if the ticket was picked here, and not named by a link."""

    number: str = ""
    table: str = ""
    sys_id: str = ""


def follow_address(mode: str) -> None:
    """Open what the address names, if the user has just arrived or pressed Back or Forward."""
    run = get_script_run_ctx()
    if "arrived" not in st.session_state or (run and run.is_history_navigation):
        open_chat(mode, st.query_params.get("chat", ""), st.query_params.get("ticket", ""))
        close_dialog()
        st.session_state["arrived"] = True


def show_in_address(mode: str) -> None:
    """Written on every run, as the server cannot know what the browser has now."""
    if mode == "action" and (number := pinned().number):
        st.query_params.from_dict({"ticket": number})
    else:
        st.query_params.from_dict({"chat": st.session_state.get(f"chat-{mode}", NEW)})


def open_chat(mode: str, conversation_id: str, ticket: str = "") -> None:
    """In Action, a `ticket` is pinned, which opens its own conversation."""
    number = ticket.strip().upper() if mode == "action" else ""
    if mode == "action" and number != pinned().number:
        pin(number)
    if conversation_id and not number:
        keep_open(mode, conversation_id)


def open_conversation(desk: Desk, mode: str, subject: str = "") -> Conversation | None:
    """None for a new chat, which is stored with its first request."""
    if subject:
        return next(iter(desk.conversations.recent(mode, subject=subject, limit=1)), None)
    if chosen := st.session_state.get(f"chat-{mode}"):
        found = desk.conversations.get(chosen)
    else:
        latest = desk.conversations.recent(mode, subject="", limit=1)
        found = next((c for c in latest if utc_now() - c.updated_at < RESUME_WITHIN), None)
    if found and (found.mode, found.subject) != (mode, ""):
        found = None
    keep_open(mode, found.id if found else NEW)
    return found


def keep_open(mode: str, conversation_id: str) -> None:
    st.session_state[f"chat-{mode}"] = conversation_id


def pinned() -> Pin:
    found: Pin = st.session_state.get("pin", Pin())
    return found


def pin(number: str, table: str = "", sys_id: str = "") -> None:
    st.session_state["pin"] = Pin(number.upper(), table, sys_id)


def unpin() -> None:
    pin("")
