"""How work is going: its progress, or its failure as a cause and a next step, never a traceback."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import streamlit as st

from components.shared.outage import is_outage, note_outage
from components.shared.reruns import redrawing
from components.shared.safe_text import label, label_with_commands
from services.control import BackgroundJob, as_failure
from services.errors import DeskhandError
from services.events import Failure, Progress
from services.sign_in.tokens import SignedOut

if TYPE_CHECKING:
    from services.knowledge.retrieve.syncer import Syncer

POLL_SECONDS = 0.5


def draw_progress(progress: Progress) -> None:
    if progress.fraction is None:
        st.markdown(f":small[:shimmer[{label(progress.label)}]]", width="stretch")
    else:
        st.progress(progress.fraction, label(progress.label))


@st.fragment(run_every=POLL_SECONDS)
def poll_progress(
    is_running: Callable[[], bool], progress: Callable[[], Progress | None], default: str
) -> None:
    """Show background work until it ends, then run the page again."""
    if not is_running():
        st.rerun()
    draw_progress(progress() or Progress(label=default))


def poll_job(job: BackgroundJob, default: str) -> None:
    poll_progress(lambda: job.running, lambda: job.progress, default)


def draw_knowledge_sync(syncer: "Syncer") -> None:
    with st.container():
        if syncer.syncing:
            poll_progress(
                lambda: syncer.syncing, lambda: syncer.progress, "Looking for new articles"
            )
        elif syncer.error:
            draw_retry(syncer.error, lambda: syncer.start_sync(force=True))


def draw_retry(error: Exception, retry: Callable[[], None]) -> None:
    """The failure of work in the background, which is kept until that is started again."""
    if isinstance(error, SignedOut):  # Whoever sees this page has signed in since.
        retry()
        st.rerun()
    if is_outage(error):
        note_outage(retry)
    draw_error(error)
    st.button("Try again", key="retry", on_click=redrawing(retry))


def draw_error_text(text: str) -> None:
    if text:
        st.error(label(text), icon=":material/error:")


def draw_failure(failure: Failure) -> None:
    next_step = label_with_commands(failure.next_step)
    st.error(f"{label(failure.cause)}\n\n{next_step}", icon=":material/error:")


def draw_error(error: Exception) -> bool:
    """Also the app's last handler, for which True means that the error has been shown."""
    if is_outage(error):
        note_outage()
    draw_failure(as_failure(error))
    return True


@contextmanager
def showing_errors() -> Iterator[None]:
    """Draw a `DeskhandError` in place, and let the rest of the page go on."""
    try:
        yield
    except DeskhandError as error:
        draw_error(error)
