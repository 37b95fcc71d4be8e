"""The layout of Action, in which everything that depends on the pinned ticket moves at once.

Streamlit draws from top to bottom, and leaves the last run's elements in place, and live, until
they are replaced. So the ticket is read before anything shows it. The highlight and the address
then move together, and all that belonged to the last ticket is taken off the page with them.
"""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from components.action.chat import draw_agent_chat
from components.action.pinned_ticket import draw_pinned_ticket, draw_unpin_button, load_ticket
from components.action.queues import draw_queues
from components.action.ticket_buttons import draw_button_cards
from components.action.ticket_rows import listen_for_picks
from components.action.today import draw_today
from components.shared.focus import draw_skip_to_chat
from components.shared.status import draw_error, showing_errors
from components.shared.url_state import Pin, pinned, show_in_address
from services.desk import Desk
from services.errors import DeskhandError
from services.tickets.context import PinnedTicket


def draw_workspace(desk: Desk) -> None:
    workspace = st.container(key="workspace")
    with workspace:
        listen_for_picks()
        draw_skip_to_chat()
    left, right = workspace.columns([60, 40], gap="small")
    left = left.container(key="tickets-side", gap="xsmall")
    pin = pinned()
    loaded = _load(desk, pin)
    record = loaded.record if isinstance(loaded, PinnedTicket) else None
    sys_id = record.sys_id if record else ""

    with left.container(gap="xsmall"):
        draw_queues(desk, sys_id)
    show_in_address("action")
    shown = pin.number, sys_id
    if st.session_state.setdefault("fully-drawn", shown) != shown:
        st.session_state["fully-drawn"] = None
        left, right = _emptied_slot(left), _emptied_slot(right)

    if loaded:
        with left.container(key="pinned-ticket", border=True, gap="xsmall"):
            _draw_pane(desk, loaded)
    with right.container(key="chat-side", gap="xsmall"):
        with st.container(key="button-cards", gap="xsmall"):
            draw_button_cards(desk, record)
        with st.container(key="agent-chat", gap="xsmall"):
            draw_agent_chat(desk, record)
    st.session_state["fully-drawn"] = shown
    if not loaded:  # Last, so that no card or reply waits while it is read.
        with left.container(key="today", border=True, gap="xsmall"):
            draw_today(desk)


def _load(desk: Desk, pin: Pin) -> PinnedTicket | DeskhandError | None:
    try:
        return load_ticket(desk, pin) if pin.number else None
    except DeskhandError as error:
        return error


def _draw_pane(desk: Desk, loaded: PinnedTicket | DeskhandError) -> None:
    if isinstance(loaded, PinnedTicket):
        with showing_errors():
            draw_pinned_ticket(desk, loaded)
    else:
        draw_error(loaded)
        draw_unpin_button()


def _emptied_slot(parent: DeltaGenerator) -> DeltaGenerator:
    """The next place in `parent`, with nothing of the last run left in it."""
    slot = parent.empty()
    # A container inherits the children of the one that it replaces, and an `empty` that is
    # replaced at once is never sent. A block of another type is always sent, and inherits nothing.
    slot.expander("")
    slot.empty()
    return slot
