"""The state of the knowledge index: its sync, and the articles that could not be read."""

import streamlit as st

from components.shared.problems import draw_error, showing_errors
from components.shared.progress import draw_progress
from components.shared.safe_text import draw_plain
from services.desk import Desk
from services.events import Progress
from services.knowledge.retrieve.syncer import Syncer
from services.knowledge.service import Knowledge

POLL_SECONDS = 1


def draw(desk: Desk) -> None:
    knowledge = desk.service(Knowledge)
    syncer = knowledge.syncer()
    if st.button("Sync articles now", icon=":material/sync:"):
        syncer.start_sync(force=True)
    draw_sync_status(syncer)
    if syncer.warning:
        st.warning(syncer.warning)
    with showing_errors():
        overview = knowledge.overview()
        st.write(f"{overview.indexed:,} of {overview.current:,} current articles are indexed.")
        if overview.problems:
            with st.expander(f"Articles with missing text: {len(overview.problems):,}"):
                draw_plain("\n".join(f"{n}: {problem}" for n, problem in overview.problems.items()))


def draw_sync_status(syncer: Syncer) -> None:
    @st.fragment(run_every=POLL_SECONDS)
    def follow() -> None:
        if not syncer.syncing:
            st.rerun()
        draw_progress(syncer.progress or Progress(label="Looking for new articles"))

    with st.container():
        if syncer.syncing:
            follow()
        elif syncer.error:
            draw_error(syncer.error)
            st.button("Try again", on_click=lambda: syncer.start_sync(force=True))
