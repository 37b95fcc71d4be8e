"""The editable rows of a change card."""

from itertools import groupby

import streamlit as st

from components.shared.change_form import ChangeForm
from components.shared.safe_text import draw_plain, label
from services.changes.fields import TITLE
from services.changes.lookup import FieldOptions
from services.changes.model import Change, FieldChange, Value
from services.changes.wording import EMPTY
from services.desk import Desk

JOURNAL_BADGES = {
    "work_notes": ":gray-badge[:material/lock: Work note] :small[The caller does not see it.]",
    "comments": ":orange-badge[:material/campaign: Comment] :small[The caller will see it.]",
}
TEXT_HEIGHTS = {"text": 84, "journal": 130, "html": 240}
MAX_BEFORE_IN_LINE = 60
SUGGESTED = ":violet[:small[:material/lightbulb: Suggested]]"


def draw_fields(desk: Desk, change: Change, form: ChangeForm) -> None:
    for in_pairs, rows in groupby(change.fields, _is_narrow):
        with (
            st.grid(2, min_column_width=150, gap="xsmall")
            if in_pairs
            else st.container(gap="xsmall")
        ):
            for row in rows:
                with st.container(gap="xxsmall", key=f"row-{row.name}-{form.key}"):
                    _draw_row(desk, change, row, form)


def _is_narrow(row: FieldChange) -> bool:
    return row.kind in ("choice", "reference", "derived") and not row.question


def _draw_row(desk: Desk, change: Change, row: FieldChange, form: ChangeForm) -> None:
    title = label(row.label) + (" \\*" if row.required else "")
    if row.kind == "derived" and not row.question:
        _draw_derived(row)
        return
    if row.kind == "journal":
        st.markdown(JOURNAL_BADGES[row.name])
    offered = _by_label(desk.service(FieldOptions).for_row(change, row), row)
    key = form.bind(row, offered)
    if offered:
        st.selectbox(
            title,
            list(offered),
            index=None,
            key=key,
            on_change=form.save,
            placeholder="Choose",
            accept_new_options=row.kind == "reference",
        )
    elif row.kind in TEXT_HEIGHTS:
        st.text_area(
            title,
            key=key,
            on_change=form.save,
            height=TEXT_HEIGHTS[row.kind],
            placeholder="Required" if row.required and row.kind == "journal" else None,
            label_visibility="collapsed" if row.kind == "journal" else "visible",
        )
    else:
        hint = "Type a name" if row.kind == "reference" else None
        st.text_input(title, key=key, on_change=form.save, placeholder=hint, autocomplete="off")
    if row.suggested:
        st.markdown(SUGGESTED)
    if row.question:
        st.markdown(f":orange[:small[:material/help: {label(row.question)}]]")
    if change.action == "update" and row.kind != "journal":
        _draw_before(row)


def _draw_derived(row: FieldChange) -> None:
    before = f"{row.before.label} → " if row.differs and row.before.label else ""
    if row.after.label:
        st.markdown(f":small[{label(row.label)}: **{label(before + row.after.label)}**]")
    if row.suggested:
        st.markdown(SUGGESTED)


def _draw_before(row: FieldChange) -> None:
    """Also for a row that is unchanged so far, so that typing does not move the Confirm button."""
    if len(row.before.label) <= MAX_BEFORE_IN_LINE or row.name == TITLE:
        st.caption(f"Before: {label(row.before.label or EMPTY)}")
    else:
        with st.expander("Before", type="compact"):
            draw_plain(row.before.label)


def _by_label(values: list[Value], row: FieldChange) -> dict[str, Value]:
    """A list always has the row's own values, and leaving an optional field empty is an answer."""
    if not values:
        return {}
    offered: dict[str, Value] = {}
    listed = {value.raw for value in values}
    own = [each for each in dict.fromkeys([row.after, row.before]) if each.raw not in listed]
    for value in (*(each for each in own if each.raw), *values):
        taken = value.label in offered or not value.label
        offered[f"{value.label} ({value.raw})" if taken else value.label] = value
    if row.question and not row.required:
        offered[f"Leave it as {row.before.label}" if row.before.raw else "Leave it empty"] = (
            row.before
        )
    return offered
