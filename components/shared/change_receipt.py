"""What became of a confirmed change."""

from collections.abc import Callable

import streamlit as st

from components.shared.change_form import ChangeForm
from components.shared.safe_text import draw_html, draw_plain, label, link_html
from services.changes import undo, wording
from services.changes.model import Change
from services.desk import Desk
from services.servicenow.records import format_time


def draw_receipt(
    desk: Desk, change: Change, form: ChangeForm, on_close: Callable[[], None] | None
) -> None:
    headline = link_html(wording.headline(change), change.url or "")
    draw_html(f"<p><strong>{'⚠' if change.not_kept else '✓'} {headline}</strong></p>")
    draw_rows(change)
    if change.not_kept:
        st.warning(label(" ".join(wording.not_kept(change))), icon=":material/warning:")
    changes, undoable = form.changes, bool(undo.values_to_restore(change))
    when = format_time(change.approved_at, desk.servicenow.zone) if change.approved_at else ""
    told = [f"Approved by {change.approved_by}, {when}.", *wording.side_effects(change)]
    told += [] if undoable else undo.caveats(change)[:1]
    st.caption(label(" ".join([*told, *change.remarks])))
    if form.error:
        st.error(label(form.error), icon=":material/error:")
    with st.container(horizontal=True, gap="xsmall"):
        if undoable and not (change.undoes or changes.read_only or changes.undoing(change)):
            st.button(
                "Undo",
                key=f"undo-{form.key}",
                icon=":material/undo:",
                size="small",
                on_click=form.undo,
            )
        if on_close:
            st.button("Done", key=f"close-{form.key}", size="small", on_click=on_close)


def draw_rows(change: Change) -> None:
    draw_plain("\n".join(wording.rows(change)))
