"""Action: the queues and the pinned ticket, beside the cards and the chat."""

import streamlit as st

from components.action.chat import draw_agent_chat
from components.action.pinned_ticket import draw_pinned_ticket, draw_unpin_button, load_ticket
from components.action.queues import draw_queues
from components.action.ticket_buttons import draw_button_cards
from components.shared.session_cache import auto_refresh
from components.shared.status import draw_error
from components.shared.url_state import pinned_number
from services.changes.service import Changes
from services.desk import Desk
from services.errors import DeskhandError
from services.settings import APP_FOLDER
from services.tickets.triage.service import Triage


def render(desk: Desk) -> None:
    st.html(APP_FOLDER / "components" / "action" / "action.css")
    desk.service(Changes).resume()
    left, right = st.container(key="workspace").columns([60, 40], gap="small")
    tickets = left.container(key="tickets-side", gap="xsmall")
    queues = tickets.container(gap="xsmall")
    ticket = None
    if number := pinned_number():
        with tickets.container(key="pinned-ticket", border=True, gap="xsmall"):
            try:
                ticket = load_ticket(desk, number)
                draw_pinned_ticket(desk, ticket)
            except DeskhandError as error:
                draw_error(error)
                draw_unpin_button()
    record = ticket.record if ticket else None
    with queues:
        draw_queues(desk, record.sys_id if record else "")
    with right.container(key="chat-side", gap="xsmall"):
        with st.container(key="button-cards", gap="xsmall"):
            draw_button_cards(desk, record)
        with st.container(key="agent-chat", gap="xsmall"):
            draw_agent_chat(desk, record)
    desk.service(Triage).start()
    auto_refresh()
