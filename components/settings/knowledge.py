"""For the knowledge manager: the state of the index, and the gaps in the knowledge base."""

import streamlit as st

from components.shared.safe_text import draw_plain, label
from components.shared.status import (
    draw_knowledge_sync,
    showing_errors,
)
from services.desk import Desk
from services.knowledge.gaps import Gaps
from services.knowledge.service import Knowledge
from services.store.feedback import KEPT_DAYS

MAX_GAPS = 50


def draw_index(desk: Desk) -> None:
    knowledge = desk.service(Knowledge)
    syncer = knowledge.syncer()
    if st.button("Sync articles now", icon=":material/sync:"):
        syncer.start_sync(force=True)
    draw_knowledge_sync(syncer)
    if syncer.warning:
        st.warning(syncer.warning)
    with showing_errors():
        overview = knowledge.overview()
        st.write(f"{overview.indexed:,} of {overview.current:,} current articles are indexed.")
        if overview.problems:
            with st.expander(f"Articles with missing text: {len(overview.problems):,}"):
                draw_plain("\n".join(f"{n}: {problem}" for n, problem in overview.problems.items()))


def draw_gaps(desk: Desk) -> None:
    """What people asked and the knowledge base did not answer."""
    with showing_errors():
        gaps = desk.service(Gaps).by_topic()
        st.caption(f"Declined questions and thumbs down of the last {KEPT_DAYS} days, by topic.")
        if not gaps:
            st.write("No gaps so far.")
        for gap in gaps[:MAX_GAPS]:
            with st.expander(label(f"{gap.declined + gap.unhelpful} · {gap.topic[:120]}")):
                last = gap.last_asked.astimezone(desk.servicenow.zone)
                st.caption(
                    f"{gap.declined} declined, {gap.unhelpful} thumbs down,"
                    f" {gap.helpful} thumbs up. Last asked on {last:%Y-%m-%d}."
                )
                draw_plain("\n".join(gap.questions))
        if len(gaps) > MAX_GAPS:
            st.caption(f"The {MAX_GAPS} largest of {len(gaps):,} topics.")
