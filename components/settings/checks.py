"""The checks of the connection, rights, model and sandbox, with what to fix."""

import streamlit as st

from components.shared.problems import draw_error
from components.shared.progress import draw_progress
from components.shared.safe_text import label
from services.checks import Check
from services.desk import Desk
from services.events import Progress
from services.health.doctor import Doctor

POLL_SECONDS = 0.5
BADGES = {
    "ok": ":green-badge[:material/check: OK]",
    "warning": ":orange-badge[:material/warning: Note]",
    "failed": ":red-badge[:material/close: Fix]",
}


def draw(desk: Desk) -> None:
    doctor = desk.service(Doctor)
    if not doctor.found:
        doctor.job.start()
    st.button("Check again", icon=":material/refresh:", on_click=doctor.job.start)
    if doctor.job.running:
        _follow(doctor)
        return
    _draw_checks(doctor.found)
    if doctor.job.error:
        draw_error(doctor.job.error)


@st.fragment(run_every=POLL_SECONDS)
def _follow(doctor: Doctor) -> None:
    if not doctor.job.running:
        st.rerun()
    _draw_checks(list(doctor.found))
    draw_progress(doctor.job.progress or Progress(label="Checking"))


def _draw_checks(checks: list[Check]) -> None:
    rows = (
        f"| {BADGES[check.status]} | {label(check.name)} | {label(check.detail)} "
        + (f"**{label(check.fix)}** |" if check.fix else "|")
        for check in checks
    )
    st.markdown("\n".join(["| | Check | Result |", "|-|-|-|", *rows]))
