"""The collapsible trail of a turn's steps, with their inputs and outputs."""

from typing import Literal

import streamlit as st

from components.shared.safe_text import draw_plain, label
from services.events import Step, Turn


def draw_steps(turn: Turn) -> None:
    steps = turn.steps
    if not steps:
        return
    running = turn.status == "running"
    title = f"{len(steps)} step{'s' * (len(steps) != 1)}"
    with st.expander(title, expanded=running, type="compact"):
        for step in steps:
            _draw_step(step, running)


def _draw_step(step: Step, turn_is_running: bool) -> None:
    state: Literal["running", "complete", "error"] = "complete"
    if step.status != "done":
        state = "running" if step.status == "running" and turn_is_running else "error"
    # Leaving a status's own `with` block would mark it complete, hence the container.
    with st.status(label(step.title), type="step", state=state).container(gap="xsmall"):
        for heading, text in (("Why", step.reason), ("Input", step.input), ("Output", step.output)):
            if text:
                st.caption(heading)
                draw_plain(text)
        if not (step.reason or step.input or step.output):
            st.caption("No details.")
