"""The tickets of a card for many: those still to be ticked or not, and what became of the rest."""

from collections.abc import Sequence
from html import escape

import streamlit as st

from components.shared.change_form import ChangeForm
from components.shared.safe_text import draw_html, label, link_html
from services.changes import batch, wording
from services.changes.model import Change

MAX_UNSCROLLED = 4
LIST_HEIGHT = 210
MARKS = {"Made": "✓", "Sending": "…", "Not sent": "–"}


def draw_ticks(form: ChangeForm) -> None:
    tickets = [change for change in form.waiting if change.action == "update"]
    # Nothing that happened meanwhile may be out of sight when Confirm covers it.
    is_long = len(tickets) > MAX_UNSCROLLED and not any(change.activity for change in tickets)
    with st.container(
        height=LIST_HEIGHT if is_long else "content",
        border=True,
        gap="xxsmall",
        key=f"tickets-{form.key}",
    ):
        for change in tickets:
            title = change.target.title if change.target else ""
            text, key = label(f"{change.number} {title}"), form.bind_tick(change)
            st.checkbox(text, key=key, on_change=form.save, width="stretch")
            if any(row.kind != "journal" for row in change.fields):
                draw_html(f'<p class="effect">{escape(wording.effect(change))}</p>')
            if change.problem:
                draw_activity([change.problem, *wording.activity(change)])


def draw_results(changes: Sequence[Change]) -> None:
    """Those that need a look come first."""
    ordered = sorted(changes, key=lambda change: wording.result(change) == "Made")
    if items := "".join(map(_result_html, ordered)):
        draw_html(f'<ul class="results" aria-label="Results" tabindex="0">{items}</ul>')


def draw_left_out(card: Sequence[Change]) -> None:
    for line in wording.grouped(batch.left_out(card)):
        st.caption(f":material/do_not_disturb_on: Left out: {label(line)}")


def draw_activity(lines: Sequence[str]) -> None:
    if items := "".join(f'<li class="as-typed">{escape(line)}</li>' for line in lines):
        draw_html(f'<ul class="activity" aria-label="What has happened meanwhile">{items}</ul>')


def _result_html(change: Change) -> str:
    result = wording.result(change)
    told = [] if result == "Not sent" else [wording.effect(change), *wording.not_kept(change)]
    told += [*wording.side_effects(change), *change.remarks]
    told += [change.problem] * (change.status == "applying")
    link = link_html(change.number or change.title, change.url or "")
    details = escape(" ".join(filter(None, told)))
    return f"<li>{MARKS.get(result, '⚠')} {link} {result}. <small>{details}</small></li>"
