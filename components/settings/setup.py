"""The set-up: its checks, with what to fix, and the settings that are in force."""

from functools import partial
from html import escape

import streamlit as st

from components.shared.browser_zone import browser_zone
from components.shared.outage import note_outage
from components.shared.reruns import redrawing
from components.shared.safe_text import draw_html, label, label_with_commands
from components.shared.status import draw_error, draw_progress
from services.checks import Check
from services.desk import Desk
from services.events import Progress
from services.health.doctor import Checkup, Doctor
from services.health.settings_list import Setting, all_settings
from services.servicenow.checks import REACHED

POLL_SECONDS = 0.5
BADGES = {
    "failed": ":red-badge[:material/close: Fix]",
    "warning": ":orange-badge[:material/warning: Note]",
    "ok": ":green-badge[:material/check: OK]",
}
"""In the order of the list, so that nothing to fix is below thirty checks that passed."""


def draw_checks(desk: Desk) -> None:
    doctor = desk.service(Doctor)
    # Streamlit forgets a widget that a run has not drawn, so this holds at each opening.
    is_opening = "check-again" not in st.session_state
    line = st.container(horizontal=True, vertical_alignment="center")
    again = redrawing(partial(doctor.start, retry_models=True))
    line.button("Check again", icon=":material/refresh:", key="check-again", on_click=again)
    checkup = doctor.latest
    if is_opening or not checkup:
        checkup = doctor.start()
    started_at = checkup.started_at.astimezone(browser_zone(desk))
    line.caption(f"As of {started_at:%Y-%m-%d %H:%M %Z}")
    if checkup.job.running:
        _poll(checkup)
        return
    _draw_results(checkup.found)
    if checkup.job.error:
        draw_error(checkup.job.error)
    if any((check.name, check.status) == (REACHED, "failed") for check in checkup.found):
        note_outage(doctor.start)


@st.fragment(run_every=POLL_SECONDS)
def _poll(checkup: Checkup) -> None:
    if not checkup.job.running:
        st.rerun()
    _draw_results(list(checkup.found))
    draw_progress(checkup.job.progress or Progress(label="Checking"))


def _draw_results(checks: list[Check]) -> None:
    rows = (
        f"| {BADGES[check.status]} | {label(check.name)} | {label(check.detail)} "
        + (f"**{label_with_commands(check.fix)}** |" if check.fix else "|")
        for check in sorted(checks, key=lambda check: list(BADGES).index(check.status))
    )
    st.markdown("\n".join(["| | Check | Result |", "|-|-|-|", *rows]))


def draw_settings(desk: Desk) -> None:
    """Secrets show only as set."""
    st.caption("To change one, edit `.env` or the environment, then restart Deskhand.")
    installation = desk.installation
    # These defaults depend on the machine or on other settings.
    found = {
        "DESKHAND_HOME": str(installation.home),
        "DESKHAND_CACHE": str(installation.settings.cache),
        "DESKHAND_MODEL": desk.models.label,
        "SERVICENOW_INSTANCE_KEY": installation.instance.key,
        "SERVICENOW_TIME_ZONE": str(installation.instance.default_zone),
    }
    for topic, settings in all_settings().items():
        rows = "".join(
            _setting_html(each, each.shown(desk.env), found.get(each.name, each.default))
            for each in settings
        )
        draw_html(
            f'<h2>{escape(topic)}</h2><table class="settings"><thead><tr><th>Setting</th>'
            f"<th>Value</th><th>Meaning</th></tr></thead><tbody>{rows}</tbody></table>"
        )


def _setting_html(setting: Setting, value: str, default: str) -> str:
    if value:
        shown = f"<strong>{escape(value)}</strong>"
    elif default:
        shown = f'{escape(default)} <span class="unset">(default)</span>'
    else:
        shown = '<span class="unset">Not set</span>'
    meaning = escape(setting.meaning.replace("`", ""))
    return f'<tr><th scope="row">{setting.name}</th><td>{shown}</td><td>{meaning}</td></tr>'
