"""How often triage would have been right, tested on the desk's own history."""

import streamlit as st

from components.shared.session_cache import cached_read
from components.shared.status import draw_retry, poll_progress
from services.desk import Desk
from services.tickets.triage.results import Accuracy, BackTest, Band
from services.tickets.triage.service import Triage


def draw_triage(desk: Desk) -> None:
    triage = desk.service(Triage)
    triage.start()
    version, learning = triage.version, triage.learning
    st.caption(
        "Suggestions are learnt from past incidents. To test them, Deskhand learns from the older "
        f"ones and guesses the newer ones from their text alone. {triage.scope}"
    )
    if triage.ready:
        results = cached_read(desk, "accuracy", version, triage.accuracy)
        for column, result in zip(st.columns(len(results)), results, strict=True):
            with column:
                _draw_accuracy(result)
    if learning:
        poll_progress(
            lambda: triage.learning and triage.version == version,
            lambda: triage.progress,
            "Reading past incidents",
        )
    elif triage.error:
        draw_retry(triage.error, lambda: triage.start(force=True))


def _draw_accuracy(result: Accuracy) -> None:
    title = f"Right {result.field}"
    if (test := result.back_test) is None:
        st.metric(title, None)
        st.caption(result.note)
        return
    st.metric(title, f"{test.right / test.newer:.0%}")
    tested = (
        f"{test.right:,} of {test.newer:,} incidents. {result.note}"
        if test.older is None
        else f"{test.right:,} of the newest {test.newer:,} incidents, after learning from "
        f"{test.older:,}."
    )
    st.caption(
        f"{tested} Among the first three guesses: {test.right_in_three / test.newer:.0%}. "
        f"Always guessing the commonest {result.field}: {test.right_by_commonest / test.newer:.0%}."
    )
    st.markdown(_bands_table(test))


def _bands_table(test: BackTest) -> str:
    rows = (
        f"| {_range(band)} | {band.guesses:,} | {band.right / band.guesses:.0%} |"
        for band in test.bands
        if band.guesses
    )
    return "\n".join(["| Confidence shown | Guesses | Right |", "|---|--:|--:|", *rows])


def _range(band: Band) -> str:
    if band.high == 1:
        return f"{band.low:.0%} or more"
    return f"{band.low:.0%} to {band.high:.0%}" if band.low else f"Under {band.high:.0%}"
