"""Queue tabs, search, filters, the grid and its pages."""

from dataclasses import replace
from typing import Any

import streamlit as st

from components.action.grid import draw_record_grid
from components.action.ticket_buttons import draw_new_button, draw_ticked_buttons
from components.action.ticks import ticks
from components.shared.change_log import draw_change_log_button
from components.shared.reruns import redraw_page, redrawing
from components.shared.safe_text import label
from components.shared.session_cache import cached_read, refresh
from components.shared.status import showing_errors
from components.shared.url_state import pin
from services.changes.lookup import choices_of
from services.changes.model import Value
from services.changes.options import FieldOptions
from services.desk import Desk
from services.servicenow.tables import TICKET_TABLES
from services.tickets.queues import Listing, Queue, View, list_tickets

MAX_SEARCH_LENGTH = 200
COUNT_UP_TO = 200
"""The grid is read at every refresh, all day, and a longer list is narrowed rather than counted."""
TABLE_NAMES = {table.name: f"{table.label}s" for table in TICKET_TABLES}


def draw_queues(desk: Desk, pinned_id: str) -> None:
    view = _view()
    _draw_controls(desk, view)
    with showing_errors():
        listing = cached_read(desk, "listing", view, lambda: list_tickets(desk.servicenow, view))
        with st.container():
            if listing.page.records:
                draw_record_grid(
                    view,
                    listing,
                    desk.servicenow.zone,
                    pinned_id,
                    ticks(),
                    on_pick=lambda number, sys_id: pin(number, view.table, sys_id),
                    on_sort=lambda sort, descending: _update_view(sort=sort, descending=descending),
                )
            else:
                st.info(_why_empty(desk, view), icon=":material/inbox:")
                if view.text and view.queue != Queue.ALL:
                    st.button("Search all", on_click=_show, kwargs={"queue": Queue.ALL})
        _draw_pager(desk, view, listing)
    draw_ticked_buttons(desk, view.table)


def _view() -> View:
    view: View = st.session_state.setdefault(
        "view", View(queue=Queue.MINE, count_up_to=COUNT_UP_TO)
    )
    return view


def _update_view(**parts: Any) -> None:
    parts.setdefault("page", 0)
    st.session_state["view"] = replace(_view(), **parts)


def _show(**parts: Any) -> None:
    _update_view(**parts)
    redraw_page()


def _control(part: str, value: object) -> dict[str, Any]:
    """Arguments for a widget that shows one part of the view, and sets it."""
    key = f"view-{part}"
    if st.session_state.get(key) != value:  # Else a rerun would wipe out what is being typed.
        st.session_state[key] = value

    def update() -> None:
        chosen = st.session_state[key]
        _update_view(**{part: tuple(chosen) if isinstance(chosen, list) else chosen})
        if part == "table":
            _update_view(states=())
            ticks().clear()
        redraw_page()

    return {"key": key, "on_change": update}


def _draw_controls(desk: Desk, view: View) -> None:
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.segmented_control(
            "Queue",
            list(Queue),
            required=True,
            label_visibility="collapsed",
            **_control("queue", view.queue),
        )
        st.space("stretch")
        draw_change_log_button(desk)
        draw_new_button(desk, view.table)
    with st.container(horizontal=True, wrap=False, gap="xsmall", key="search"):
        st.selectbox(
            "Table",
            list(TABLE_NAMES),
            format_func=TABLE_NAMES.__getitem__,
            label_visibility="collapsed",
            width=160,
            **_control("table", view.table),
        )
        st.text_input(
            "Search",
            type="search",
            max_chars=MAX_SEARCH_LENGTH,
            placeholder="Words, caller or number",
            label_visibility="collapsed",
            **_control("text", view.text),
        )
        _draw_filters(desk, view)


def _draw_filters(desk: Desk, view: View) -> None:
    in_use = sum(map(bool, (view.priorities, view.states, view.groups)))
    panel = st.popover(
        f"Filters ({in_use})" if in_use else "Filters",
        icon=":material/filter_list:",
        key="filters",
        on_change=redraw_page,
    )
    if not panel.open:
        return
    with panel, st.container(width=320), showing_errors():
        servicenow, groups = desk.servicenow, desk.service(FieldOptions).listed("sys_user_group")
        priorities = choices_of(servicenow, view.table, "priority")
        _draw_filter("Priority", "priorities", view.priorities, priorities)
        _draw_filter("State", "states", view.states, choices_of(servicenow, view.table, "state"))
        _draw_filter("Assignment group", "groups", view.groups, groups)


def _draw_filter(title: str, part: str, chosen: tuple[str, ...], offered: list[Value]) -> None:
    labels = {raw: raw for raw in chosen} | {value.raw: value.label for value in offered}
    st.multiselect(
        title,
        list(dict.fromkeys([*(value.raw for value in offered), *chosen])),
        format_func=labels.__getitem__,
        placeholder="Any",
        **_control(part, list(chosen)),
    )


def _draw_pager(desk: Desk, view: View, listing: Listing) -> None:
    as_of = listing.as_of.astimezone(desk.servicenow.zone)
    with st.container(horizontal=True, wrap=False, vertical_alignment="center", key="pager"):
        st.caption(label(f"{listing.count_text}, as of {as_of:%H:%M %Z}"), width="stretch")
        st.button(
            "Refresh", icon=":material/refresh:", type="tertiary", on_click=redrawing(refresh)
        )
        for text, icon, step, possible in (
            ("Previous", "chevron_left", -1, view.page > 0),
            ("Next", "chevron_right", 1, listing.page.has_more),
        ):
            st.button(
                text,
                icon=f":material/{icon}:",
                type="tertiary",
                disabled=not possible,
                on_click=_show,
                kwargs={"page": view.page + step},
            )


def _why_empty(desk: Desk, view: View) -> str:
    things = TABLE_NAMES[view.table].lower()
    if view.page:
        return f"There are no more {things}. Go back a page."
    if view.text or view.priorities or view.states or view.groups:
        return f"No {things} match. Try other words, fewer filters or another queue."
    if view.queue == Queue.ALL:
        return f"There are no {things} that this account can read."
    if view.queue == Queue.MY_GROUPS and not desk.servicenow.me().groups:
        return "You are in no group in ServiceNow. All shows every ticket."
    return f"No open {things} are in this queue. All shows every one."
