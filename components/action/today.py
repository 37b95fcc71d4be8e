"""Today: what needs the person, in the place of the pinned ticket while there is none."""

from functools import partial
from itertools import groupby

import streamlit as st

from components.action.surge import draw_surges
from components.action.ticket_buttons import propose_for_many
from components.action.ticket_rows import row_html
from components.shared.reruns import redraw_page, storing
from components.shared.safe_text import draw_html, label
from components.shared.session_cache import cached_read
from components.shared.status import showing_errors
from services.changes.buttons import buttons_for_many
from services.changes.model import MAX_BATCH
from services.changes.service import Changes
from services.desk import Desk
from services.tickets.today import TITLES, WHEN_EMPTY, Briefing, Item, Section, read_briefing

COUNT_COLOURS = {"next": "gray", "replied": "blue", "breaching": "red", "quiet": "orange"}


def draw_today(desk: Desk) -> None:
    is_hidden = st.session_state.get("today-hidden", False)
    with st.container(horizontal=True, wrap=False, vertical_alignment="center", key="today-head"):
        heading = st.container()
        st.button(
            "Show" if is_hidden else "Hide",
            key="today-toggle",
            icon=f":material/expand_{'less' if is_hidden else 'more'}:",
            type="tertiary",
            size="small",
            on_click=storing("today-hidden", not is_hidden),
        )
    with st.container(key="today-closed" if is_hidden else "today-body", gap="xxsmall"):
        summary = ""
        with showing_errors():
            briefing = cached_read(desk, "today", None, partial(read_briefing, desk.servicenow))
            summary = _counts(briefing) if is_hidden else f"as of {briefing.as_of:%H:%M}"
            with st.container(key="surges"):
                draw_surges(desk, in_full=not is_hidden)
            if not is_hidden:
                _draw_briefing(desk, briefing)
    with heading:
        draw_html(f'<h2 class="today-title">Today <small>{summary}</small></h2>')


def _counts(briefing: Briefing) -> str:
    sections = briefing.sections.items()
    return " · ".join(f"{TITLES[name]} {len(items)}" for name, items in sections if items)


def _draw_briefing(desk: Desk, briefing: Briefing) -> None:
    if briefing.notes:
        st.caption(f":material/info: {label(' '.join(briefing.notes))}")
    titles = {name: _tab_title(name, items) for name, items in briefing.sections.items()}

    # Streamlit knows a tab by its title, which changes with the count.
    def remember() -> None:
        names = {title: name for name, title in titles.items()}
        st.session_state["today-section"] = names.get(st.session_state["today-tab"])
        redraw_page()

    chosen = titles.get(st.session_state.get("today-section", "next"))
    tabs = st.tabs(list(titles.values()), default=chosen, key="today-tab", on_change=remember)
    for tab, (name, items) in zip(tabs, briefing.sections.items(), strict=True):
        with tab:
            if not items:
                st.caption(WHEN_EMPTY[name])
            elif name == "next":
                draw_html(_next_html(items))
            else:
                if name == "quiet" and not desk.service(Changes).read_only:
                    _draw_chase_button(desk, items)
                draw_html("".join(map(_row, items)))


def _tab_title(name: Section, items: list[Item]) -> str:
    return TITLES[name] + f" :{COUNT_COLOURS[name]}-badge[{len(items)}]" * bool(items)


def _next_html(items: list[Item]) -> str:
    return "".join(
        "<h3>Unassigned in your groups</h3>" * is_unassigned + "".join(map(_row, group))
        for is_unassigned, group in groupby(items, lambda it: not it.record.value("assigned_to"))
    )


def _row(item: Item) -> str:
    return row_html(item.record, item.reason, item.tone, item.words)


def _draw_chase_button(desk: Desk, items: list[Item]) -> None:
    chase = next(each for each in buttons_for_many("incident") if each.label == "Chase")
    count = f"{MAX_BATCH} of {len(items)}" if items[MAX_BATCH:] else f"all {len(items)}"
    st.button(
        f"Chase {count}" if len(items) > 1 else "Chase the caller",
        key="chase-quiet",
        icon=":material/campaign:",
        size="small",
        on_click=propose_for_many,
        args=(desk, chase, [each.record.number for each in items[:MAX_BATCH]]),
    )
