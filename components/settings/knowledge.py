"""For the knowledge manager: the state of the index, and the gaps in the knowledge base."""

from functools import partial

import streamlit as st

from components.shared.safe_text import draw_plain, label
from components.shared.status import draw_knowledge_sync, showing_errors
from services.desk import Desk
from services.knowledge.gaps import Gaps
from services.knowledge.service import Knowledge

MAX_GAPS = 50
TOPIC_LENGTH = 120


def draw_index(desk: Desk) -> None:
    knowledge = desk.service(Knowledge)
    syncer = knowledge.syncer()
    sync = partial(syncer.start_sync, force=True)
    st.button("Sync articles now", icon=":material/sync:", on_click=sync)
    draw_knowledge_sync(syncer)
    if syncer.warning:
        st.warning(syncer.warning)
    with showing_errors():
        overview = knowledge.overview()
        st.write(f"{overview.indexed:,} of {overview.current:,} current articles are indexed.")
        if overview.problems:
            with st.expander(f"Articles that are not fully searched: {len(overview.problems):,}"):
                draw_plain("\n".join(f"{n}: {problem}" for n, problem in overview.problems.items()))


def draw_gaps(desk: Desk) -> None:
    """What people asked and the knowledge base did not answer."""
    with showing_errors():
        gaps = desk.service(Gaps).by_topic()
        st.caption(desk.service(Gaps).basis())
        if not gaps:
            st.write("No gaps so far.")
        for gap in gaps[:MAX_GAPS]:
            topic = gap.topic if len(gap.topic) <= TOPIC_LENGTH else f"{gap.topic[:TOPIC_LENGTH]}…"
            with st.expander(label(f"{gap.declined + gap.unhelpful} · {topic}")):
                last = gap.last_asked.astimezone(desk.servicenow.zone)
                st.caption(
                    f"{gap.declined} declined, {gap.unhelpful} thumbs down,"
                    f" {gap.helpful} thumbs up. Last asked on {last:%Y-%m-%d}."
                )
                if gap.questions:
                    st.caption("Your questions")
                    draw_plain("\n".join(gap.questions))
                if gap.keywords:
                    st.caption("Words that others used, without names and rare words")
                    draw_plain(", ".join(gap.keywords))
        if len(gaps) > MAX_GAPS:
            st.caption(f"The {MAX_GAPS} largest of {len(gaps):,} topics.")
