"""Which conversation each mode has open. The address holds it, so that a reload keeps it."""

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
