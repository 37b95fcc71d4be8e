"""Surges, each with buttons to link its tickets, write the outage update and dismiss it."""

from functools import partial
from html import escape
from typing import Any

import streamlit as st

from components.action.background_read import background_read
from components.action.ticket_buttons import propose_for_many
from components.action.ticket_rows import number_html
from components.shared.chat import Chat
from components.shared.safe_text import draw_html, label
from components.shared.status import showing_errors
from components.shared.url_state import pin
from services.agent.playbooks.registry import PLAYBOOKS
from services.agent.service import Agent
from services.changes.buttons import Button
from services.changes.model import MAX_BATCH
from services.changes.service import Changes
from services.desk import Desk
from services.tickets.surges.service import Surge, Surges
from services.tickets.today import SurgeReport, possible_causes, read_surges

MAX_NUMBERS = 6


@st.fragment
def draw_surges(desk: Desk, *, in_full: bool) -> None:
    with showing_errors():
        report = background_read(desk, "surges", None, partial(read_surges, desk), at_once=True)
        if report is None:
            return
        for surge in report.surges:
            with st.container(key=f"surge-{surge.numbers[0]}", gap="xxsmall"):
                draw_html(f'<p class="surge-sentence">Surge: {escape(surge.sentence)}</p>')
                if in_full:
                    draw_html(_facts_html(surge))
                    _draw_buttons(desk, surge, report)
        for note in report.notes if in_full else []:
            st.caption(f":material/info: {label(note)}")


def numbers_html(surge: Surge) -> str:
    shown, rest = surge.numbers[:MAX_NUMBERS], surge.numbers[MAX_NUMBERS:]
    html = " ".join(map(number_html, shown))
    if rest:
        more = " ".join(map(number_html, rest))
        html += f" <details><summary>{len(rest)} more</summary>{more}</details>"
    return f'<div class="numbers">{html}</div>'


def _facts_html(surge: Surge) -> str:
    facts = [("Tickets", numbers_html(surge))]
    facts += [("They share", escape(" · ".join(surge.shared)))] * bool(surge.shared)
    facts += [
        (what, f"{number_html(each.number)} {escape(each.title)}")
        for what, each in possible_causes(surge)
    ]
    rows = "".join(f"<dt>{what}</dt><dd>{html}</dd>" for what, html in facts)
    return f'<dl class="surge-facts">{rows}</dl>'


def _draw_buttons(desk: Desk, surge: Surge, report: SurgeReport) -> None:
    def button(text: str, **options: Any) -> bool:
        return st.button(label(text), f"{text}-{surge.numbers[0]}", size="small", **options)

    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        numbers, rest = surge.unlinked[:MAX_BATCH], surge.unlinked[MAX_BATCH:]
        count = f"{len(numbers)} of {len(surge.unlinked)}" if rest else len(numbers)
        if not numbers:
            st.badge("None left to link", icon=":material/check:", color="green")
        elif not desk.service(Changes).read_only and button(
            f"Link {count} under {surge.parent}", icon=":material/account_tree:"
        ):
            link = Button("", "Link {} to its parent", values={"parent_incident": surge.parent})
            propose_for_many(desk, link, numbers)
            st.rerun()
        if button("Outage update", icon=":material/campaign:"):
            _ask_for_update(desk, surge)
            st.rerun()
        if button("Dismiss", type="tertiary", help="Hides it for you until it grows."):
            desk.service(Surges).dismiss(surge)
            report.surges.remove(surge)
            st.rerun()


def _ask_for_update(desk: Desk, surge: Surge) -> None:
    parent, agent = desk.servicenow.get("incident", surge.parent), desk.service(Agent)
    pin(parent.number, parent.table, parent.sys_id)  # First, as `send` ends a fragment's run.
    Chat(desk, "action", parent.number).send(
        PLAYBOOKS["outage_update"].title, lambda said, history: agent.act(said, history, parent)
    )
