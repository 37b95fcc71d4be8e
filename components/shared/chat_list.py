"""The sidebar's list of past chats, by date: open, search, rename and delete."""

from datetime import date, timedelta
from itertools import groupby, islice

import streamlit as st

from components.shared.browser_zone import browser_zone
from components.shared.dialogs import close_dialog, dialog, dialog_button
from components.shared.reruns import redraw_page, redrawing, storing
from components.shared.safe_text import label
from components.shared.url_state import NEW, open_chat, open_conversation, pinned, show_in_address
from services.desk import Desk
from services.errors import DeskhandError
from services.store.conversations import Conversation
from services.store.schema import utc_now
from services.upkeep.retention import delete_conversations

RECENT_CHATS = 6
RENAMING = "renaming-chat"


def draw_chat_list(desk: Desk, mode: str) -> None:
    new_chat = redrawing(_open, mode, NEW)
    st.button("New chat", icon=":material/edit_square:", width="stretch", on_click=new_chat)
    subject = pinned().number if mode == "action" else ""
    current = open_conversation(desk, mode, subject)
    if mode != "action":  # Its address moves with the pinned ticket, once that has been read.
        show_in_address(mode)
    shown = st.session_state.get(f"recent-{mode}", RECENT_CHATS)
    listed = desk.conversations.recent(mode, limit=shown + 1)
    with st.container(gap="xsmall"):
        if listed and (query := _draw_search(mode)):
            listed = list(islice(desk.conversations.search(mode, query), shown + 1))
            if not listed:
                st.caption(f"No chat in {mode.capitalize()} has all of these words.")
        _draw_days(desk, listed[:shown], current)
        if len(listed) > shown:
            more = storing(f"recent-{mode}", shown * 4)
            st.button(":gray[Older]", type="tertiary", on_click=more)


def _draw_search(mode: str) -> str:
    return st.text_input(
        "Search chats",
        key=f"search-chats-{mode}",
        type="search",
        placeholder="Search chats",
        label_visibility="collapsed",
        live="400ms",
        on_change=redraw_page,
    ).strip()


def _draw_days(desk: Desk, listed: list[Conversation], current: Conversation | None) -> None:
    zone = browser_zone(desk)
    today = utc_now().astimezone(zone).date()
    with st.container(gap=None):
        for day, chats in groupby(listed, lambda each: each.updated_at.astimezone(zone).date()):
            st.space("xsmall")
            st.caption(_day_name(day, today))
            for chat in chats:
                is_open = bool(current and current.id == chat.id)
                if is_open and st.session_state.get(RENAMING) == chat.id:
                    _draw_rename_form(desk, chat)
                else:
                    _draw_row(desk, chat, is_open)


def _day_name(day: date, today: date) -> str:
    names = {today: "Today", today - timedelta(days=1): "Yesterday"}
    return names.get(day, f"{day:%a} {day.day} {day:%b %Y}")


def _draw_row(desk: Desk, conversation: Conversation, is_open: bool) -> None:
    title = label(f"{conversation.subject} {conversation.title}")
    with st.container(horizontal=True, wrap=False, gap=None, vertical_alignment="center"):
        st.button(
            f"**{title}**" if is_open else title,
            key=f"conversation-{conversation.id}",
            type="tertiary",
            width="stretch",
            wrap=False,
            on_click=redrawing(_open, conversation.mode, conversation.id, conversation.subject),
        )
        if not is_open:
            return
        st.button(
            "Rename this chat",
            icon=":material/edit:",
            type="tertiary",
            help="Rename this chat",
            key="rename-chat",
            on_click=storing(RENAMING, conversation.id),
        )
        if dialog_button(
            "Delete this chat",
            icon=":material/delete:",
            type="tertiary",
            help="Delete this chat",
            key=f"delete-chat-{conversation.id}",
        ):
            _confirm_deletion(desk, conversation)


def _open(mode: str, conversation_id: str, ticket: str = "") -> None:
    st.session_state[RENAMING] = ""
    open_chat(mode, conversation_id, ticket)


def _draw_rename_form(desk: Desk, conversation: Conversation) -> None:
    key = f"chat-name-{conversation.id}"

    def save() -> None:
        try:
            desk.conversations.rename(conversation.id, st.session_state[key])
        except DeskhandError as error:
            st.toast(label(str(error)), icon=":material/info:")
        else:
            st.session_state[RENAMING] = ""

    with st.form("chat-name", border=False), st.container(gap="xxsmall"):
        st.text_input("Name of the chat", conversation.title, key=key, label_visibility="collapsed")
        with st.container(horizontal=True, gap="xsmall"):
            st.form_submit_button("Save", type="primary", on_click=redrawing(save))
            st.form_submit_button("Cancel", on_click=storing(RENAMING, ""))


@dialog("Delete this chat?")
def _confirm_deletion(desk: Desk, conversation: Conversation) -> None:
    def delete() -> None:
        delete_conversations(desk.database, [conversation.id])
        close_dialog()

    st.markdown(f"**{label(conversation.title)}**")
    st.markdown("This cannot be undone. Changes made in ServiceNow stay, as does the change log.")
    st.button("Delete", type="primary", on_click=redrawing(delete))
