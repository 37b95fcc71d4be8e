"""The set-up: its checks, with what to fix, and the settings that are in force."""

import streamlit as st

from components.shared.safe_text import label
from components.shared.status import draw_error, draw_progress
from services.checks import Check
from services.desk import Desk
from services.events import Progress
from services.health.doctor import Doctor
from services.health.settings_list import all_settings

POLL_SECONDS = 0.5
BADGES = {
    "ok": ":green-badge[:material/check: OK]",
    "warning": ":orange-badge[:material/warning: Note]",
    "failed": ":red-badge[:material/close: Fix]",
}


def draw_checks(desk: Desk) -> None:
    doctor = desk.service(Doctor)
    if not doctor.found:
        doctor.job.start()
    st.button("Check again", icon=":material/refresh:", on_click=doctor.job.start)
    if doctor.job.running:
        _poll(doctor)
        return
    _draw_results(doctor.found)
    if doctor.job.error:
        draw_error(doctor.job.error)


@st.fragment(run_every=POLL_SECONDS)
def _poll(doctor: Doctor) -> None:
    if not doctor.job.running:
        st.rerun()
    _draw_results(list(doctor.found))
    draw_progress(doctor.job.progress or Progress(label="Checking"))


def _draw_results(checks: list[Check]) -> None:
    rows = (
        f"| {BADGES[check.status]} | {label(check.name)} | {label(check.detail)} "
        + (f"**{label(check.fix)}** |" if check.fix else "|")
        for check in checks
    )
    st.markdown("\n".join(["| | Check | Result |", "|-|-|-|", *rows]))


def draw_settings(desk: Desk) -> None:
    """Secrets show only as set."""
    st.caption("To change one, edit `.env` or the environment, then restart Deskhand.")
    rows = [
        {
            "Setting": each.name,
            "Value": each.shown(desk.env),
            "Meaning": each.meaning.replace("`", ""),
        }
        for settings in all_settings().values()
        for each in settings
    ]
    st.dataframe(sorted(rows, key=lambda row: not row["Value"]), hide_index=True, height=560)
