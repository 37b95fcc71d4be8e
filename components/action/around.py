"""What surrounds the pinned ticket. It is read only once the ticket itself is on the page."""

from collections.abc import Sequence
from functools import partial
from html import escape

import streamlit as st

from components.action.background_read import background_read
from components.action.surge import numbers_html
from components.action.ticket_rows import row_html
from components.shared.safe_text import draw_html, link_html, text_html
from components.shared.status import showing_errors
from services.desk import Desk
from services.servicenow.instance import ServiceNow
from services.servicenow.orders import OrderedItem
from services.servicenow.records import Record
from services.text.markup import from_html
from services.tickets.around import MAX_CALLER_TICKETS, Around, read_around
from services.tickets.slas import length_text
from services.tickets.surroundings import CHANGES_BEFORE, CallerTickets, Device, start_of_change

ROWS_SHOWN = 3


@st.fragment
def draw_around(desk: Desk, ticket: Record) -> None:
    with showing_errors():
        found = background_read(desk, "around", ticket.sys_id, partial(read_around, desk, ticket))
        draw_html(_html(desk.servicenow, ticket, found) if found else _note("Looking around…"))


def _html(servicenow: ServiceNow, ticket: Record, around: Around) -> str:
    parts = []
    if surge := around.surge:
        parts.append(
            f'<section class="in-surge"><h3>Part of a surge</h3><p>{escape(surge.sentence)}</p>'
            f"{numbers_html(surge)}</section>"
        )
    if order := around.order:
        parts.append(_section("What was ordered", [_item(each, ticket) for each in order.items]))
        tasks = [row_html(each, each.label("state")) for each in order.tasks]
        parts.append(_section("Catalog tasks", tasks))
    if problem := around.problem:
        parts.append(_section("Problem", [row_html(problem, "") + _workaround(problem)]))
    changes = [row_html(each, _timing(each, ticket)) for each in around.changes]
    parts.append(_section(f"Changes on the item, from {CHANGES_BEFORE.days} days before", changes))
    files = [
        f"<p>{link_html(each.file_name, servicenow.link('sys_attachment', each.sys_id))}</p>"
        for each in around.attachments
    ]
    parts.append(_section("Attachments", files))
    if around.caller_tickets:
        parts.append(_caller_tickets(servicenow, around.caller_tickets))
    parts.append(_section("The caller's devices", [_device(each) for each in around.devices]))
    parts += map(_note, around.notes)
    return "".join(parts) or _note("No other tickets, devices, problem, changes or files.")


def _section(title: str, rows: Sequence[str], ending: str = "") -> str:
    shown, rest = "".join(rows[:ROWS_SHOWN]), rows[ROWS_SHOWN:]
    more = f"<details><summary>{len(rest)} more</summary>{''.join(rest)}{ending}</details>"
    return f"<section><h3>{title}</h3>{shown}{more if rest else ending}</section>" if rows else ""


def _note(text: str) -> str:
    return f'<p class="note">{escape(text)}</p>'


def _item(item: OrderedItem, ticket: Record) -> str:
    record = item.record
    row = "" if record.sys_id == ticket.sys_id else row_html(record, record.label("state"))
    answers = "".join(f"<br>{escape(answer.line)}" for answer in item.answers)
    return f"{row}<p><strong>{escape(item.name)}</strong>{answers}</p>"


def _workaround(problem: Record) -> str:
    # Where the workaround is a journal, only its display value holds the text.
    if text := from_html(problem.value("workaround") or problem.label("workaround")):
        return text_html(f"**Workaround:**\n{text}")
    can_read = problem.has("workaround")
    return _note("It has no workaround." if can_read else "You cannot read its workaround.")


def _timing(change: Record, ticket: Record) -> str:
    start, opened = start_of_change(change), ticket.time("opened_at")
    if not (start and opened):
        return ""
    return f"{length_text(abs(start - opened))} {'before' if start <= opened else 'after'}"


def _caller_tickets(servicenow: ServiceNow, found: CallerTickets) -> str:
    """The open ones first, then those that are like this one."""

    def row(record: Record) -> str:
        opened = record.time("opened_at")
        day = f"{opened.astimezone(servicenow.zone):%d %b %Y}" if opened else ""
        parts = [
            "alike" * (record in found.alike),
            record.label("state") if record.is_open else day,
        ]
        return row_html(record, ", ".join(filter(None, parts)), "soon" * record.is_open)

    records = sorted([*found.alike, *found.others], key=lambda each: not each.is_open)
    older = f"Only the newest {MAX_CALLER_TICKETS} of a kind were read. Search for the rest."
    title = "The caller's other tickets" if found.is_complete else "The caller's newest tickets"
    return _section(
        title, [row(each) for each in records], "" if found.is_complete else _note(older)
    )


def _device(device: Device) -> str:
    warranty = device.warranty_ends and f"warranty until {device.warranty_ends}"
    details = escape(", ".join(filter(None, [device.model, warranty])))
    return f"<p>{link_html(device.name, device.url)} {details}</p>"
