"""The editable rows of a change card."""

from itertools import groupby

import streamlit as st

from components.shared.change_form import ChangeForm
from components.shared.safe_text import draw_plain, label
from services.changes.batch import shared_rows
from services.changes.builder import AS_IT_IS, ONE_LEVEL
from services.changes.fields import CITED, TITLE, Form
from services.changes.model import Change, FieldChange, Value
from services.changes.options import FieldOptions
from services.changes.transitions import FIXED_STATE
from services.changes.wording import EMPTY, before_and_after
from services.desk import Desk

JOURNAL_BADGES = {
    "work_notes": ":gray-badge[:material/lock: Work note] :small[The caller does not see it.]",
    "comments": ":orange-badge[:material/campaign: Comment] :small[The caller will see it.]",
}
SWITCH_LABELS = {"work_notes": "Make it a comment", "comments": "Make it a work note"}
HINTS = {"reference": "Type a name", "people": "Names to add, with ; between"}
BY_NUMBER = ("parent_incident", "problem_id", "rfc", CITED)
TEXT_HEIGHTS = {"text": 84, "journal": 130, "html": 240}
MAX_BEFORE_IN_LINE = 60
SUGGESTED = ":violet[:small[:material/lightbulb: Suggested]]"


def draw_fields(desk: Desk, form: ChangeForm) -> None:
    change = form.waiting[0]
    for in_pairs, rows in groupby(shared_rows(form.waiting), _is_narrow):
        with (
            st.grid(2, min_column_width=150, gap="xsmall")
            if in_pairs
            else st.container(gap="xsmall")
        ):
            for row in rows:
                with st.container(gap="xxsmall", key=f"row-{row.name}-{form.key}"):
                    _draw_row(desk, change, row, form)


def draw_add_field(desk: Desk, form: ChangeForm) -> None:
    shown = {row.name for row in shared_rows(form.waiting)}
    table = form.waiting[0].table
    labels = Form(desk.servicenow, table).labels
    fixed = {"state"} if table in FIXED_STATE else set()
    if shown and (others := sorted(labels.keys() - shown - fixed, key=labels.__getitem__)):
        key = f"add-{form.key}"
        st.menu_button(
            "Add a field",
            others,
            format_func=lambda name: label(labels[name]),
            key=key,
            type="tertiary",
            on_click=form.add_field,
            args=(key,),
        )


def _is_narrow(row: FieldChange) -> bool:
    return row.kind in ("choice", "reference", "derived") and not row.question


def _draw_row(desk: Desk, change: Change, row: FieldChange, form: ChangeForm) -> None:
    title = label(row.label) + (" \\*" if row.required else "")
    if row.kind == "derived" and not row.question:
        _draw_derived(row)
        return
    if row.kind == "people" and change.undoes:
        draw_plain(before_and_after(row))
        return
    if row.kind == "journal":
        _draw_readers(row, form)
    is_shared = bool(change.batch) and change.action == "update"
    offered = _by_label(desk.service(FieldOptions).for_row(change, row), row, is_shared)
    blank = ""
    if is_shared and not row.required and row.kind not in ("journal", "people"):
        left_alone = "Stays if in the group" if row.implied else AS_IT_IS.label
        blank = EMPTY if row.differs else left_alone
    key = form.bind(row, offered)
    if offered:
        st.selectbox(
            title,
            list(offered),
            index=None,
            key=key,
            on_change=form.save,
            placeholder=blank or "Choose",
            accept_new_options=row.kind == "reference",
        )
    elif row.kind in TEXT_HEIGHTS:
        st.text_area(
            title,
            key=key,
            on_change=form.save,
            height=TEXT_HEIGHTS[row.kind],
            placeholder="Required" if row.required and row.kind == "journal" else blank,
            label_visibility="collapsed" if row.kind == "journal" else "visible",
        )
    else:
        hint = blank or ("Type a number" if row.name in BY_NUMBER else HINTS.get(row.kind))
        st.text_input(title, key=key, on_change=form.save, placeholder=hint, autocomplete="off")
    if row.kind == "people" and change.action == "update":
        st.caption("Added to those who are on it.")
    if row.suggested:
        st.markdown(SUGGESTED)
    if row.question:
        st.markdown(f":orange[:small[:material/help: {label(row.question)}]]")
    if change.action == "update" and not is_shared and _has_a_before(row):
        _draw_before(row)


def _has_a_before(row: FieldChange) -> bool:
    return row.kind not in ("journal", "people") and row.name != CITED


def _draw_readers(row: FieldChange, form: ChangeForm) -> None:
    with st.container(horizontal=True, vertical_alignment="center", gap="xxsmall"):
        st.markdown(JOURNAL_BADGES[row.name], width="stretch")
        st.button(
            SWITCH_LABELS[row.name],
            key=f"switch-{row.name}-{form.key}",
            icon=":material/swap_horiz:",
            type="tertiary",
            size="small",
            on_click=form.switch,
            args=(row.name,),
        )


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


def _by_label(values: list[Value], row: FieldChange, is_shared: bool) -> dict[str, Value]:
    """A list always has the row's own values, and leaving an optional field empty is an answer."""
    if not values:
        return {}
    offered: dict[str, Value] = {}
    if is_shared and row.name == "priority":
        values = [*ONE_LEVEL.values(), *values]
    listed = {value.raw for value in values}
    own = [each for each in dict.fromkeys([row.after, row.before]) if each.raw not in listed]
    for value in (*(each for each in own if each.raw), *values):
        taken = value.label in offered or not value.label
        offered[f"{value.label} ({value.raw})" if taken else value.label] = value
    if is_shared and not row.required:
        offered[AS_IT_IS.label] = AS_IT_IS
    elif row.question and not row.required:
        offered[f"Leave it as {row.before.label}" if row.before.raw else "Leave it empty"] = (
            row.before
        )
    return offered
