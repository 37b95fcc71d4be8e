"""The before/after card of a change, which becomes its receipt."""

from collections.abc import Callable
from html import escape

import streamlit as st

from components.shared.change_fields import draw_fields
from components.shared.change_form import ChangeForm
from components.shared.change_receipt import draw_receipt, draw_rows
from components.shared.problems import showing_errors
from components.shared.safe_text import draw_html, label, link_html
from components.shared.similar_incidents import draw_suggested_group
from services.changes import wording
from services.changes.model import Change
from services.changes.service import Changes
from services.desk import Desk

POLL_SECONDS = 1
CONFIRM_LABELS = {"comments": "Confirm: send to caller", "work_notes": "Confirm: add work note"}


def draw_change_card(desk: Desk, change_id: str) -> None:
    """Draw the change as it stands now, with Confirm, Discard or Undo."""
    with showing_errors():
        draw_change(desk, desk.service(Changes).get(change_id), "chat")


def draw_change(
    desk: Desk, change: Change, place: str, on_close: Callable[[], None] | None = None
) -> None:
    """`place` keeps the widgets apart when a page shows one change twice."""
    form = ChangeForm.of(desk, change, place)
    if change.status == "discarded":
        st.caption(f":material/block: {label(wording.headline(change))}")
        return
    with st.container(border=True, gap="xsmall", key=f"card-{form.key}"), showing_errors():
        if change.is_open:
            _draw_open(desk, change, form)
        elif change.status == "applying":
            st.markdown(f":material/hourglass_top: **{label(wording.headline(change))}**")
            draw_rows(change)
            _follow(desk, change.id)
        else:
            draw_receipt(desk, change, form, on_close)
    # A ticket's history lists an approved undo by itself.
    undoing = desk.service(Changes).undoing(change)
    if undoing and not (place == "history" and undoing.approved_at):
        draw_change(desk, undoing, place)


def _draw_open(desk: Desk, change: Change, form: ChangeForm) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"**{label(change.title)}**", width="stretch")
        st.badge("Not sent yet", color="gray")
    if change.target:
        st.caption(label(change.target.title))
    # Each part has a fixed container, so that a message which appears leaves the focus in place.
    with st.container(gap="xsmall"):
        draw_fields(desk, change, form)
    with st.container(gap="xsmall"):
        _draw_messages(change)
    names = [row.name for row in change.fields]
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.button(
            CONFIRM_LABELS.get(names[0], "Confirm") if len(names) == 1 else "Confirm",
            key=f"confirm-{form.key}-{form.look}",
            type="primary",
            disabled=desk.service(Changes).read_only,
            on_click=form.confirm,
            args=(form.look,),
        )
        st.button("Discard", key=f"discard-{form.key}", on_click=form.discard)
        draw_suggested_group(desk, change, form.key, form.fill_in)
    if form.error:
        st.error(label(form.error), icon=":material/error:")


def _draw_messages(change: Change) -> None:
    if change.duplicates:
        st.markdown(":orange-badge[:material/content_copy: May be a duplicate of]")
        links = (f"{link_html(t.number, t.url)} {escape(t.title)}" for t in change.duplicates)
        draw_html(f"<p>{'<br>'.join(links)}</p>")
    for note in wording.cautions(change):
        st.caption(f":material/info: {label(note)}")
    if change.problem:
        st.warning(label(change.problem), icon=":material/warning:")
    # The box of a journal entry already says who reads it.
    if any(row.kind != "journal" for row in change.fields):
        st.caption(f":material/visibility: {label(wording.audience(change))}")


@st.fragment(run_every=POLL_SECONDS)
def _follow(desk: Desk, change_id: str) -> None:
    changes = desk.service(Changes)
    changes.resume()
    change = changes.get(change_id)
    if change.status != "applying":
        st.rerun()
    st.caption(label(change.problem or "Waiting for ServiceNow."))
