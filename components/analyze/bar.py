"""The bar on top of Analyze: which data, which period and groups, and how many rows that is."""

import streamlit as st

from components.analyze.upload import draw_upload_button
from components.shared.problems import draw_error
from components.shared.progress import draw_progress
from components.shared.safe_text import label
from services.analysis.dataset import Dataset
from services.analysis.plan import Scope
from services.analysis.scope import rows_in_scope
from services.analysis.service import Analysis
from services.desk import Desk
from services.events import Progress
from services.text.periods import Calendar, Period, Recent

POLL_SECONDS = 0.5
PERIODS: dict[str, Period | None] = {
    "All time": None,
    "Last 7 days": Recent(unit="day", count=7),
    "Last 30 days": Recent(unit="day", count=30),
    "Last 90 days": Recent(unit="day", count=90),
    "This week": Calendar(unit="week"),
    "Last week": Calendar(unit="week", ago=1),
    "This month": Calendar(unit="month"),
    "Last month": Calendar(unit="month", ago=1),
    "This quarter": Calendar(unit="quarter"),
    "Last quarter": Calendar(unit="quarter", ago=1),
    "This year": Calendar(unit="year"),
}


def draw_analysis_bar(desk: Desk) -> tuple[Scope, Dataset | None]:
    """The dataset is None until the first sync has ended."""
    analysis = desk.service(Analysis)
    scope, sources = analysis.chosen_scope, analysis.sources
    if not scope.source:
        sources.refresh_if_stale()
    is_ready = bool(scope.source or desk.snapshot.as_of)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.title("Analyze", anchor=False, width="content")
        names = {"": "Demo instance" if desk.installation.is_demo else "ServiceNow"}
        _draw_source(analysis, scope, names | {u.id: u.name for u in sources.uploads.all()})
        choices = st.container(horizontal=True)
        draw_upload_button(analysis)
    dataset = sources.dataset(scope.source, fresh=False) if is_ready else None
    if dataset:
        with choices:
            _draw_period_and_groups(analysis, scope, dataset)
    with st.container():
        if not scope.source and sources.refresh.running:
            _follow_refresh(analysis)
        elif not scope.source and sources.refresh.error:
            draw_error(sources.refresh.error)
            st.button("Try again", on_click=sources.refresh.start)
    return scope, dataset


def draw_row_count(analysis: Analysis, scope: Scope, dataset: Dataset) -> None:
    rows = rows_in_scope(dataset, scope)
    part = f"{rows:,} of " if scope.period or scope.groups else ""
    st.caption(label(part + dataset.basis), width="content")
    if not scope.source:
        start = analysis.sources.refresh.start
        st.button("Refresh", icon=":material/refresh:", type="tertiary", on_click=start)


def _draw_source(analysis: Analysis, scope: Scope, names: dict[str, str]) -> None:
    # Each widget is set from the saved scope, which another tab or an upload may have changed.
    st.session_state["analysis-source"] = scope.source
    st.selectbox(
        "Data",
        list(names),
        format_func=names.__getitem__,
        key="analysis-source",
        label_visibility="collapsed",
        width=200,
        on_change=lambda: analysis.choose_scope(Scope(source=st.session_state["analysis-source"])),
    )


def _draw_period_and_groups(analysis: Analysis, scope: Scope, dataset: Dataset) -> None:
    def choose() -> None:
        period, groups = st.session_state["analysis-period"], st.session_state["analysis-groups"]
        analysis.choose_scope(Scope(source=scope.source, period=PERIODS[period], groups=groups))

    name = next((name for name, period in PERIODS.items() if period == scope.period), "All time")
    st.session_state.update({"analysis-period": name, "analysis-groups": scope.groups})
    st.selectbox(
        "Period",
        list(PERIODS),
        key="analysis-period",
        label_visibility="collapsed",
        width=150,
        disabled=not dataset.main_time,
        on_change=choose,
    )
    group = dataset.roles.get("assignment_group")
    st.multiselect(
        "Groups",
        sorted({*(dataset.values(group) if group else []), *scope.groups}),
        key="analysis-groups",
        label_visibility="collapsed",
        placeholder="All groups",
        disabled=not group,
        on_change=choose,
    )


@st.fragment(run_every=POLL_SECONDS)
def _follow_refresh(analysis: Analysis) -> None:
    job = analysis.sources.refresh
    if not job.running:
        st.rerun()
    draw_progress(job.progress or Progress(label="Reading the incidents"))
