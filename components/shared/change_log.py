"""The change log: who approved what, and what became of it."""

import streamlit as st

from components.shared.dialogs import dialog, dialog_button
from components.shared.reruns import storing
from services.changes.service import Changes
from services.changes.visibility import visible_log
from services.desk import Desk

PAGE_SIZE = 200


def draw_change_log(desk: Desk) -> None:
    if desk.service(Changes).read_only:
        st.info("Deskhand is set to read-only.", icon=":material/visibility:")
    can_see_others = desk.is_admin and desk.installation.settings.sign_in
    everyone = bool(can_see_others) and st.toggle("Everyone's changes", value=True)
    limit = st.session_state.get("log-rows", PAGE_SIZE)
    log = visible_log(desk, everyone=everyone, limit=limit + 1)
    if not log:
        st.caption("Nothing has been changed yet. Each change that is confirmed is recorded here.")
        return
    st.dataframe(
        [{name.capitalize(): text for name, text in vars(each).items()} for each in log[:limit]],
        column_config={
            "Change": st.column_config.TextColumn(width="large"),
            "Link": st.column_config.LinkColumn(display_text="Open"),
        },
        placeholder="",
        alt="Approved changes, newest first",
    )
    st.caption("To undo a change, pin its ticket in Action and open My changes.")
    if len(log) > limit:
        st.button("Show older", on_click=storing("log-rows", limit * 2))


def draw_change_log_button(desk: Desk) -> None:
    if dialog_button("Change log", "open-change-log", type="tertiary", size="medium"):
        _draw_dialog(desk)


@dialog("Change log", "large")
def _draw_dialog(desk: Desk) -> None:
    draw_change_log(desk)
