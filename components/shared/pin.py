"""Which ticket is pinned. The address holds its number, so that a link or a reload opens it."""

import streamlit as st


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
