"""The records and pages that a reply rests on."""

from collections.abc import Sequence

import streamlit as st

from components.shared.safe_text import draw_link, draw_text, label
from services.events import Source


def draw_sources(sources: Sequence[Source]) -> None:
    with st.container(gap="xxsmall"):
        for source in sources:
            name = " · ".join(filter(None, [source.number, source.title]))
            if not source.passage:
                draw_link(name, source.url)
                continue
            with st.expander(label(name), icon=":material/article:", type="compact"):
                draw_text(source.passage)
                draw_link(f"Open {source.number or source.url}", source.url)
