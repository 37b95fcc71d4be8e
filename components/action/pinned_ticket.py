"""The pinned ticket: its details, what surrounds it, similar incidents and the changes made."""

from datetime import tzinfo
from functools import partial
from html import escape

import streamlit as st

from components.action.around import draw_around
from components.action.ticket_buttons import draw_ticket_buttons, propose_values
from components.shared.change_card import HISTORY, draw_card
from components.shared.reruns import redraw_page, redrawing
from components.shared.safe_text import draw_html, draw_plain, label, link_html
from components.shared.session_cache import cached_read
from components.shared.similar_incidents import draw_similar_incidents
from components.shared.status import showing_errors
from components.shared.url_state import Pin, unpin
from services.changes.service import Changes
from services.desk import Desk
from services.servicenow.records import format_time
from services.servicenow.tables import field_label
from services.store.schema import utc_now
from services.tickets.context import PinnedTicket, read_pinned
from services.tickets.slas import Sla, time_left

FIELDS = (
    *("state", "priority", "caller_id", "requested_for", "requested_by", "cat_item", "category"),
    *("assignment_group", "assigned_to", "opened_at", "cmdb_ci", "hold_reason", "close_code"),
    *("type", "risk", "start_date", "end_date", "problem_id", "parent_incident"),
    *("request_item.requested_for", "request_item", "request"),
)
TEXTS = ("description", "workaround", "close_notes")
SLA_COLOURS = {"running": "blue", "paused": "gray", "met": "green", "breached": "red"}
JOURNAL_TAGS = {"work_notes": "Work note, internal", "comments": "Comment, seen by the caller"}
MAX_ENTRIES = 200
MAX_CHANGES = 20


def load_ticket(desk: Desk, pin: Pin) -> PinnedTicket:
    read = partial(read_pinned, desk.servicenow, pin.number, pin.table, pin.sys_id)
    return cached_read(desk, "ticket", pin, read)


def draw_unpin_button() -> None:
    on_click = redrawing(unpin)
    st.button("Unpin", icon=":material/close:", type="tertiary", size="small", on_click=on_click)


def draw_pinned_ticket(desk: Desk, ticket: PinnedTicket) -> None:
    record = ticket.record
    with st.container(horizontal=True, wrap=False):
        with st.container():
            heading = f"{link_html(record.number, ticket.url)} {escape(record.title)}"
            draw_html(f'<h2 class="ticket-title">{heading}</h2>')
        draw_unpin_button()
    draw_ticket_buttons(desk, record)
    details, similar, changes = st.tabs(
        ["Details and journal", "Similar incidents", "My changes"],
        key="ticket-tab",
        on_change=redraw_page,
    )
    with details, st.container(key="ticket-details", gap="xsmall"):
        with st.container(gap="xsmall"):
            _draw_details(desk, ticket)
        with st.container(key="around"):
            draw_around(desk, record)
        with st.container(gap="xsmall"):
            _draw_journal(ticket, desk.servicenow.zone)
    if similar.open:
        with similar, showing_errors():
            can_change = record.flag("active") and not desk.service(Changes).read_only
            use = partial(propose_values, desk, record)
            draw_similar_incidents(desk, record, use if can_change else None)
    if changes.open:
        with changes:
            made = desk.service(Changes).log(sys_id=record.sys_id, limit=MAX_CHANGES + 1)
            for change in made[:MAX_CHANGES]:
                draw_card(desk, [change], HISTORY)
            if len(made) > MAX_CHANGES:
                st.caption(f"The newest {MAX_CHANGES}. The change log has the rest.")
            if not made:
                st.caption("What you change on this ticket is listed here, with Undo.")


def _draw_details(desk: Desk, ticket: PinnedTicket) -> None:
    record, servicenow = ticket.record, desk.servicenow
    names = dict.fromkeys([*FIELDS, *servicenow.settings.extra_fields_of(record.table)])
    shown = {name: record.text(name, servicenow.zone) for name in names}
    shown["assigned_to"] = shown["assigned_to"] or "Nobody"
    cells = "".join(
        f"<div><dt>{escape(field_label(record.table, name))}</dt><dd>{escape(text)}</dd></div>"
        for name, text in shown.items()
        if text
    )
    draw_html(f'<dl class="ticket-fields">{cells}</dl>')
    none = "You cannot read SLAs" if ticket.slas is None else "No SLA"
    st.markdown(" ".join(map(_sla_badge, ticket.slas or ())) or f":gray-badge[{none}]")
    for name in TEXTS:
        if text := record.value(name):
            draw_plain(
                text if name == "description" else f"{field_label(record.table, name)}: {text}"
            )


def _sla_badge(sla: Sla) -> str:
    left = f"{time_left(sla.due, utc_now())} left" if sla.due and sla.standing == "running" else ""
    text = label(f"{sla.name}: {left or sla.standing}")
    return f":{SLA_COLOURS[sla.standing]}-badge[:material/timer: {text}]"


def _draw_journal(ticket: PinnedTicket, zone: tzinfo) -> None:
    entries = "".join(
        f'<article class="journal-entry {entry.kind}"><header>'
        f"<strong>{JOURNAL_TAGS[entry.kind]}</strong> {escape(entry.author)}"
        f"{', ' + format_time(entry.time, zone) if entry.time else ''}</header>"
        f'<p class="as-typed">{escape(entry.text)}</p></article>'
        for entry in ticket.journal[:MAX_ENTRIES]
    )
    if entries:
        draw_html(entries)
    else:
        st.caption("No work notes or comments yet.")
    if len(ticket.journal) > MAX_ENTRIES:
        st.caption(f"The newest {MAX_ENTRIES} of {len(ticket.journal):,}. ServiceNow has the rest.")
