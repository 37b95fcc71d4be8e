"""The state of the knowledge index: its sync, and the articles that could not be read."""

import streamlit as st

from components.shared.problems import draw_error, showing_errors
from components.shared.progress import draw_progress
from components.shared.safe_text import draw_plain
from services.desk import Desk
from services.events import Progress
from services.knowledge.service import Knowledge
from services.knowledge.shelf import Shelf

POLL_SECONDS = 1


def draw(desk: Desk) -> None:
    knowledge = desk.service(Knowledge)
    shelf = knowledge.shelf()
    if st.button("Sync articles now", icon=":material/sync:"):
        shelf.start_sync(force=True)
    draw_sync_status(shelf)
    if shelf.warning:
        st.warning(shelf.warning)
    with showing_errors():
        overview = knowledge.overview()
        st.write(f"{overview.indexed:,} of {overview.current:,} current articles are indexed.")
        if overview.problems:
            with st.expander(f"Articles with missing text: {len(overview.problems):,}"):
                draw_plain("\n".join(f"{n}: {problem}" for n, problem in overview.problems.items()))


def draw_sync_status(shelf: Shelf) -> None:
    @st.fragment(run_every=POLL_SECONDS)
    def follow() -> None:
        if not shelf.syncing:
            st.rerun()
        draw_progress(shelf.progress or Progress(label="Looking for new articles"))

    with st.container():
        if shelf.syncing:
            follow()
        elif shelf.error:
            draw_error(shelf.error)
            st.button("Try again", on_click=lambda: shelf.start_sync(force=True))
