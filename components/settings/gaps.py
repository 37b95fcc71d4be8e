"""For the knowledge manager: what people asked and the knowledge base did not answer."""

import streamlit as st

from components.shared.problems import showing_errors
from components.shared.safe_text import draw_plain, label
from services.desk import Desk
from services.knowledge.gaps import Gaps
from services.store.feedback import KEPT_DAYS

SHOWN = 50


def draw(desk: Desk) -> None:
    with showing_errors():
        gaps = desk.service(Gaps).by_topic()
        st.caption(f"Declined questions and thumbs down of the last {KEPT_DAYS} days, by topic.")
        if not gaps:
            st.write("No gaps so far.")
        for gap in gaps[:SHOWN]:
            with st.expander(label(f"{gap.declined + gap.unhelpful} · {gap.topic[:120]}")):
                last = gap.last_asked.astimezone(desk.servicenow.zone)
                st.caption(
                    f"{gap.declined} declined, {gap.unhelpful} thumbs down,"
                    f" {gap.helpful} thumbs up. Last asked on {last:%Y-%m-%d}."
                )
                draw_plain("\n".join(gap.questions))
        if len(gaps) > SHOWN:
            st.caption(f"The {SHOWN} largest of {len(gaps):,} topics.")
