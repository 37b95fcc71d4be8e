"""Lists in which a click pins a ticket. They are plain HTML, as a widget for each row is slow."""

from html import escape

import streamlit as st

from components.shared.reruns import redraw_page
from components.shared.url_state import pin
from services.servicenow.records import Record

_JS = """
export default function ({ setTriggerValue }) {
  const report = event => {
    const picked = event.target.closest?.("button[data-ticket]");
    if (picked) setTriggerValue("picked", { ...picked.dataset });
  };
  document.addEventListener("click", report);
  return () => document.removeEventListener("click", report);
}
"""
_listener = st.components.v2.component("ticket_picks", js=_JS, isolate_styles=False)
_KEY = "ticket-picks"


def listen_for_picks() -> None:
    """Once on the page, and outside any fragment, so that a pick draws the whole page again."""

    def on_pick() -> None:
        if picked := st.session_state[_KEY].get("picked"):
            pin(*(str(picked.get(name, "")) for name in ("ticket", "table", "id")))
            redraw_page()

    _listener(key=_KEY, on_picked_change=on_pick)


def row_html(record: Record, reason: str, tone: str = "plain", words: str = "") -> str:
    quote = f"<q>{escape(words)}</q>" if words else ""
    return (
        f'<button class="ticket-row {tone}" data-ticket="{escape(record.number)}" '
        f'data-table="{escape(record.table)}" data-id="{escape(record.sys_id)}" '
        f'title="{escape(record.title)}"><span class="number">{escape(record.number)}</span> '
        f'<span class="title">{escape(record.title)}</span> '
        f'<span class="reason">{escape(reason)}</span> {quote}</button>'
    )


def number_html(number: str) -> str:
    return f'<button class="ticket-number" data-ticket="{escape(number)}">{escape(number)}</button>'
