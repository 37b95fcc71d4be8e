"""The buttons that propose a change with no model, and the cards that they make."""

from collections.abc import Callable, Sequence
from functools import partial

import streamlit as st

from components.action.ticks import ticks
from components.shared.change_card import draw_card
from components.shared.reruns import redraw_page, redrawing
from components.shared.safe_text import label
from components.shared.session_cache import refresh
from components.shared.status import draw_error_text
from components.shared.url_state import pin
from services.changes.buttons import (
    Button,
    ButtonCards,
    buttons_for,
    buttons_for_many,
    moves_in_servicenow,
)
from services.changes.service import Changes
from services.desk import Desk
from services.errors import DeskhandError
from services.servicenow.records import Record
from services.servicenow.tables import CATALOG_TABLES

ICONS = {
    "Work note": ":material/lock:",
    "Comment to caller": ":material/campaign:",
    "Chase": ":material/campaign:",
}
LINK_ICON = ":material/open_in_new:"


def draw_new_button(desk: Desk, table: str) -> None:
    if desk.service(Changes).read_only:
        st.badge("Read-only", icon=":material/visibility:", color="gray")
    elif table in CATALOG_TABLES:
        catalog = desk.servicenow.catalog_link()
        st.link_button("Order in ServiceNow", catalog, icon=LINK_ICON, size="medium")
    else:
        new = partial(desk.service(ButtonCards).new, table)
        st.button("New", icon=":material/add:", size="medium", on_click=_press, args=(new,))


def draw_ticket_buttons(desk: Desk, ticket: Record) -> None:
    if desk.service(Changes).read_only:
        return
    with st.container(horizontal=True, gap="xsmall"):
        for button in buttons_for(ticket):
            st.button(
                button.label,
                key=f"button-{button.label}-{ticket.sys_id}",
                icon=ICONS.get(button.label),
                size="medium",
                on_click=_press,
                args=(partial(desk.service(ButtonCards).press, button, ticket),),
            )
        if moves_in_servicenow(ticket):
            url = desk.servicenow.link(ticket.table, ticket.sys_id)
            st.link_button("Set the state in ServiceNow", url, icon=LINK_ICON, size="medium")


def draw_ticked_buttons(desk: Desk, table: str) -> None:
    if not (numbers := ticks().numbers):
        return
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", key="ticked"):
        st.markdown(f"**{len(numbers)} ticked**", help=label(", ".join(numbers)), width="content")
        for button in [] if desk.service(Changes).read_only else buttons_for_many(table):
            st.button(
                button.label,
                key=f"ticked-{button.label}",
                icon=ICONS.get(button.label),
                size="small",
                on_click=propose_for_many,
                args=(desk, button, numbers),
            )
        st.button("Untick all", type="tertiary", size="small", on_click=redrawing(ticks().clear))


def propose_values(desk: Desk, ticket: Record, values: dict[str, str]) -> None:
    button = Button("", f"Set the {' and '.join(values).replace('_', ' ')} of {{}}", values=values)
    _press(partial(desk.service(ButtonCards).press, button, ticket))


def propose_for_many(desk: Desk, button: Button, numbers: Sequence[str]) -> None:
    _press(partial(desk.service(ButtonCards).press_for_many, button, numbers))


def draw_button_cards(desk: Desk, ticket: Record | None) -> None:
    cards = desk.service(ButtonCards)
    draw_error_text(st.session_state.pop("button-error", ""))
    with st.container(horizontal=True, gap="xsmall"):
        for change in cards.waiting_elsewhere(ticket):
            if target := change.target:
                st.button(
                    label(f"Not sent yet: {change.title}"),
                    key=f"waiting-{change.id}",
                    icon=":material/pending_actions:",
                    size="small",
                    on_click=redrawing(pin, target.number, change.table, target.sys_id),
                )
    for card in cards.beside(ticket):
        put_away = partial(_press, partial(cards.put_away, card[0].id))
        draw_card(desk, card, "buttons", on_close=put_away)


def _press(action: Callable[[], object]) -> None:
    try:
        action()
        refresh()  # A card rests on the ticket as it is now, so the page must show that too.
    except DeskhandError as error:
        st.session_state["button-error"] = str(error)
    redraw_page()
