"""What the address holds, so that a link or a reload opens it: the conversation and the ticket."""

from datetime import timedelta

import streamlit as st

from services.desk import Desk
from services.store.conversations import Conversation
from services.store.schema import utc_now

NEW = "new"
RESUME_WITHIN = timedelta(hours=8)


def open_conversation(desk: Desk, mode: str, subject: str = "") -> Conversation | None:
    """None for a new chat, which is stored with its first request."""
    if subject:
        return next(iter(desk.conversations.recent(mode, subject=subject, limit=1)), None)
    chosen = st.query_params.get("chat") or st.session_state.get(f"chat-{mode}")
    if chosen:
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
    if st.query_params.get("chat") != conversation_id:
        st.query_params["chat"] = conversation_id


def pinned_number() -> str:
    """Coming back from another mode, whose address names nothing, finds the last one again."""
    if "ticket" in st.query_params or "chat" in st.query_params:
        st.session_state["pinned"] = st.query_params.get("ticket", "").strip().upper()
    elif st.session_state.get("pinned"):
        st.query_params["ticket"] = st.session_state["pinned"]
    return str(st.session_state.get("pinned", ""))


def pinned_identity(number: str) -> tuple[str, str]:
    """The table and sys_id, if the ticket was picked here and not named by a link."""
    picked, table, sys_id = st.session_state.get("pinned-identity", ("", "", ""))
    return (table, sys_id) if picked == number else ("", "")


def pin(number: str, table: str, sys_id: str) -> None:
    st.session_state["pinned-identity"] = (number.upper(), table, sys_id)
    st.query_params.from_dict({"ticket": number})


def unpin() -> None:
    st.session_state["pinned"] = ""
    st.query_params.clear()
